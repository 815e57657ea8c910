"""The statistics of a model validation report. Callers see to it that both classes are present."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betainc

from cldd_core.stats.arrays import Flags, Floats, Index

GRADE_EDGES = np.array([0, 0.005, 0.01, 0.02, 0.03, 0.05, 0.08, 0.12, 0.2, 0.35, 0.6, 1])


def bin_of(pd: Floats, edges: Floats = GRADE_EDGES) -> Index:
    return np.searchsorted(edges[1:-1], pd, side="right")


Z_95 = 1.959963984540054
EMPTY_BIN_ROWS = 0.5


@dataclass(frozen=True)
class Linearised:
    """A statistic, and each row's share of its error. Subtracting two on the same rows pairs them."""

    value: float
    influence: Floats

    def __sub__(self, other: Linearised) -> Linearised:
        return Linearised(self.value - other.value, self.influence - other.influence)

    def interval(self, cluster: Index) -> tuple[float, float] | None:
        """A 95% interval that treats each cluster as one draw. None with fewer than two."""
        clusters = int(np.count_nonzero(np.bincount(cluster)))
        if clusters < 2:
            return None
        variance = np.square(np.bincount(cluster, self.influence)).sum() * clusters / (clusters - 1)
        half = Z_95 * float(np.sqrt(variance))
        return self.value - half, self.value + half


def mean(values: Floats | Flags, weight: Floats) -> Linearised:
    value = float(np.average(values, weights=weight))
    return Linearised(value, weight * (values - value) / weight.sum())


class Ranking:
    """The weight of bad and of good rows at each score, from the lowest score up."""

    def __init__(self, score: Floats, bad: Flags, weight: Floats) -> None:
        self._bad, self._weight = bad, weight
        self._group = np.unique(score, return_inverse=True)[1]
        self._bads = np.bincount(self._group, weight * bad)
        self._goods = np.bincount(self._group, weight * ~bad)

    def auc(self) -> Linearised:
        """With DeLong's placement values as the influence."""
        bads, goods = self._bads / self._bads.sum(), self._goods / self._goods.sum()
        goods_below, bads_above = np.cumsum(goods) - goods / 2, 1 - np.cumsum(bads) + bads / 2
        value = float((bads * goods_below).sum())
        if_bad, if_good = (goods_below - value) / self._bads.sum(), (bads_above - value) / self._goods.sum()
        return Linearised(
            value, self._weight * np.where(self._bad, if_bad[self._group], if_good[self._group])
        )

    def ks(self) -> float:
        gaps = np.cumsum(self._bads) / self._bads.sum() - np.cumsum(self._goods) / self._goods.sum()
        return float(np.abs(gaps).max())

    def average_precision(self) -> float:
        bads, goods = self._bads[::-1], self._goods[::-1]
        return float((bads * np.cumsum(bads) / np.cumsum(bads + goods)).sum() / bads.sum())


def jeffreys_p(bad: float, loans: float, pd: float) -> float:
    """The posterior chance, from Jeffreys' prior, that the true rate is no higher than the PD."""
    return float(betainc(bad + 0.5, loans - bad + 0.5, pd))


def psi(now: list[int], before: list[int]) -> tuple[float, int]:
    """The population stability index, and how many bins were empty on one side and given half a row."""
    counts = np.array([now, before], float)
    counts = counts[:, counts.any(axis=0)]
    shares = np.maximum(counts, EMPTY_BIN_ROWS) / counts.sum(axis=1, keepdims=True)
    return float(((shares[0] - shares[1]) * np.log(shares[0] / shares[1])).sum()), int((counts == 0).sum())
