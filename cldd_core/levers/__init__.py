"""Ways to train against selection bias. A lever sees what a lender sees, and never grades itself."""

from collections.abc import Callable
from typing import Any

from cldd_core.levers import anchor, explore, inference, ipw, naive, retrain
from cldd_core.levers.lender import Declines, Lender, Scorer

LEVERS: dict[str, Callable[[Any, Lender, Declines], Scorer]] = {
    "naive": naive.train,
    "ipw": ipw.train,
    "retrain": retrain.train,
    "explore": explore.train,
    "anchor": anchor.train,
    "reclassification": inference.reclassification,
    "augmentation": inference.augmentation,
    "fuzzy": inference.fuzzy,
    "parcelling": inference.parcelling,
}
