"""Requests for studies. The caller picks the seed, so none counts at the promotion gate."""

from abc import abstractmethod
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, TypeAdapter, ValidationError, field_validator, model_validator

from cldd_core.frontier.envelope_spec import Envelope
from cldd_core.frontier.spec import MAX_WORK, Replicates, RuleLimits, Seed, Severity, distinct
from cldd_core.policies.recipe import Recipe
from cldd_core.spec import Id, Name, Spec, invalid
from cldd_core.studies.hypothesis_spec import Hypothesis
from cldd_core.worlds.spec import MIN_APPLICANTS, FlatWorld, ScmWorld, Strength, WorldSpec, book_ids_of

MAX_ROWS = 500_000
"""The most rows that a study's table may have."""

_ASCENDING = AfterValidator(lambda values: tuple(sorted(set(values))))
Severities = Annotated[tuple[Severity, ...], Field(min_length=1, max_length=21), _ASCENDING]
Arm = Literal["retrained", "frozen", "incumbent"]
QueryDesign = Literal["in-support", "published"]
QueryCount = Annotated[int, Field(ge=30, le=20_000)]


class ReplicatedStudy(Spec):
    recipe: Recipe = Field(default_factory=Recipe)
    replicates: Replicates = 25
    applicants: int = Field(4000, ge=MIN_APPLICANTS, le=1_000_000)
    seed: Seed = 42
    hypotheses: tuple[Hypothesis, ...] = Field((), max_length=20)
    alpha: float = Field(0.05, ge=1e-6, le=0.2)
    """The chance of any false verdict among the hypotheses."""

    @property
    @abstractmethod
    def world_specs(self) -> tuple[WorldSpec, ...]: ...

    @property
    def book_ids(self) -> tuple[str, ...]:
        return book_ids_of(self.world_specs)

    @field_validator("hypotheses")
    @classmethod
    def _named_once(cls, hypotheses: tuple[Hypothesis, ...]) -> tuple[Hypothesis, ...]:
        distinct([hypothesis.name for hypothesis in hypotheses])
        return hypotheses

    def _limit(self, rounds: int, rows: int, queries: int = 0) -> Self:
        """Refuse too large a study. `rounds` and `rows` are per replicate; a query counts as 4 applicants."""
        if (work := self.replicates * rounds * (self.applicants + 4 * queries)) > MAX_WORK:
            raise ValueError(
                f"{self.replicates:,} replicates of {rounds:,} rounds come to {work:,} applicants, "
                f"and the limit is {MAX_WORK:,}"
            )
        if (total := self.replicates * rows) > MAX_ROWS:
            raise ValueError(f"The table would have {total:,} rows, and the limit is {MAX_ROWS:,}")
        return self


class OneWorldStudy(ReplicatedStudy):
    world: WorldSpec = Field(default_factory=ScmWorld)
    severities: Severities = (0.4,)

    @property
    def world_specs(self) -> tuple[WorldSpec, ...]:
        return (self.world,)


class Counterfactual(OneWorldStudy):
    """How well the recipe's model answers "what if this column were different?"."""

    kind: Literal["counterfactual"] = "counterfactual"
    world: ScmWorld = Field(default_factory=ScmWorld)
    """Only `scm` has a causal graph."""
    severities: Severities = (0.4, 1.0)
    queries: QueryDesign = "in-support"
    query_count: QueryCount = 900

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        return self._limit(len(self.severities), 4 * len(self.severities), self.query_count)


class Feedback(OneWorldStudy):
    """What happens when a model's approvals make its next training set."""

    kind: Literal["feedback"] = "feedback"
    arms: Annotated[tuple[Arm, ...], Field(min_length=1), AfterValidator(distinct)] = (
        "retrained",
        "frozen",
        "incumbent",
    )
    exploration_rates: Annotated[
        tuple[Annotated[Severity, Field(le=0.5)], ...], Field(min_length=1, max_length=6), _ASCENDING
    ] = (0.0, 0.05)
    """The shares of each generation's declines that are funded at random."""
    generations: int = Field(12, ge=2, le=60)
    """The incumbent decides generation 0, and the arms part from generation 1."""
    max_ece: float = Field(0.10, gt=0, le=1)
    """The alarm fires when ECE on a generation's declines is above this."""
    envelope: Envelope | None = None
    """A sweep's or qualification's `envelope`. With it the dials sound a second, label-free alarm."""

    @field_validator("recipe")
    @classmethod
    def _can_decide_alone(cls, recipe: Recipe) -> Recipe:
        reasons = {
            "retrain": "every generation already trains on a cohort of its own, so use `naive`",
            "anchor": "it needs the incumbent's decision, and here the model replaces the incumbent",
        }
        if reason := reasons.get(recipe.lever.kind):
            raise ValueError(f"A feedback study cannot use the lever `{recipe.lever.kind}`: {reason}")
        return recipe

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        rounds = len(self.severities) * len(self.exploration_rates) * self.generations
        rows = rounds * len(self.arms)
        return self._limit(rows if self.envelope else rounds, rows)


