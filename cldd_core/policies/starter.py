"""A first recipe for a book, to run as it is and then edit."""

from collections.abc import Mapping
from typing import Any

DEFAULTS_FOR_TREES = 300


def starter_recipe(book: Mapping[str, Any]) -> dict[str, Any]:
    """`book` is a stored book's summary."""
    trees = {"kind": "lightgbm", "params": {"n_estimators": 40, "learning_rate": 0.12, "reg_lambda": 20}}
    linear = {"kind": "logistic", "params": {"C": 0.03}}
    if book.get("incumbent_score"):
        learner, lever = trees if book["bad"] >= DEFAULTS_FOR_TREES else linear, {"kind": "incumbent-score"}
        return {"learner": learner, "calibration": "none", "lever": lever}
    # Past the cutoff trees go flat, where a line's slope carries on.
    return {"learner": linear, "calibration": "none", "lever": {"kind": "parcelling", "multiple": 2}}
