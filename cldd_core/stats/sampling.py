"""Random choices of rows."""

import numpy as np

from cldd_core.stats.arrays import Flags, Floats, Index


def stratified_folds(strata: Flags | Index, folds: int, rng: np.random.Generator) -> Index:
    """A fold number for each row, with every stratum dealt evenly over the folds."""
    fold = np.empty(len(strata), dtype=np.intp)
    fold[np.lexsort((rng.random(len(strata)), strata))] = np.arange(len(strata)) % folds
    return fold


def stratified_share(strata: Flags, share: float, rng: np.random.Generator) -> Flags:
    """A random share of each stratum, and at least one row of each."""
    chosen = np.zeros(len(strata), dtype=bool)
    for rows in (np.flatnonzero(strata), np.flatnonzero(~strata)):
        chosen[rng.permutation(rows)[: max(1, round(share * len(rows)))]] = True
    return chosen


def lowest(score: Floats, count: int, tie_break: Floats) -> Flags:
    """The `count` rows with the lowest score. Row order never decides a tie."""
    chosen = np.zeros(len(score), dtype=bool)
    chosen[np.lexsort((tie_break, score))[:count]] = True
    return chosen


def lowest_share(score: Floats, share: float, tie_break: Floats, weight: Floats | None = None) -> Flags:
    """The rows with the lowest score that make up this share of all rows, or of all weight."""
    if weight is None:
        return lowest(score, round(share * len(score)), tie_break)
    order, chosen = np.lexsort((tie_break, score)), np.zeros(len(score), dtype=bool)
    chosen[order] = np.cumsum(weight[order]) - weight[order] / 2 < share * weight.sum()
    return chosen


def in_proportion(weight: Floats, rng: np.random.Generator) -> Index:
    """Rows kept with a chance in proportion to their weight. A few extreme weights do not set the scale."""
    return np.flatnonzero(rng.random(len(weight)) * np.quantile(weight, 0.99) < weight)


def folds_by_borrower(borrower: Index, bad: Flags, folds: int, rng: np.random.Generator) -> Index:
    """A fold number for each row, which all of a borrower's rows share."""
    return stratified_folds(np.bincount(borrower, bad) > 0, folds, rng)[borrower]
