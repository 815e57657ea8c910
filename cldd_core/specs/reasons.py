"""Every reason to hold, in the order in which they are listed."""

from collections.abc import Iterable

NOT_BLIND = "hold:not-blind"
FRAME_INTEGRITY = "hold:frame-integrity"
METRIC_REVISION = "hold:metric-revision"
MINORITY_QUALITY = "hold:minority-quality"
NO_REPORT = "hold:no-report"
FRONTIER = "hold:frontier"
SELECTIVE_RISK = "hold:selective-risk"
COVERAGE = "hold:coverage"
UNLABELLED_SWAP_INS = "hold:unlabelled-swap-ins"
WORSE_THAN_INCUMBENT = "hold:worse-than-incumbent"
OUTSIDE_ENVELOPE = "hold:outside-envelope"
LABELS_REVISED = "hold:labels-revised"
UNDISCLOSED = "hold"

ELIGIBLE = "eligible:registry-review"

ORDER = (
    NOT_BLIND,
    FRAME_INTEGRITY,
    METRIC_REVISION,
    MINORITY_QUALITY,
    NO_REPORT,
    FRONTIER,
    SELECTIVE_RISK,
    COVERAGE,
    UNLABELLED_SWAP_INS,
    WORSE_THAN_INCUMBENT,
    OUTSIDE_ENVELOPE,
    LABELS_REVISED,
    UNDISCLOSED,
)


def in_order(reasons: Iterable[str]) -> list[str]:
    return sorted(set(reasons), key=ORDER.index)
