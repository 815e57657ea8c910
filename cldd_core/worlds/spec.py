"""The worlds in which a recipe is tried: populations whose every outcome is known."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from cldd_core.spec import Id, Name, Share, Spec

MIN_APPLICANTS = 200


Strength = Annotated[float, Field(ge=0, le=3)]
DefaultRate = Annotated[float, Field(ge=0.005, le=0.6)]


class LoanTerms(Spec):
    """Equal daily payments with simple interest or, given `term_months`, monthly amortising ones."""

    fee: Share = 0.03
    apr: float = Field(0.35, ge=0, le=5)
    term_days: int | None = Field(60, ge=1, le=3660)
    term_months: int | None = Field(None, ge=1, le=480)
    recovery_rate: Share = 0.0
    """The share of unpaid principal that is recovered after a default."""

    @property
    def payments(self) -> int:
        return self.term_months or self.term_days or 0

    @model_validator(mode="before")
    @classmethod
    def _months_replace_the_default_days(cls, data: Any) -> Any:
        monthly = isinstance(data, dict) and data.get("term_months") is not None
        return {"term_days": None} | data if monthly else data

    @model_validator(mode="after")
    def _one_term(self) -> Self:
        if (self.term_days is None) == (self.term_months is None):
            raise ValueError("Give one term: term_days for daily payments, or term_months for monthly ones")
        return self


class Blend(Spec):
    """Rank by a mix of true risk and noise. Severity is the weight on risk."""

    kind: Literal["blend"] = "blend"


class Cutoff(Spec):
    """Decline everyone above a cutoff on an observed score, and others at random.

    Severity is the share of the declines that the cutoff makes.
    """

    kind: Literal["cutoff"] = "cutoff"
    score: dict[Name, Annotated[float, Field(ge=-1000, le=1000)]] = Field(
        default_factory=lambda: {"utilisation": 1.0}, min_length=1, max_length=100
    )
    """The weight of each standardised column. A high score is declined."""

    @field_validator("score")
    @classmethod
    def _ranks_somebody(cls, score: dict[str, float]) -> dict[str, float]:
        if not any(score.values()):
            raise ValueError("Every weight is 0, so the score ranks nobody")
        return dict(sorted(score.items()))


class Segment(Spec):
    """Decline a segment outright at every severity, and choose among the others as `blend` does."""

    kind: Literal["segment"] = "segment"
    column: Name = "utilisation"
    values: tuple[Name, ...] = Field((), max_length=100)
    """The values that put an applicant in the segment. Without them, `side` and `share` define it."""
    side: Literal["high", "low"] = "high"
    share: float = Field(0.2, gt=0, lt=1)


IncumbentSpec = Annotated[Blend | Cutoff | Segment, Field(discriminator="kind")]


class BaseWorld(Spec):
    approval_rate: float = Field(0.6, ge=0.05, le=0.95)
    """The share of applicants that the incumbent funds."""
    strength: Strength = 0.7
    """The weight, in the risk logit, of a standard normal that no model sees."""
    economics: LoanTerms = Field(default_factory=LoanTerms)
    incumbent: IncumbentSpec = Field(default_factory=Blend)


class FlatWorld(BaseWorld):
    """Small-business applicants with mostly independent columns."""

    kind: Literal["flat"] = "flat"
    default_rate: DefaultRate = 0.17


class ScmWorld(BaseWorld):
    """Small-business applicants drawn from a causal graph."""

    kind: Literal["scm"] = "scm"
    default_rate: DefaultRate = 0.17
    strength: Strength = 0.55


class NonlinearWorld(BaseWorld):
    """Small-business applicants whose risk has thresholds, interactions and telling blanks."""

    kind: Literal["nonlinear"] = "nonlinear"
    default_rate: DefaultRate = 0.17


class WorldOfBook(BaseWorld):
    book_id: Id


class BookWorld(WorldOfBook):
    """A book's funded loans with their real outcomes, some of them declined in simulation."""

    kind: Literal["book"] = "book"


class FittedWorld(WorldOfBook):
    """Applicants like all of a book's, declines included, with risk planted from its funded rows."""

    kind: Literal["fitted"] = "fitted"


PlantedWorld = FlatWorld | ScmWorld | NonlinearWorld
WorldSpec = Annotated[PlantedWorld | BookWorld | FittedWorld, Field(discriminator="kind")]


def book_ids_of(worlds: Iterable[WorldSpec]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(world.book_id for world in worlds if isinstance(world, WorldOfBook)))
