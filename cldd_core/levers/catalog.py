"""Each lever's training function, by its kind."""

from collections.abc import Callable
from typing import Any

from cldd_core.levers import anchor, incumbent_score, inference, real_labels
from cldd_core.levers.lender import Declines, Lender, Scorer

LEVERS: dict[str, Callable[[Any, Lender, Declines], Scorer]] = {
    "naive": real_labels.naive,
    "ipw": real_labels.ipw,
    "retrain": real_labels.retrain,
    "explore": real_labels.explore,
    "anchor": anchor.train,
    "incumbent-score": incumbent_score.train,
    "reclassification": inference.reclassification,
    "augmentation": inference.augmentation,
    "fuzzy": inference.fuzzy,
    "parcelling": inference.parcelling,
}