class Surface(ReplicatedStudy):
    """The frontier and the counterfactual gap, by the strength of the hidden confounder and by severity."""

    kind: Literal["surface"] = "surface"
    worlds: tuple[WorldSpec, ...] = Field(
        default_factory=lambda: (FlatWorld(), ScmWorld()), min_length=1, max_length=5
    )
    """One of each kind. `strengths` takes the place of their own `strength`."""
    strengths: Annotated[
        tuple[Annotated[Strength, AfterValidator(lambda strength: abs(round(strength, 6)))], ...],
        Field(min_length=1, max_length=12),
        _ASCENDING,
    ] = (0.0, 0.2, 0.4, 0.55, 0.7, 1.0)
    severities: Severities = (0.0, 0.2, 0.4, 0.6, 0.8, 1.0)
    stop_at_failure: bool = True
    limits: RuleLimits = Field(default_factory=RuleLimits)
    gap_severities: Annotated[tuple[Severity, ...], Field(max_length=21), _ASCENDING] = (0.4, 1.0)
    """Where the counterfactual gap is measured, in `scm`. Empty for nowhere."""
    queries: QueryDesign = "in-support"
    query_count: QueryCount = 900

    @property
    def world_specs(self) -> tuple[WorldSpec, ...]:
        return self.worlds

    @field_validator("worlds")
    @classmethod
    def _one_of_each(cls, worlds: tuple[WorldSpec, ...]) -> tuple[WorldSpec, ...]:
        if len({world.kind for world in worlds}) < len(worlds):
            raise ValueError("A surface takes one world of each kind")
        return worlds

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        rounds = len(self.strengths) * len(self.worlds) * len({*self.severities, *self.gap_severities})
        return self._limit(rounds, rounds, self.query_count if self.gap_severities else 0)


class Delay(Spec):
    """Days from a decision until its label is known: a gamma distribution."""

    mean_days: float = Field(gt=0, le=3660)
    shape: float = Field(2.0, ge=0.1, le=1000)
    """The standard deviation is the mean over the square root of this."""


class Maturity(OneWorldStudy):
    """What a dashboard shows while labels are still arriving."""

    kind: Literal["maturity"] = "maturity"
    lags: Annotated[
        tuple[Annotated[int, Field(ge=0, le=3660)], ...], Field(min_length=1, max_length=30), _ASCENDING
    ] = (3, 7, 14, 30)
    """Days from the last decision to each cutoff."""
    decision_days: int = Field(30, ge=1, le=3660)
    """The loans are decided evenly over this many days."""
    bad_delay: Delay = Delay(mean_days=21)
    good_delay: Delay = Delay(mean_days=5)

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        return self._limit(len(self.severities), 3 * len(self.severities) * len(self.lags))


class Fidelity(Spec):
    """Whether a world's marginals resemble a book's."""

    kind: Literal["fidelity"] = "fidelity"
    book_id: Id
    world: WorldSpec
    """The world fitted to this book, unless another is given."""
    columns: dict[Name, Name] = Field(default_factory=dict, max_length=2000)
    """Each world column's name in the book. Without it, all the book's features are compared by name."""
    seed: Seed = 42

    @property
    def book_ids(self) -> tuple[str, ...]:
        return (self.book_id, *book_ids_of([self.world]))

    @model_validator(mode="before")
    @classmethod
    def _fitted_by_default(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        if isinstance(world := given.get("world"), dict) and "book_id" in world:
            return {"book_id": world["book_id"], **given}
        return {"world": {"kind": "fitted", "book_id": given.get("book_id")}, **given}


Study = Annotated[Counterfactual | Feedback | Surface | Maturity | Fidelity, Field(discriminator="kind")]


def parse_study(data: object) -> Study:
    try:
        return TypeAdapter[Study](Study).validate_python(data)
    except ValidationError as error:
        raise invalid(error.errors()) from None
