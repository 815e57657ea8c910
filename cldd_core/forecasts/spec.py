"""A forecast's request and report."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from cldd_core.fairness.spec import Attribute
from cldd_core.policies.recipe import Recipe
from cldd_core.records.economics import Economics
from cldd_core.spec import Digest, Id, Name, Spec

Rate = Annotated[float, Field(ge=0.01, le=1)]


class ForecastRequest(Spec):
    book_id: Id
    """Applicants, declines included."""
    scores: Digest | None = None
    """A file in `/v1/artifacts` with the book's ID column and `pd`, for every applicant."""
    policy_id: Id | None = None
    """A trained model to score them with, or a recipe to cross-fit."""
    approval_rates: list[Rate] = Field(default=[], max_length=100)
    """The first is the headline. By default a grid, with ten points more than the lender as the headline."""
    max_risk: float | None = Field(None, gt=0, lt=1)
    """The most that the whole book's bad rate may be."""
    economics: Economics = Field(default_factory=Economics)
    segment: Name | None = None
    """A feature by which to break the headline down."""
    experiment_id: Id | None = None
    """Test lending among the book's applicants, whose outcomes then replace the assumptions."""
    confirm_out_of_sample: bool = False
    """No score comes from a model that saw its own loan, although they look as if they did."""

    @model_validator(mode="after")
    def _has_a_challenger(self) -> Self:
        if not (self.scores or self.policy_id):
            raise ValueError("Give the challenger's scores, or a policy")
        return self


class ForecastPlan(Spec):
    request: ForecastRequest
    challenger: str
    pds: Digest | None = None
    """The blob of each applicant's PD. Without it, `recipe` is cross-fitted."""
    recipe: Recipe | None = None
    test_loans: Digest | None = None
    """The blob of each applicant's chance of a test loan, and then of its outcome."""


class Cell(Spec):
    """One of the swap set's four."""

    n: int
    mean_pd: float | None
    bad_rate: float | None
    """Real for loans, and forecast for declines."""


class AtRate(Spec):
    approval_rate: float
    cutoff: float
    """The highest PD that is approved."""
    approved_n: int
    swap_in_n: int
    swap_out_n: int
    swap_in_mean_pd: float | None
    swap_in_rate: float | None
    swap_in_low: float | None
    swap_in_high: float | None
    bad_rate: float
    """Of all who are approved."""
    bad_rate_low: float
    bad_rate_high: float
    profit: float
    profit_low: float
    profit_high: float
    lent: float
    loss: float
    loss_low: float
    loss_high: float
    break_even_multiple: float | None
    """How many times the forecast the swap-ins' bad rate can be before they lose money."""
    limit_multiple: float | None
    """The same before the whole book breaks `max_risk`."""
    both_approve: Cell
    swap_out: Cell
    both_decline: Cell


class CurvePoint(Spec):
    approval_rate: float
    bad_rate: float
    low: float
    high: float
    profit: float


class Trait(Spec):
    """A column in which swap-ins differ from the loans that stay."""

    column: str
    measure: str
    swap_ins: float
    kept: float


class ForecastReport(Spec):
    request: ForecastRequest
    seeds: dict[str, str] = Field(default={})
    challenger: str
    applicants: int
    months: float | None
    """How long the book's decisions span."""
    today: AtRate
    """The lender's own decisions."""
    focus: AtRate
    rates: list[AtRate]
    best: AtRate | None
    """The most profitable of every second point, among those within `max_risk` at the top of their range."""
    evidence_ends_at: float
    """The approval rate up to which 99% of the approved were funded."""
    challenger_curve: list[CurvePoint]
    champion_curve: list[CurvePoint]
    segments: dict[str, AtRate]
    traits: list[Trait]
    swap_in_profile: list[tuple[float, float]]
    """The mean PD and amount of equal groups of the headline's swap-ins, for planning test lending."""
    test_loans: int
    fairness: list[Attribute]
    """At the headline."""
    notes: list[str]
