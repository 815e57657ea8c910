"""Estimating what an intervention does to the other columns, from funded rows and the graph's arrows.

It is given no marginal, coefficient or formula. Each column is put on a normal scale by its ranks, and
regressed there on its parents. An applicant keeps their own residuals, so a change moves only descendants.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri

from cldd_core.learners.training import Unfittable
from cldd_core.stats.arrays import Floats, Index

Arrows = Mapping[str, Sequence[str]]
"""Each column's parents, which come before it."""

MIN_ROWS = 10
IMPUTATIONS = 12
FAR = 12.0


class NormalScale:
    """A column's values as normal scores, and back."""

    def __init__(self, seen: Floats):
        levels, counts = np.unique(seen, return_counts=True)
        below = np.cumsum(counts) / len(seen)
        self._whole = bool((levels == levels.round()).all())
        self._logged = not self._whole and levels[0] > 0
        self._steps = ndtri(below[:-1])
        self._scores = ndtri(below - counts / (2 * len(seen)))
        self._knots = np.log(levels) if self._logged else levels
        if not self._whole:
            self._extend()

    def _extend(self) -> None:
        """Extrapolate each tail at the slope of its outer tenth, since queries can lie beyond the data."""
        lowest, low, high, highest = np.interp([-2.5, -1.3, 1.3, 2.5], self._scores, self._knots)
        first = self._knots[0] - (low - lowest) / 1.2 * (FAR + self._scores[0])
        last = self._knots[-1] + (highest - high) / 1.2 * (FAR - self._scores[-1])
        self._knots, self._scores = np.r_[first, self._knots, last], np.r_[-FAR, self._scores, FAR]

    def score(self, values: Floats) -> Floats:
        points = np.log(np.maximum(values, np.finfo(float).tiny)) if self._logged else values
        return np.asarray(np.interp(points, self._knots, self._scores))

    def value(self, scores: Floats) -> Floats:
        if self._whole:
            return np.asarray(self._knots[np.searchsorted(self._steps, scores)])
        points = np.interp(scores, self._scores, self._knots)
        return np.asarray(np.exp(points) if self._logged else points)


@dataclass(frozen=True)
class Mechanism:
    intercept: float
    slopes: Mapping[str, float]
    residuals: Floats


@dataclass(frozen=True)
class Propagated:
    """Rows without and with their intervention. A query whose applicant has blanks has several."""

    query: Index
    before: pd.DataFrame
    after: pd.DataFrame


class LearnedGraph:
    def __init__(self, funded: pd.DataFrame, arrows: Arrows):
        if len(funded.dropna()) < MIN_ROWS:
            raise Unfittable(f"Fewer than {MIN_ROWS} funded rows are complete, too few to learn the graph.")
        self._scales = {name: NormalScale(funded[name].dropna().to_numpy()) for name in arrows}
        scores = {name: scale.score(funded[name].to_numpy()) for name, scale in self._scales.items()}
        self._mechanisms = {name: _regress(scores, name, parents) for name, parents in arrows.items()}

    def propagate(
        self, applicants: pd.DataFrame, column: Sequence[str], value: Floats, rng: np.random.Generator
    ) -> Propagated:
        """Set one column in each row. Blanks are drawn from their mechanisms: effects flow through them."""
        copies = np.where(applicants.isna().any(axis=1), IMPUTATIONS, 1)
        query = np.repeat(np.arange(len(applicants)), copies)
        target, value = np.asarray(column)[query], value[query]
        before, after = {}, {}
        scores: dict[str, Floats] = {}
        shifts: dict[str, Floats] = {}
        for name, mechanism in self._mechanisms.items():
            scale, own = self._scales[name], applicants[name].to_numpy()[query]
            score, blank = scale.score(own), np.isnan(own)
            expected = sum(slope * scores[parent][blank] for parent, slope in mechanism.slopes.items())
            # A stream for each column, so that an answer does not depend on the queries after it.
            residual = rng.spawn(1)[0].choice(mechanism.residuals, blank.sum())
            score[blank] = mechanism.intercept + expected + residual
            own[blank] = scale.value(score[blank])

            shift = np.zeros(len(query))
            for parent, slope in mechanism.slopes.items():
                shift += slope * shifts[parent]
            changed, moved, chosen = own.copy(), shift != 0, target == name
            changed[moved] = scale.value((score + shift)[moved])
            changed[chosen] = value[chosen]
            shift[chosen] = scale.score(value[chosen]) - score[chosen]
            scores[name], shifts[name], before[name], after[name] = score, shift, own, changed
        order = list(applicants.columns)
        return Propagated(query, pd.DataFrame(before)[order], pd.DataFrame(after)[order])


def _regress(scores: Mapping[str, Floats], name: str, parents: Sequence[str]) -> Mechanism:
    columns = np.column_stack([scores[name], np.ones(len(scores[name])), *(scores[p] for p in parents)])
    complete = columns[~np.isnan(columns).any(axis=1)]
    child, given = complete[:, 0], complete[:, 1:]
    fitted = np.linalg.lstsq(given, child)[0]
    return Mechanism(float(fitted[0]), dict(zip(parents, fitted[1:], strict=True)), child - given @ fitted)
