"""What a validator fixes about a frame before any candidate is scored on it."""

from datetime import date
from typing import Annotated, Literal, Self

from pydantic import Field, ValidationError, ValidatorFunctionWrapHandler, WrapValidator, model_validator

from cldd_core.books.spec import Allowed, TableOptions, Values
from cldd_core.records.economics import Economics
from cldd_core.spec import Id, Name, Share, Spec, omitted_at

METRIC_REVISION = "holdout-2"
"""Names this release's bounds and metrics. Change it with any change that could move a verdict."""
FIRST_REVISION = "holdout-1"


def _iso_date(given: object, parse: ValidatorFunctionWrapHandler) -> object:
    try:
        return parse(given)
    except ValidationError:
        raise ValueError("Write a date as year-month-day, such as 2024-01-31") from None


Day = Annotated[date, WrapValidator(_iso_date)]
RiskLimit = Annotated[float, Field(ge=1e-4, lt=1)]
Alpha = Annotated[float, Field(ge=1e-6, le=0.2)]
Count = Annotated[int, Field(ge=1, le=10**9)]


class Columns(Spec):
    outcome: Name
    id: Name | None = None
    """Without it the service numbers the rows, in an order of its own."""
    entity: Name | None = None
    """The borrower. Without it every row is its own."""
    decided_at: Name | None = None
    funded: Name | None = None
    explored: Name | None = None
    """Marks the declines that were funded at random."""
    explore_probability: Name | None = None
    """Each decline's chance of being explored."""
    amount: Name | None = None
    event_at: Name | None = None
    """When a bad loan defaulted. Without it, every default counts as inside the window."""
    known_at: Name | None = None
    """When the lender learned the outcome. A loan called good before its window closed stays unresolved."""
    features_as_of: Name | None = None
    weight: Name | None = None
    incumbent_pd: Name | None = None
    """The PD that the model in use gave at the time, for the paired comparison."""


class Period(Spec):
    """Decision dates, both ends included."""

    start: Day | None = None
    end: Day | None = None


class SliceCriterion(Spec):
    """What each value of a column must show."""

    column: Name
    values: Values | None = Field(None, min_length=1)
    """Only these, which must then be present. By default every value, a blank included."""
    min_accepted: Count = 30
    max_risk: RiskLimit | None = None
    """By default the frame's own limit."""
    min_coverage: Share = 0.0


class Criteria(Spec):
    max_risk: RiskLimit
    """The upper bound on defaults among the accepted may not exceed this."""
    min_coverage: Share = 0.0
    min_accepted: Count = 1
    """Accepted entities that had a loan."""
    max_review_share: Share = 1.0
    max_auc_loss: Share | None = None
    """If set, a challenger must show that it loses no more. Otherwise it is held if shown to lose any."""
    slices: list[SliceCriterion] = Field(default=[], max_length=20)


class ReviewPlan(Spec):
    """People judged a random sample of all rows, without seeing outcomes."""

    column: Name
    """Yes or no where a reviewer judged the row, and blank elsewhere."""
    rate: float = Field(ge=0.001, le=1)


class Manifest(TableOptions):
    series: Name
    population: Literal["applicants", "funded-only"]
    columns: Columns
    features: list[Name] = Field(min_length=1, max_length=1000)
    """All that a team may download or a model may read."""
    bad: Values = Field(min_length=1)
    good: Values = Field(default=[])
    unresolved: Values = Field(default=[])
    funded_values: Values = Field(default=[])
    as_of: Day | None = None
    """The day up to which the file's outcomes are known."""
    outcome_window_days: int | None = Field(None, ge=1, le=36_600)
    reporting_lag_days: int = Field(0, ge=0, le=3660)
    outcomes_final: bool = False
    """The validator's word that an undated file's outcomes will not change."""
    period: Period | None = None
    eligibility: list[Allowed] = Field(default=[], max_length=20)
    """Rows that fail any of these are left out of the frame."""
    looks: int = Field(1, ge=1, le=100)
    alpha: Alpha = 0.05
    """The chance of any false pass on this frame. The looks share it equally."""
    stress_multiple: float | None = Field(None, ge=1, le=100)
    """Unlabelled swap-ins are taken to be this many times as risky as the labelled bound."""
    explore_probability: float | None = omitted_at(None, ge=1e-9, le=1)
    """Every decline's chance of being explored, where all had the same. Otherwise name a column."""
    max_loans_per_borrower: Count | None = omitted_at(None)
    """The most that any borrower could hold, in or out of the file. By default twice the most seen, or 1."""
    review_plan: ReviewPlan | None = None
    economics: Economics = Field(default_factory=Economics)
    metric_revision: Name = METRIC_REVISION
    criteria: Criteria

    accept_unresolved: int = omitted_at(0, ge=0, le=10**9)
    """Allow evaluations while up to this many mature loans have no outcome. They count as bad."""
    confirm_outcome_values: bool = omitted_at(False)
    """`bad` and `good` are right, although a value reads like the other or like an open loan."""
    confirm_outcome_window: bool = omitted_at(False)
    """The window is right, although it reads like months, or many defaults come after it."""
    confirm_as_of: bool = omitted_at(False)
    """The outcomes do run to `as_of`, although the defaults stop or thin out before it."""
    confirm_cured_loans: bool = omitted_at(False)
    """Loans that had defaulted count as good where their outcome is good now."""
    confirm_all_funded: bool = omitted_at(False)
    """Every row is a loan, although a yes-or-no column marks many rows that never default."""
    confirm_weights: bool = omitted_at(False)
    """The weights are sampling weights, although their column reads like a chance or an amount."""
    confirm_older_loans: bool = omitted_at(False)
    """This frame succeeds the series' newest, although its loans are older."""
    confirm_early_repayment: bool = omitted_at(False)
    """A good loan's `known_at` is the day on which it was repaid and closed, even inside the window."""
    confirm_features: bool = omitted_at(False)
    """The features were known at the decision, although together they all but give the outcome."""
    confirm_separate_loans: bool = omitted_at(False)
    """Rows that are alike in every feature are separate loans."""
    confirm_default_definition: list[Id] = omitted_at([], max_length=100)
    """Training books that may be judged here, although they define a default otherwise."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        columns = self.columns
        if (self.population == "applicants") != (columns.funded is not None):
            raise ValueError("population: applicants needs columns.funded, and funded-only cannot have it")
        if (columns.explored and not columns.funded) or (
            columns.explore_probability and not columns.explored
        ):
            raise ValueError("columns.explore_probability needs explored, which needs funded")
        if self.explore_probability and (columns.explore_probability or not columns.explored):
            raise ValueError("explore_probability needs columns.explored, and replaces the column of chances")
        if columns.decided_at is None:
            if columns.event_at or columns.known_at or columns.features_as_of or self.period:
                raise ValueError("event_at, known_at, features_as_of and period need columns.decided_at")
        elif self.as_of is None or self.outcome_window_days is None:
            raise ValueError("A frame with columns.decided_at needs as_of and outcome_window_days")
        elif self.outcomes_final:
            raise ValueError("outcomes_final is for undated files: this one matures by its dates")
        return self
