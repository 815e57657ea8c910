"""The plan and the report of one update."""

from datetime import date

from pydantic import Field

from cldd_core.monitors.portfolio import Changes, Counts, Overrides
from cldd_core.monitors.spec import Promise, Status, Watch
from cldd_core.spec import Digest, Id, Spec


class Alarm(Spec):
    code: str
    level: Status
    why: str
    remedy: str


class UpdateRequest(Spec):
    monitor_id: Id
    as_of: date
    watch: Watch


class UpdatePlan(Spec):
    """The alarms are raised as the file is taken in, so that no hold waits for a job or ends with one."""

    request: UpdateRequest
    portfolio: Digest
    changes: Changes
    alarms: list[Alarm]
    notes: list[str]


class Calibration(Spec):
    """Some loans' defaults so far, beside those that were due by now."""

    name: str
    loans: int
    defaults: int
    expected: float
    ratio: float | None
    low: float | None
    high: float | None
    """A 95% interval, for sampling and for the timing curve."""


class RiskTest(Calibration):
    limit: float
    p_above_expected: float
    p_above_limit: float
    failed: bool


class Gini(Spec):
    name: str
    defaults: int
    gini: float
    low: float
    high: float
    implied: float


class RankingTest(Gini):
    limit: float
    failed: bool


class Shift(Spec):
    """The latest applications beside the reference."""

    name: str
    psi: float
    limit: float
    moved: bool
    rows: int
    reference_rows: int
    bin: str
    """The bin whose share has changed most."""
    share: float
    reference_share: float


class RateShift(Spec):
    rate: float
    reference_rate: float
    moved: bool


class Stability(Spec):
    months: list[date] = Field(default=[])
    reference_months: list[date] = Field(default=[])
    scores: Shift | None = None
    inputs: list[Shift] = Field(default=[])
    approvals: RateShift | None = None


class CurvePoint(Spec):
    months_on_book: int
    bad_rate: float
    implied: float


class VintageFigures(Spec):
    month: date
    mature: bool
    counts: Counts
    mean_pd: float | None
    due: float
    """The share of the window's defaults that should have come."""
    calibration: Calibration
    bad_rate: float | None
    """Null while any loan's outcome is unknown."""
    gini: Gini | None
    psi: float | None
    approval_rate: float | None
    overrides: Overrides | None
    amount: float | None
    bad_amount: float | None
    arrears: dict[int, float]
    """The share of loans in arrears or in default, by month on book."""
    curve: list[CurvePoint]


class SwapIns(Spec):
    calibration: Calibration
    """Against their PDs."""
    mean_pd: float
    projected: float | None
    low: float | None
    high: float | None
    """Their default rate over the whole window, if their defaults come when others' do."""
    promise: Promise | None


class Timing(Spec):
    learned: bool
    """False until a vintage is mature. Expected defaults are then upper bounds, and ratios lower ones."""
    defaults: int
    due: list[float]
    """At the end of each month on book, the month of the decision being 0."""


class MonitorReport(Spec):
    request: UpdateRequest
    seeds: dict[str, str] = Field(default={})
    status: Status
    alarms: list[Alarm]
    as_of: date
    loans: Counts
    changes: Changes
    timing: Timing
    calibration: Calibration
    risk_tests: list[RiskTest]
    ranking_tests: list[RankingTest]
    early_arrears: RiskTest | None
    stability: Stability
    grades: list[Calibration]
    segments: list[RiskTest]
    swap_ins: SwapIns | None
    vintages: list[VintageFigures]
    notes: list[str]


def status_of(alarms: list[Alarm]) -> Status:
    return "red" if any(alarm.level == "red" for alarm in alarms) else "amber" if alarms else "green"
