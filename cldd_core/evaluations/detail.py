"""The figures behind a verdict, which only validators read. A null figure has its reason in `undefined`."""

from datetime import date
from typing import Literal

from pydantic import Field

from cldd_core.frames.manifest import Criteria
from cldd_core.frames.spec import FrameMaturity
from cldd_core.gate.checks import Check, ModelQuality
from cldd_core.spec import Digest, Id, Spec


class Estimate(Spec):
    """With a two-sided 95% interval, where there is one."""

    value: float | None
    low: float | None = None
    high: float | None = None
    undefined: str | None = None


class Bound(Spec):
    """Defaults among some accepted loans. Unresolved loans count as bad."""

    loans: int
    entities: int
    effective_n: float
    bad: int
    unresolved: int
    rate: float | None
    upper: float | None
    alpha: float
    method: Literal["clopper-pearson", "betting"]
    undefined: str | None = None


class Risk(Spec):
    accepted: int
    coverage: float
    support: int
    """Accepted entities that had a loan."""
    labelled: Bound
    """The accepted rows that the lender also approved."""
    explored: Bound | None
    swap_ins: int
    """Accepted rows that the lender declined."""
    unlabelled_swap_ins: int
    swap_in_share: float
    swap_in_basis: Literal["no-swap-ins", "explored", "stress-multiple", "unbounded"]
    upper: float | None
    """The bound on all the accepted, which is held against `max_risk`."""
    max_risk: float
    undefined: str | None = None


class Settlement(Spec):
    """What it would take to settle the swap-ins."""

    break_even_multiple: float | None
    """The limit is met while swap-ins are at most this many times as risky as the labelled bound."""
    assumed_rate: float | None
    declines_to_fund: int | None
    expected_loss: float | None
    net_cost: float | None = None
    """That loss, less the margin on those that repay."""
    undefined: str | None = None


class SliceResult(Spec):
    column: str
    value: str
    rows: int
    risk: Risk
    passed: bool


class RatingGrade(Spec):
    """A range of PDs, closed on the left."""

    low: float
    high: float
    loans: int
    bad: int
    mean_pd: float
    rate: float
    jeffreys_p: float
    """Small when the PD is too low."""


class Performance(Spec):
    """On mature, resolved loans, each weighted by its sampling weight over its chance of a label."""

    loans: int
    bad: int
    auc: Estimate
    gini: Estimate
    ks: Estimate
    brier: Estimate
    average_precision: Estimate
    ece: Estimate
    reliability: list[RatingGrade]
    """Ten bins of equal width, the empty ones left out."""
    grades: list[RatingGrade]


class PairedCell(Spec):
    cell: Literal["both-accept", "swap-in", "swap-out", "both-decline"]
    rows: int
    labelled: int
    bad: int
    rate: float | None
    """Null when no row has a label."""
    profit: float
    no_chance: int = 0
    """Declines that had no chance of a label. The rate and the profit say nothing of them."""


class Difference(Spec):
    challenger: float | None
    incumbent: float | None
    difference: Estimate


class PairedComparison(Spec):
    incumbent: str
    """A policy's ID, or `lender` for the decisions and PDs in the frame."""
    differences: dict[str, Difference]
    """Under `approval_rate`, `accepted_default_rate`, `profit` and, given PDs, `auc` and `brier`."""
    cells: list[PairedCell]
    superior: bool
    """Whether the interval on the AUC difference lies above zero."""
    same_decisions: bool = False


class PopulationChange(Spec):
    """One policy's scores on two frames. It compares applicants, never models."""

    policy_id: Id
    earlier_frame_id: Id
    psi: float
    empty_bins: int


class CandidateChecks(Spec):
    """All that there is of a candidate when no label was read."""

    policy_id: Id
    policy_digest: Digest
    reasons: list[str]
    integrity_faults: list[str]
    checks: list[Check]
    grade_counts: list[int]
    notes: list[str]


class CandidateDetail(CandidateChecks):
    risk: Risk
    review_share: float
    overloaded: int
    disallowed: int
    settlement: Settlement | None
    slices: list[SliceResult]
    battery: Performance
    """Ranking and calibration on the resolved loans."""
    quality: ModelQuality | None = None
    """Null in reports of the first metric revision."""
    earlier_reasons: list[str] = Field(default=[])
    """The holds of the report that this one judges again."""
    paired: list[PairedComparison]
    population_change: list[PopulationChange]
    maturity: FrameMaturity


class Detail(Spec):
    frame_id: Id
    as_of: date | None
    provisional: bool
    metric_revision: str
    alpha: float
    criteria: Criteria
    candidates: list[CandidateDetail | CandidateChecks]


class SealedDetail(Detail):
    id: Id
    salt: str
    """Keeps the digest in the verdict from confirming a guess at the figures."""
