"""An experiment's terms, its assignments and its readout."""

from datetime import date
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from cldd_core.books.spec import TableOptions, Values
from cldd_core.records.economics import Economics
from cldd_core.spec import Digest, Id, Name, Share, Spec

MAX_ROWS = 200_000
Money = Annotated[float, Field(gt=0, le=1e15)]
Outcome = Literal["bad", "good", "unresolved", "not_taken_up", "overridden"]
Why = Literal["drawn", "above-cutoff", "amount-too-large", "budget-spent"]


class Columns(Spec):
    """The names in your files."""

    id: Name = "id"
    pd: Name = "pd"
    amount: Name = "amount"
    decided_at: Name | None = None
    """Without it, an applicant counts as decided on the day of its assignment."""
    outcome: Name = "outcome"


class Experiment(TableOptions):
    name: Name
    budget: Money
    """The most principal that may be lent."""
    outcome_window_days: int = Field(ge=1, le=3660)
    forecast_id: Id | None = None
    """Its headline gives the cutoff, and the swap-ins' number, amounts and expected bad rate."""
    cutoff: Share | None = None
    """Declines with this PD or a lower one are eligible."""
    expected_bad_rate: float | None = Field(None, gt=0, lt=1)
    typical_amount: Money | None = None
    eligible_per_month: float | None = Field(None, gt=0, le=1e9)
    months: float = Field(6, gt=0, le=120)
    """Over how long to spend the budget."""
    max_amount: Money | None = None
    """Larger requests are not eligible. By default a twentieth of the budget."""
    max_bad_rate: float | None = Field(None, gt=0, lt=1)
    """The question: is the swap-ins' bad rate under this? By default the rate at which they break even."""
    alpha: float = Field(0.05, ge=1e-4, le=0.2)
    economics: Economics | None = None
    """By default the forecast's."""
    columns: Columns = Field(default_factory=Columns)
    bad: Values = Field(default=["bad"], min_length=1)
    good: Values = Field(default=["good"], min_length=1)
    unresolved: Values = Field(default=["open", "current"])
    not_taken_up: Values = Field(default=["not taken up"])
    overridden: Values = Field(default=["overridden"])
    """The lender declined after all."""

    @model_validator(mode="after")
    def _can_be_planned(self) -> Self:
        stated = (self.cutoff, self.expected_bad_rate, self.typical_amount, self.eligible_per_month)
        if not self.forecast_id and None in stated:
            raise ValueError(
                "Give forecast_id, or cutoff, expected_bad_rate, typical_amount and eligible_per_month"
            )
        return self


class Design(Spec):
    """All that decides who is funded, and what is asked."""

    cutoff: float
    max_amount: float
    odds_multiple: float
    """Turns a PD into the risk that is expected."""
    scale: float
    """A chance is this times the root of (1 - risk) / amount."""
    least_chance: float
    max_bad_rate: float
    economics: Economics


class Expected(Spec):
    eligible: float
    loans: float
    lent: float
    bad_rate: float
    loss: float
    net_cost: float
    """The loss less what the good loans earn. Below 0 it is a profit."""
    months: float
    """Until the last outcome is known."""
    precision: float
    """Half the width of the final interval for the bad rate."""
    loans_to_decide: int | None
    """If the bad rate is as expected. Null if that is the limit itself."""


class FrozenExperiment(Spec):
    spec: Experiment
    design: Design
    expected: Expected


class Progress(Spec):
    batches: int = 0
    assigned: int = 0
    funded: int = 0
    spent: float = 0
    closed: bool = False
    """The budget has run out."""


class StoredExperiment(FrozenExperiment):
    id: Id
    team: str
    progress: Progress


class Applicant(Spec):
    """Somebody whom the lender has declined."""

    id: Name
    pd: Share
    amount: Money
    decided_at: date | None = None


class Assignment(Spec):
    id: str
    fund: bool
    explore_probability: float
    reason: Why


class OutcomesAdded(Spec):
    as_of: date
    counts: dict[Outcome, int]


class Loan(Spec):
    id: str
    decided_at: date
    pd: float
    amount: float
    chance: float
    outcome: Outcome


class ReadoutRequest(Spec):
    experiment_id: Id


class ReadoutPlan(ReadoutRequest):
    frozen: FrozenExperiment
    progress: Progress
    as_of: date | None
    loans: Digest
    withheld: int


class ReadoutReport(Spec):
    request: ReadoutRequest
    seeds: dict[str, str] = Field(default={})
    experiment: FrozenExperiment
    progress: Progress
    as_of: date | None
    decision: Literal["expand", "stop", "continue"]
    rate: float | None
    low: float
    high: float
    """A confidence sequence: it holds at every readout together."""
    mean_pd: float | None
    mature: dict[Outcome, int]
    immature: int
    withheld: int
    """Loans of a blind frame."""
    gross_loss: float
    net_cost: float
    loans_needed: int | None
    """More mature loans, to continue."""
    months_needed: float | None
    notes: list[str]
