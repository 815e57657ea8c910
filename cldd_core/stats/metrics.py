"""Calibration and discrimination of probabilities of default."""

from dataclasses import dataclass

import numpy as np

from cldd_core.errors import BadInput
from cldd_core.stats.arrays import Flags, Floats

BINS = 10


@dataclass(frozen=True)
class Reliability:
    """Totals in bins of equal width. They add up across samples."""

    weight: Floats
    predicted: Floats
    observed: Floats

    @property
    def ece(self) -> float | None:
        """Expected calibration error, or None without rows."""
        total = self.weight.sum()
        return float(np.abs(self.observed - self.predicted).sum() / total) if total else None


def check_probabilities(pd: Floats) -> None:
    outside = np.flatnonzero(~((pd >= 0) & (pd <= 1)))
    if len(outside):
        raise BadInput(
            f"Row {outside[0] + 1} has a probability of default of {pd[outside[0]]}.",
            field="pd",
            remedy="Give a number from 0 to 1 in every row.",
        )


def reliability(pd: Floats, bad: Flags, weight: Floats | None = None, bins: int = BINS) -> Reliability:
    """Bins are closed on the left, and the last also holds 1."""
    check_probabilities(pd)
    weight = np.ones(len(pd)) if weight is None else weight
    bin_of = np.minimum((pd * bins).astype(np.intp), bins - 1)
    totals = (np.bincount(bin_of, weight * value, bins).astype(float) for value in (1.0, pd, bad))
    return Reliability(*totals)


def totals_by_score(score: Floats, *values: Floats | Flags) -> list[Floats]:
    """Each of `values` summed over the rows that tie, from the lowest score to the highest."""
    _, group = np.unique(score, return_inverse=True)
    return [np.bincount(group, value).astype(float) for value in values]


def auc(score: Floats, bad: Flags, weight: Floats | None = None) -> float | None:
    """The chance that a bad row outscores a good one, with ties as half. None without both."""
    if bad.all() or not bad.any():
        return None
    bads, goods = totals_by_score(score, *(rows if weight is None else weight * rows for rows in (bad, ~bad)))
    return float((bads * (np.cumsum(goods) - goods / 2)).sum() / (bads.sum() * goods.sum()))


def effective_size(weight: Floats) -> float:
    """Kish's effective sample size."""
    return float(weight.sum() ** 2 / np.square(weight).sum())
