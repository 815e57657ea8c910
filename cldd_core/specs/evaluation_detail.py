"""The figures behind a verdict, which only validators read. A null figure has its reason in `undefined`."""

from datetime import date
from typing import Literal

from cldd_core.specs.base import Digest, Id, Spec
from cldd_core.specs.frame import MaturityReport
from cldd_core.specs.manifest import Criteria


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
    undefined: str | None = None


class SliceResult(Spec):
    column: str
    value: str
    rows: int
    risk: Risk
    passed: bool


class Check(Spec):
    """One criterion."""

    name: str
    value: float | None
    limit: float
    passed: bool
    reason: str
    """The hold that failing it gives."""


class Grade(Spec):
    """A range of PDs, closed on the left."""

    low: float
    high: float
    loans: int
    bad: int
    mean_pd: float
    rate: float
    jeffreys_p: float
    """Small when the PD is too low."""


class Battery(Spec):
    """On mature, resolved loans."""

    loans: int
    bad: int
    auc: Estimate
    gini: Estimate
    ks: Estimate
    brier: Estimate
    average_precision: Estimate
    ece: Estimate
    reliability: list[Grade]
    """Ten bins of equal width, the empty ones left out."""
    grades: list[Grade]


class SwapCell(Spec):
    cell: Literal["both-accept", "swap-in", "swap-out", "both-decline"]
    rows: int
    labelled: int
    bad: int
    rate: float | None
    """Null when no row has a label."""
    profit: float


class Difference(Spec):
    challenger: float | None
    incumbent: float | None
    difference: Estimate


class Paired(Spec):
    incumbent: str
    """A policy's ID, or `lender` for the decisions and PDs in the frame."""
    differences: dict[str, Difference]
    """Under `approval_rate`, `accepted_default_rate`, `profit` and, given PDs, `auc` and `brier`."""
    cells: list[SwapCell]
    superior: bool
    """Whether the interval on the AUC difference lies above zero."""


class PopulationChange(Spec):
    """One policy's scores on two frames. It compares applicants, never models."""

    policy_id: Id
    earlier_frame_id: Id
    psi: float
    empty_bins: int


class CandidateDetail(Spec):
    policy_id: Id
    policy_digest: Digest
    reasons: list[str]
    integrity_faults: list[str]
    checks: list[Check]
    risk: Risk
    review_share: float
    overloaded: int
    disallowed: int
    settlement: Settlement | None
    slices: list[SliceResult]
    battery: Battery
    paired: list[Paired]
    grade_counts: list[int]
    population_change: list[PopulationChange]
    maturity: MaturityReport
    notes: list[str]


class Detail(Spec):
    frame_id: Id
    as_of: date | None
    provisional: bool
    metric_revision: str
    alpha: float
    criteria: Criteria
    candidates: list[CandidateDetail]


class SealedDetail(Detail):
    id: Id
    salt: str
    """Keeps the digest in the verdict from confirming a guess at the figures."""
