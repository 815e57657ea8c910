"""What a monitor watches, what is sent to it, and how it stands."""

from datetime import date, datetime
from typing import Literal, Self

from pydantic import Field, model_validator

from cldd_core.books.spec import TableOptions, Values
from cldd_core.books.spelling import name_key
from cldd_core.frames.manifest import Day
from cldd_core.spec import Id, Name, Share, Spec, Text

Status = Literal["green", "amber", "red"]
MAX_BATCH_ROWS = 10_000


class MonitorColumns(Spec):
    id: Name
    decided_at: Name
    pd: Name
    """The chance of a default within the outcome window, as the model gave it at the decision."""
    outcome: Name
    event_at: Name | None = None
    """When a bad loan defaulted. Without it, a default is dated by the update that first shows it."""
    funded: Name | None = None
    """Without it, every row is a loan."""
    amount: Name | None = None
    days_past_due: Name | None = None
    swap_in: Name | None = None
    """Marks the loans that the previous policy would have declined."""


class MonitorLimits(Spec):
    tolerance: float = Field(1.25, ge=1, le=10)
    """Red once defaults are shown to be over this many times what the PDs implied."""
    vintage_spread: float = Field(0.1, ge=0, le=0.5)
    """How much a sound model's vintages differ from their PDs, as a relative standard deviation."""
    gini_kept: Share = 0.6
    """Red once the Gini is shown to be under this share of what the PDs implied."""
    psi: float = Field(0.1, gt=0, le=10)
    """Amber above this PSI or CSI. It is raised where a small sample could reach it by chance."""
    approval_shift: Share = 0.05
    """Amber once the approval rate is shown to have moved by more than this."""
    arrears_days: int = Field(30, ge=1, le=365)
    """A loan is in arrears from this many days past due."""


class Monitor(TableOptions):
    name: Name
    columns: MonitorColumns
    features: list[Name] = Field(default=[], max_length=200)
    """The model's inputs, each of which gets a CSI."""
    segments: list[Name] = Field(default=[], max_length=10)
    """Columns whose values each get their own calibration."""
    bad: Values = Field(min_length=1)
    good: Values = Field(min_length=1)
    unresolved: Values = Field(default=[])
    funded_values: Values = Field(default=[])
    outcome_window_days: int = Field(ge=28, le=3660)
    """The PDs are of a default within this many days of the decision."""
    reporting_lag_days: int = Field(0, ge=0, le=366)
    """How long a default takes to reach the files."""
    files: Literal["whole-book", "changes"] | None = None
    """Whether a file lists every open loan. By default that is read from how many it repeats."""
    live_from: Day | None = None
    """The first day of the model's first month.

    Earlier loans need no PD, and only show when defaults come.
    """
    cutoff: Share | None = None
    """The highest PD that the model accepts, for override rates. By default the policy's."""
    policy_id: Id | None = None
    """The policy that a red update holds at the gate."""
    baseline: Id | None = None
    """The book with which inputs are compared. By default they are compared with the first vintages."""
    forecast_id: Id | None = None
    """The forecast to whose range the swap-ins are held."""
    approval_rate: Share | None = None
    """Which of that forecast's rates went live. By default the one in its headline."""
    team: Name | None = None
    """The team that may read and update it. Only a validator may name another than their own."""
    limits: MonitorLimits = Field(default_factory=MonitorLimits)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        columns = self.columns
        if self.forecast_id and not columns.swap_in:
            raise ValueError("forecast_id needs columns.swap_in, to tell which loans were forecast")
        if self.approval_rate is not None and not self.forecast_id:
            raise ValueError("approval_rate chooses among a forecast's rates, so it needs forecast_id")
        if self.funded_values and not columns.funded:
            raise ValueError("funded_values needs columns.funded")
        if self.live_from and self.live_from.day != 1:
            raise ValueError("live_from must be the first day of a month, since vintages are months")
        roles: dict[str, str] = {}
        for role, name in columns:
            first = roles.setdefault(name_key(name), role) if name else role
            if first != role and (first, role) != ("outcome", "funded"):
                raise ValueError(f"The column {name!r} is named under both {first} and {role}")
        for option, names in (("features", self.features), ("segments", self.segments)):
            if len({name_key(name) for name in names}) < len(names):
                raise ValueError(f"A column is listed twice under {option}")
            for name in names:
                if roles.get(name_key(name)) in ("id", "outcome", "event_at", "days_past_due"):
                    raise ValueError(f"{name!r} is the {roles[name_key(name)]}, and cannot be under {option}")
        return self


class Promise(Spec):
    """What a forecast said of the swap-ins' default rate."""

    approval_rate: float
    rate: float
    low: float
    high: float


class Watch(Spec):
    """A monitor, with what it took from its policy and its forecast when it was added."""

    spec: Monitor
    cutoff: float | None = None
    promise: Promise | None = None


class Update(TableOptions):
    """Options for reading the file replace the monitor's own, for this file alone."""

    as_of: Day
    """The day of the extract."""


class Batch(Spec):
    as_of: Day
    rows: list[dict[Name, str | int | float | bool | None]] = Field(min_length=1, max_length=MAX_BATCH_ROWS)
    """Each maps the names of columns to values."""


class Clearance(Spec):
    reason: Text
    until: Day | None = None
    """Red updates dated up to this day do not hold the policy again. At most a year after the last update."""


class UpdateSummary(Spec):
    report_id: Id
    as_of: date
    status: Status
    alarms: list[str]
    """Their codes."""


class RecordedClearance(Clearance):
    actor: str
    at: datetime


class StoredMonitor(Spec):
    id: Id
    name: str
    team: str
    watch: Watch
    status: Status | None
    """Null before the first update, and while it is withheld."""
    as_of: date | None
    report_id: Id | None
    alarms: list[str]
    holding: bool
    """Whether it holds its policy at the gate. That lasts until it is cleared, whatever its status."""
    cleared: RecordedClearance | None
    retired: bool
    withheld: str | None
    """Why only validators may read its figures."""
    updates: list[UpdateSummary]
    """The latest hundred, newest first."""
