"""The reports of studies. Each list is a flat table, ready to chart. A null band has no defined replicate."""

from typing import Literal

from cldd_core.frontier.report import Band, FrontierCount
from cldd_core.spec import Spec
from cldd_core.studies.hypothesis_spec import HypothesisResult
from cldd_core.studies.spec import Arm, Counterfactual, Feedback, Fidelity, Maturity, Surface

Estimator = Literal["naive", "g-computation"]
Slice = Literal["all", "strong-propagation"]
View = Literal["mature", "resolved-only", "unresolved-as-good"]


class StudyReport(Spec):
    summary: str
    """The finding, in a sentence or two."""
    notes: list[str]
    seeds: dict[str, str]
    hypotheses: list[HypothesisResult]


class PairedDifference(Spec):
    """A difference taken within each replicate."""

    band: Band | None
    median: float | None
    positive: int
    negative: int


class EstimatorErrors(Spec):
    """Mean absolute error of the estimated change in PD."""

    severity: float
    slice: Slice
    naive: Band | None
    g_computation: Band | None
    gap: PairedDifference
    """Naive less g-computation: positive where g-computation is better."""
    no_effect: Band | None
    """The error of answering "no change" to every query, for scale."""


class DosePoint(Spec):
    """The mean change in PD when one column is set to one of its percentiles for everyone."""

    severity: float
    column: str
    percentile: int
    value: float
    truth: float
    naive: float | None
    g_computation: float | None


class SanityCheck(Spec):
    check: Literal["no-op", "dose-response"]
    severity: float
    estimator: Literal["truth"] | Estimator
    passed: int
    replicates: int


class CounterfactualReport(StudyReport):
    request: Counterfactual
    errors: list[EstimatorErrors]
    dose_response: list[DosePoint]
    checks: list[SanityCheck]


class GenerationPoint(Spec):
    generation: int
    book_profit: Band | None
    """Realised profit over the amount that all the generation's applicants asked for."""
    declined_ece: Band | None
    funded_default_rate: Band | None


class AlarmCount(Spec):
    generation: int | None
    """Null for the replicates in which it never fired."""
    replicates: int


class ArmResult(Spec):
    severity: float
    arm: Arm
    exploration_rate: float
    book_profit: Band | None
    """The mean over the generations from 1."""
    first_alarm: list[AlarmCount]
    first_dial_alarm: list[AlarmCount] | None
    """Null unless the request gave an envelope."""
    curve: list[GenerationPoint]


class ProfitContrast(Spec):
    severity: float
    label: str
    difference: PairedDifference
    """In mean book profit over the generations from 1."""


class FeedbackReport(StudyReport):
    request: Feedback
    arms: list[ArmResult]
    contrasts: list[ProfitContrast]


class SurfaceFrontier(Spec):
    world: str
    strength: float
    rule: Literal["calibration", "decision"]
    median: float | None
    certified: float | None
    distribution: list[FrontierCount]


class SurfaceCell(Spec):
    world: str
    strength: float
    severity: float
    held: int | None
    """Replicates that held the calibration rule all the way here. Null off the frontier's grid."""
    declined_ece: Band | None
    """Null unless every replicate ran this severity."""
    counterfactual_gap: Band | None
    """Naive less g-computation MAE on the strong-propagation slice. Null where it was not measured."""


class SurfaceReport(StudyReport):
    request: Surface
    frontiers: list[SurfaceFrontier]
    cells: list[SurfaceCell]


class LagPoint(Spec):
    severity: float
    lag: int
    view: View
    prevalence: Band | None
    average_precision: Band | None


class Resolution(Spec):
    """How many labels have arrived, and the range in which the true prevalence must then lie."""

    severity: float
    lag: int
    resolved_share: Band | None
    bad_resolved_share: Band | None
    good_resolved_share: Band | None
    prevalence_at_least: Band | None
    prevalence_at_most: Band | None


class MaturityReport(StudyReport):
    request: Maturity
    points: list[LagPoint]
    resolution: list[Resolution]


class FidelityCheck(Spec):
    column: str | None
    """The book's name for it. Null for the default rate."""
    statistic: Literal["default-rate", "missing-share", "category-share", "p1", "median", "p99"]
    level: str | None = None
    """The category whose share differs most."""
    book: float
    world: float | None
    """Null when the world's column is always blank, which fails."""
    difference: float | None
    tolerance: float
    passed: bool


class FidelityReport(StudyReport):
    request: Fidelity
    passed: bool
    failed_columns: list[str]
    checks: list[FidelityCheck]
