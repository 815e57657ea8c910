"""Put the columns that two tables share into one form, so that the same loan has the same values in both."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cldd_core.books.labels import label_key
from cldd_core.books.special_values import as_written
from cldd_core.books.spelling import name_key

MOST_COLUMNS = 24
_SAMPLE = 2000
_FLOAT32_ERROR = 2e-7

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Precision:
    """How a column was rounded: to multiples of a step, to significant digits, or not at all."""

    step: float
    digits: int | None

    def apply(self, values: Floats) -> NDArray[np.float32]:
        with np.errstate(all="ignore"):
            if self.digits:
                values = _to_digits(values, self.digits)
            if self.step:
                values = np.round(values / self.step)
            # Many models read 32-bit floats, and adding zero turns -0.0 into 0.0.
            return np.where(np.isnan(values), np.nan, values + 0.0).astype(np.float32)


@dataclass(frozen=True)
class SharedColumn:
    first: Floats
    second: Floats
    ordered: bool
    """False for categories, whose values are codes."""

    @cached_property
    def precision(self) -> Precision:
        """The coarser of the two."""
        found = [_precision(_sample(values)) for values in (self.first, self.second)] * self.ordered
        digits = [each.digits for each in found if each.digits]
        return Precision(max((each.step for each in found), default=0), min(digits, default=None))

    @cached_property
    def bits(self) -> float:
        """How well the column tells rows apart: two rows agree on it about once in 2 ** bits."""
        rows = self.precision.apply(np.concatenate([_sample(self.first), _sample(self.second)]))
        counts = np.unique(rows, return_counts=True)[1]
        return float(np.log2(len(rows) * (len(rows) - 1) / max(2, int(counts @ (counts - 1)))))


def shared_columns(first: pd.DataFrame, second: pd.DataFrame) -> list[SharedColumn]:
    """The most telling first. Columns matched by name come before those that only look renamed."""
    first, second = as_written(first), as_written(second)
    ours, theirs = ({name_key(name): values for name, values in t.items()} for t in (first, second))  # type: ignore[arg-type]
    named = [_shared(ours.pop(key), theirs.pop(key)) for key in sorted(ours.keys() & theirs.keys())]
    groups = [sorted(group, key=lambda column: -column.bits) for group in (named, _renamed(ours, theirs))]
    telling = (c for group in groups for c in group if c.bits > 0 and not _numbers_rows(c.first))
    return list(telling)[:MOST_COLUMNS]


def comparable(first: pd.DataFrame, second: pd.DataFrame) -> bool:
    """False where one table's columns were standardised, binned or replaced, so that no row could match."""
    columns = shared_columns(*(table.iloc[:: len(table) // _SAMPLE + 1] for table in (first, second)))

    def alike(column: SharedColumn) -> bool:
        sides = [pd.Series(values) for values in (column.first, column.second)]
        return all(a.quantile(0.01) <= b.median() <= a.quantile(0.99) for a, b in (sides, sides[::-1]))

    return 2 * sum(map(alike, columns)) > len(columns)


def _shared(first: pd.Series[Any], second: pd.Series[Any]) -> SharedColumn:
    if first.dtype != "category" and second.dtype != "category":
        return SharedColumn(first.to_numpy(), second.to_numpy(), ordered=True)
    codes: dict[str, int] = {}

    def coded(values: pd.Series[Any]) -> Floats:
        places, levels = (
            (values.cat.codes, values.cat.categories) if values.dtype == "category" else pd.factorize(values)
        )
        known = [codes.setdefault(label_key(str(level)), len(codes)) for level in levels]
        return np.take(np.array([*known, np.nan]), np.asarray(places, np.intp))

    return SharedColumn(coded(first), coded(second), ordered=False)


def _renamed(ours: Mapping[str, pd.Series[Any]], theirs: Mapping[str, pd.Series[Any]]) -> list[SharedColumn]:
    """Columns of numbers that are each other's nearest in distribution. A wrong pair only matches nothing."""
    from scipy.spatial.distance import cdist

    sides = [
        [values.to_numpy() for values in side.values() if values.dtype != "category"]
        for side in (ours, theirs)
    ]
    if not all(sides):
        return []
    deciles = [
        [np.arcsinh(np.quantile(np.nan_to_num(_sample(values)), np.arange(1, 10) / 10)) for values in side]
        for side in sides
    ]
    gaps = cdist(*deciles, "cityblock") / 9
    nearest = enumerate(gaps.argmin(axis=1))
    pairs = [(a, b) for a, b in nearest if gaps[:, b].argmin() == a and gaps[a, b] < 0.2]
    return [SharedColumn(sides[0][a], sides[1][b], ordered=True) for a, b in pairs]


def _sample(values: Floats) -> Floats:
    return values[:: len(values) // _SAMPLE + 1]


def _numbers_rows(values: Floats) -> bool:
    return bool(np.ptp(values) == len(values) - 1 and len(np.unique(values)) == len(values))


def _precision(sample: Floats) -> Precision:
    values = np.unique(sample[np.isfinite(sample) & (sample != 0)])
    if len(values) < 2 or not 1e-30 < np.abs(values).min() <= np.abs(values).max() < 1e30:
        return Precision(0, None)

    def unchanged(rounded: Floats) -> bool:
        return bool((np.abs(rounded - values) <= _FLOAT32_ERROR * np.abs(values)).all())

    digits = next((n for n in range(1, 7) if unchanged(_to_digits(values, n))), None)
    places = next((n for n in range(7) if unchanged(np.round(values, n))), None)
    if places is None or np.abs(values).max() > 1e12:
        return Precision(0, digits)
    whole = np.round(values * 10**places).astype(np.int64)
    step = int(np.gcd.reduce(whole))
    # Small numbers have few digits anyway. They were cut to digits only if the large ones all end in zeros.
    cut = digits and (np.abs(whole) >= step * 10**digits).sum() >= 10
    return Precision(step / 10**places, digits if cut else None)


def _to_digits(values: Floats, digits: int) -> Floats:
    unit = 10.0 ** (np.floor(np.log10(np.abs(np.where(values == 0, 1, values)))) - digits + 1)
    return np.asarray(np.round(values / unit) * unit)
