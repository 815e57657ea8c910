"""A Gaussian copula of a table: its columns' own values and blanks, joined by their rank correlations."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from cldd_core.stats.arrays import Floats

MAX_ROWS = 50_000
"""Correlations come from this many rows at most. Marginals come from all."""


@dataclass(frozen=True)
class _Marginal:
    levels: Floats
    cumulative: Floats

    @classmethod
    def of(cls, values: Floats) -> _Marginal:
        levels, counts = np.unique(values[~np.isnan(values)], return_counts=True)
        return cls(levels, np.cumsum(counts) / counts.sum()) if len(levels) else cls(values[:1], np.ones(1))

    def value(self, latent: Floats) -> Floats:
        return np.asarray(self.levels[np.searchsorted(self.cumulative[:-1], ndtr(latent))])

    def score(self, values: Floats) -> Floats:
        """The mean of the latents that give each value, and 0 for a blank."""
        edges = np.r_[0, self.cumulative]
        means = -np.diff(np.exp(-(ndtri(edges) ** 2) / 2) / np.sqrt(2 * np.pi)) / np.diff(edges)
        position = np.minimum(np.searchsorted(self.levels, values), len(means) - 1)
        return np.asarray(np.where(np.isnan(values), 0.0, means[position]))


class Copula:
    """Each column has a latent normal for its value and, if it has blanks, another for being blank."""

    def __init__(self, table: pd.DataFrame, order_by: Floats, rng: np.random.Generator):
        """A copula needs ordered values, so categories are ranked by their rows' mean of `order_by`."""
        self._types: dict[str, pd.CategoricalDtype] = {}
        self._codes: dict[str, Floats] = {}
        self._marginals: dict[tuple[str, str], _Marginal] = {}
        sample = rng.permutation(len(table))[:MAX_ROWS]
        scores = []
        for name in table.columns:
            values = self._numbers(name, table[name], order_by)
            blank = np.isnan(values)
            parts = {"value": values} | ({"blank": blank.astype(float)} if blank.any() else {})
            for part, numbers in parts.items():
                self._marginals[name, part] = marginal = _Marginal.of(numbers)
                scores.append(marginal.score(numbers[sample]))
        self._mixing = _mixing(np.array(scores))

    def draw(self, size: int, rng: np.random.Generator) -> pd.DataFrame:
        latents = self._mixing @ rng.standard_normal((len(self._mixing), size))
        columns: dict[str, Floats] = {}
        for ((name, part), marginal), latent in zip(self._marginals.items(), latents, strict=True):
            drawn = marginal.value(latent)
            columns[name] = drawn if part == "value" else np.where(drawn == 1, np.nan, columns[name])
        return pd.DataFrame({name: self._restored(name, values) for name, values in columns.items()})

    def _numbers(self, name: str, column: pd.Series[float], order_by: Floats) -> Floats:
        if not isinstance(column.dtype, pd.CategoricalDtype):
            return np.asarray(column, dtype=np.float64)
        codes = column.cat.codes.to_numpy()
        ranked = (
            pd.Series(order_by).groupby(codes).mean().drop(-1, errors="ignore").sort_values(kind="stable")
        )
        self._types[name], self._codes[name] = column.dtype, np.r_[ranked.index, -1]
        rank = ranked.index.get_indexer(pd.Index(codes))
        return np.asarray(np.where(rank < 0, np.nan, rank), dtype=np.float64)

    def _restored(self, name: str, values: Floats) -> Floats | pd.Categorical:
        if name not in self._types:
            return values
        codes = self._codes[name][np.nan_to_num(values, nan=-1).astype(int)]
        return pd.Categorical.from_codes(codes.astype(int), dtype=self._types[name])


def _mixing(scores: Floats) -> Floats:
    """A matrix that turns independent normals into standard ones with the latents' correlations."""
    covariance = scores @ scores.T / scores.shape[1]
    # Ties and blanks shrink a score's variance, and to first order its covariances by the same factor.
    shrunk = np.outer(np.diag(covariance), np.diag(covariance))
    # Undoing that magnifies noise, which from many rare flags would distort every other correlation.
    damping = min(len(scores) / scores.shape[1], 1)
    correlation = np.clip(covariance / (shrunk + damping * (1 - shrunk)), -1, 1)
    np.fill_diagonal(correlation, 1)
    sizes, axes = np.linalg.eigh(correlation)
    # The symmetric root, which does not depend on the signs that the solver gives its vectors.
    root = (axes * np.sqrt(np.maximum(sizes, 0))) @ axes.T
    return np.asarray(root / np.linalg.norm(root, axis=1, keepdims=True))
