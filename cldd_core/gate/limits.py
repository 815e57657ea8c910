"""Limits on calibration and ranking. An evaluation applies the defaults, and a standard may set others."""

from cldd_core.gate import reasons
from cldd_core.gate.checks import Check, ModelQuality

CALIBRATION_TOLERANCE = 1.5
MIN_AUC = 0.6
MIN_AUC_IF_BETTER_THAN_CHANCE = 0.55


def quality_checks(
    quality: ModelQuality, tolerance: float | None = None, min_auc: float | None = None
) -> list[Check]:
    """Each fails only on what the frame shows beyond noise."""
    error = max((group.error for group in quality.groups), default=1.0)
    tolerance = tolerance or CALIBRATION_TOLERANCE
    if min_auc is None:
        min_auc = MIN_AUC_IF_BETTER_THAN_CHANCE if quality.auc_low > 0.5 else MIN_AUC
    return [
        Check.at_most("calibration error, as a multiple", error, tolerance, reasons.MISCALIBRATED),
        Check.at_least("AUC, upper limit", quality.auc_high, min_auc, reasons.RANKING),
    ]
