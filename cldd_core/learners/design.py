"""Applicants as numbers. A cohort is encoded and binned once, however many models are fitted on it.

Nothing here sees an outcome.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cldd_core.stats.arrays import Floats, Index

Matrix = NDArray[np.floating]

# Trees search every bin at every split, and bins finer than the smallest leaf only cost time.
ROWS_PER_BIN = 64
MIN_BINS, MAX_BINS = 63, 255
MAX_LEVELS = 30
MIN_LEVEL_SHARE = 0.01
LARGEST = 1e30  # keeps a sum of squares finite


class Design:
    """A text column becomes an indicator for each common level, so its rare levels are pooled."""

    def __init__(self, features: pd.DataFrame, like: Design | None = None):
        """With `like`, use that design's levels, bins and scales, so that its models apply here."""
        self._features, self._like = features, like
        self._narrowed: dict[tuple[str, ...], Design] = {}
        self._levels: dict[int, list[int]] = like._levels if like else _common_levels(features)
        self.spans: dict[str, range] = {}
        """Where each of the applicants' columns lies in the matrices."""
        self.text = {str(features.columns[position]) for position in self._levels}
        columns: list[NDArray[np.float64 | np.bool_]] = []
        for position, (name, column) in enumerate(features.items()):
            start = len(columns)
            if position in self._levels:
                codes = column.cat.codes.to_numpy()
                columns += [codes == level for level in self._levels[position]]
            else:
                columns.append(column.to_numpy(float))
            self.spans[str(name)] = range(start, len(columns))
        # Not yet one matrix of doubles: trees never need that, and an indicator takes an eighth of the room.
        self._columns = columns or [np.zeros(len(features))]

    def __len__(self) -> int:
        return len(self._features)

    @property
    def origin(self) -> Design:
        """The design whose models apply here."""
        return self._like or self

    def rows(self, index: Index | None = None) -> Rows:
        return Rows(self, slice(None) if index is None else index)

    def only(self, names: tuple[str, ...]) -> Design:
        if names not in self._narrowed:
            like = self._like.only(names) if self._like else None
            self._narrowed[names] = Design(self._features[list(names)], like)
        return self._narrowed[names]

    def signs(self, monotone: Mapping[str, int]) -> list[int] | None:
        """Monotone constraints by position, as the tree libraries take them."""
        if not monotone:
            return None
        by_position = {self.spans[name].start: sign for name, sign in monotone.items()}
        return [by_position.get(position, 0) for position in range(len(self._columns))]

    @cached_property
    def table(self) -> pd.DataFrame:
        """The columns as they are, with each one's categories in the order that pandas would give them."""
        table = self._features.reset_index(drop=True)
        for name in self.text:
            table[name] = table[name].cat.reorder_categories(sorted(table[name].cat.categories))
        return table

    @cached_property
    def binned(self) -> Matrix:
        """Quantile bin numbers, with NaN for a blank. Tree libraries then have no edges to search for."""
        # Stored by column, which is how it is written here and how trees read it.
        binned = np.empty((len(self), len(self._columns)), dtype=np.float32, order="F")
        edges = self.origin._edges
        for position, column in enumerate(self._columns):
            if position in edges:
                bins = np.searchsorted(edges[position], _bounded(column))
                binned[:, position] = np.where(np.isnan(column), np.nan, bins)
            else:
                binned[:, position] = column
        return binned

    @cached_property
    def scaled(self) -> Matrix:
        """Standardised columns with a blank at the mean, then an indicator for each column with blanks."""
        mean, spread, has_blanks = self.origin._scales
        values = np.array([_bounded(column) for column in self._columns]).T
        blank = np.isnan(values)
        return np.hstack([np.where(blank, 0.0, (values - mean) / spread), blank[:, has_blanks]])

    @cached_property
    def _edges(self) -> dict[int, Floats]:
        """By position. An indicator has none, since it is its own bin number."""
        numbers = {position: column for position, column in enumerate(self._columns) if column.dtype != bool}
        return {position: _bin_edges(_bounded(column)) for position, column in numbers.items()}

    @cached_property
    def _scales(self) -> tuple[Floats, Floats, NDArray[np.bool_]]:
        present = [column[~np.isnan(column)] for column in map(_bounded, self._columns)]
        mean = np.array([column.mean() if len(column) else 0.0 for column in present])
        spread = np.array([(column.std() or 1.0) if len(column) else 1.0 for column in present])
        return mean, spread, np.array([len(column) < len(self) for column in present])


@dataclass(frozen=True)
class Rows:
    """Some applicants of a design, in whichever form a learner wants."""

    design: Design
    index: Index | slice

    @property
    def table(self) -> pd.DataFrame:
        return self.design.table.iloc[self.index].reset_index(drop=True)

    @property
    def binned(self) -> Matrix:
        if isinstance(self.index, slice):
            return self.design.binned[self.index]
        return self.design.binned.T.take(self.index, axis=1).T  # plain indexing would store it by row

    @property
    def scaled(self) -> Matrix:
        return self.design.scaled[self.index]

    def only(self, names: tuple[str, ...] | None) -> Rows:
        return Rows(self.design.only(names), self.index) if names else self

    def take(self, positions: Index) -> Rows:
        return Rows(self.design, np.arange(len(self.design))[self.index][positions])


def encoded_width(features: pd.DataFrame) -> int:
    """How many columns a design of these features has, without making one."""
    levels = _common_levels(features)
    return max(features.shape[1] - len(levels) + sum(map(len, levels.values())), 1)


def _bounded(column: NDArray[np.generic]) -> Floats:
    return np.asarray(np.clip(column.astype(float), -LARGEST, LARGEST))


def _bin_edges(column: Floats) -> Floats:
    """The top of every bin but the last."""
    ordered = np.sort(column[~np.isnan(column)])
    edges = np.unique(ordered)
    bins = min(max(len(column) // ROWS_PER_BIN, MIN_BINS), MAX_BINS)
    if len(edges) > bins:
        edges = np.unique(ordered[np.arange(1, bins + 1) * len(ordered) // bins - 1])
    return edges[:-1]


def _common_levels(features: pd.DataFrame) -> dict[int, list[int]]:
    """For each text column by position, the codes that get an indicator. A blank is the code -1."""
    levels = {}
    for position, (_, column) in enumerate(features.items()):
        if isinstance(column.dtype, pd.CategoricalDtype):
            codes, counts = np.unique(column.cat.codes.to_numpy(), return_counts=True)
            common = counts >= MIN_LEVEL_SHARE * len(column)
            # Equal counts go by name, so that the order of the categories changes nothing.
            ranked = sorted(
                (-count, code < 0, str(column.cat.categories[int(code)]) if code >= 0 else "", int(code))
                for code, count in zip(codes[common], counts[common], strict=True)
            )
            levels[position] = [code for *_, code in ranked[:MAX_LEVELS]]
    return levels
