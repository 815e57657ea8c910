"""The reports of sweeps and qualifications. Nothing here grows with the number of applicants."""

from typing import Literal

from cldd_core.frontier.envelope_spec import BatchCheck, Envelope
from cldd_core.frontier.spec import Attempt, QualificationRequest, Sweep
from cldd_core.spec import Spec, omitted_at
from cldd_core.swap_ins.report import AtLender

Check = Literal["fit", "ece", "observed-ratio", "auc", "swap-in-risk"]
Hold = Literal["frontier", "swap-in-risk", "too-little-data"]
Stop = Literal["failed", "failed-at-once", "grid-ended"]


class Failure(Spec):
    check: Check
    reason: str


class ReplicateFrontier(Spec):
    replicate: int
    frontier: float | None
    """The last severity before the first failure. Null when it failed at once."""
    stopped: Stop
    failed_at: float | None = None
    failures: list[Failure]
    crossing: float | None = None
    """Where the first check met its limit, by linear interpolation. Null without a figure on each side."""


class FrontierCount(Spec):
    frontier: float | None
    replicates: int


class HoldRate(Spec):
    severity: float
    held: int
    """Replicates that held at this severity and at every milder one."""
    replicates: int
    lower_bound: float
    """Exact, one-sided, at the report's `alpha`."""
    certified: bool


class Frontier(Spec):
    certified: float | None
    """The highest certified severity. Null when not even the mildest is."""
    median: float | None
    """The lower median of the replicates' frontiers. Null when that replicate failed at once."""
    median_crossing: float | None
    """Null when the middle replicate has no crossing on the grid."""
    distribution: list[FrontierCount]
    hold_rates: list[HoldRate]
    first_failures: dict[Check, int]
    """How many replicates each check stopped. A replicate can fail several at once."""
    replicates: list[ReplicateFrontier]


class Band(Spec):
    """A mean over replicates, with its 95% t interval when there are two or more."""

    mean: float
    low: float | None
    high: float | None
    replicates: int
    """The replicates in which the figure was defined."""


class ReliabilityBin(Spec):
    low: float
    high: float
    n: int
    mean_pd: float
    default_rate: float


class SwapCell(Spec):
    n: int
    mean_pd: float | None
    default_rate: float | None
    true_risk: float | None
    """Mean planted PD; on a book, the default rate. All three figures are null in an empty cell."""


class SwapCells(Spec):
    """Incumbent against challenger at the same approval rate."""

    both_fund: SwapCell
    swap_in: SwapCell
    swap_out: SwapCell
    both_decline: SwapCell


class CurvePoint(Spec):
    """One severity that every replicate ran."""

    severity: float
    figures: dict[str, Band | None]
    """Keyed by the columns of `rows.csv`, such as `declined_ece` and `declined_auc`."""
    undefined: dict[str, str]
    """Why each null figure is null."""


class LeverPoint(CurvePoint):
    reliability: list[ReliabilityBin]
    """The declines of all replicates together. Empty bins are left out."""
    swaps: SwapCells
    """All replicates together."""


class FrontierComparison(Spec):
    """The replicates in which a lever's frontier was above, at or below that of the recipe's own."""

    further: int
    same: int
    shorter: int
    p_value: float
    """The exact two-sided sign test, with no correction for the number of levers."""


class Comparison(Spec):
    """A lever less the recipe's own, replicate by replicate."""

    against: str
    calibration: FrontierComparison
    decision: FrontierComparison
    differences: list[CurvePoint]
    """Mean differences with their paired 95% t intervals."""


class LeverResult(Spec):
    lever: str
    label: str
    """The kind, numbered when the request has several of that kind."""
    calibration: Frontier
    decision: Frontier
    curve: list[LeverPoint]
    paired: Comparison | None
    """Null for the recipe's own lever."""


class WorldResult(Spec):
    world: str
    label: str
    applicants: int
    """The cohort's size, which a small book can make less than was asked for."""
    levers: list[LeverResult]
    """The recipe's own lever comes first."""
    dials: list[CurvePoint]
    """`propensity_auc`, `ess_ratio` and `low_propensity_share`."""
    envelope: Envelope


class FrontierReport(Spec):
    seeds: dict[str, str]
    alpha: float
    """The level of every lower bound in the report."""
    worlds: list[WorldResult]
    envelope: Envelope
    """Of the recipe's own lever under the decision rule: the tightest limits over the worlds."""
    notes: list[str]
    at_lenders: list[AtLender] = omitted_at([])
    """With `realistic_selection`: each world's lenders, and at each of them every lever."""


class SweepReport(FrontierReport):
    request: Sweep


class QualificationReport(FrontierReport):
    request: QualificationRequest
    passed: bool
    required_severity: float
    certified_severity: float | None
    """The lowest certified decision frontier over the worlds. Null when some world has none."""
    shortfalls: list[str]
    """Why it did not pass: an entry for each world or lender where it fell short."""
    holds: dict[Hold, list[str]] = omitted_at({})
    """The same, under the gate's reasons."""
    replicates_run: int | None = omitted_at(None)
    """In each world. It stops once its verdict is settled."""
    hold_rate_needed: float
    """The true hold rate with which a recipe passes nine times in ten."""
    earlier_attempts: list[Attempt]
    applicants_check: BatchCheck | None
    """The standard's `applicants_book` against the envelope. It has no bearing on `passed`."""
