"""Codes among numbers, such as 98 for "refused" in a count or -9 for "no record" in months.

A declared code is blank in its column, and is a level of a column of categories beside it. Every learner
then gives it an effect of its own, and none reads it as a large or a negative number.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cldd_core.books.cells import Table
from cldd_core.books.spelling import name_key, quoted
from cldd_core.errors import BadInput

SUFFIX = " (special)"
ORDINARY = "none"
_MOST_CODES = 6  # at one end of a column
_LEAST_ROWS = 5
_LEAST_ORDINARY_VALUES = 4
_GAP_IN_STEPS = 4

Floats = NDArray[np.float64]


def find(values: Floats) -> list[float]:
    """Values at either end that stand far apart from the others, and recur as no outlier would."""
    filled = values[:: len(values) // 200_000 + 1]
    distinct, counts = np.unique(filled[~np.isnan(filled)], return_counts=True)
    low = [-code for code in _at_top(-distinct[::-1], counts[::-1])]
    ordinary = ~np.isin(distinct, low)
    return sorted(code + 0.0 for code in (*low, *_at_top(distinct[ordinary], counts[ordinary])))


def _at_top(distinct: Floats, counts: NDArray[np.intp]) -> list[float]:
    found: list[float] = []
    for cut in range(len(distinct) - 1, max(len(distinct) - _MOST_CODES, _LEAST_ORDINARY_VALUES) - 1, -1):
        rest, held = distinct[:cut], counts[cut:]
        gap, step = distinct[cut] - rest[-1], np.median(np.diff(rest[-6:]))
        quartiles = rest[
            np.searchsorted(np.cumsum(counts[:cut]), np.multiply((0.25, 0.75), counts[:cut].sum()))
        ]
        # Below a column that is never negative, a short gap is enough. Elsewhere it may be a round cap.
        other_sign = rest[-1] <= 0 < distinct[cut]
        apart = gap >= _GAP_IN_STEPS * step and (other_sign or gap >= 2 * np.ptp(quartiles))
        recurs = held.max() >= max(_LEAST_ROWS, counts.sum() / 2000) and np.median(held) > 1
        if recurs and (apart or (other_sign and len(rest) >= 20 and gap >= step)):
            found = distinct[cut:][held > 1].tolist()
    return found


def declared(table: Table, entries: Sequence[str]) -> dict[str, list[float]]:
    """Each column's codes, from entries such as `times_late=96,98`."""
    codes: dict[str, list[float]] = {}
    for entry in entries:
        column, _, listed = entry.rpartition("=")
        try:
            values = [float(each) + 0.0 for each in listed.split(",")]
        except ValueError:
            values = []
        if not (column and values and np.isfinite(values).all()):
            remedy = "Write it as COLUMN=VALUE,VALUE, such as times_late=96,98."
            raise BadInput(
                f"{quoted(entry)} is not a column and its numbers.", field="special", remedy=remedy
            )
        name = table.find(column, "special")
        if name_key(name + SUFFIX) in map(name_key, table.columns):
            detail = f"The codes of {quoted(name)} would take the name of the column {quoted(name + SUFFIX)}."
            raise BadInput(detail, field="special", remedy="Rename that column.")
        codes[name] = sorted({*codes.get(name, ()), *values})
    return codes


def spelled(codes: Sequence[float]) -> list[str]:
    return [repr(float(code)).removesuffix(".0") for code in codes]


def parted(name: str, values: Floats, codes: Sequence[float]) -> dict[str, Floats | pd.Categorical]:
    """The column without its codes, and the column of their levels."""
    level = pd.Index(codes, dtype=float).get_indexer(pd.Index(values))
    levels = pd.Index([*spelled(codes), ORDINARY], dtype="str")
    return {
        name: np.where(level < 0, values, np.nan),
        name + SUFFIX: pd.Categorical.from_codes(np.where(level < 0, len(codes), level), levels),
    }


def codes_of(features: pd.DataFrame) -> Mapping[str, list[float]]:
    """The codes that were declared for a book."""
    return {
        name: [float(level) for level in levels[:-1]]
        for name, column in ((str(name), features.get(f"{name}{SUFFIX}")) for name in features.columns)
        if column is not None
        and column.dtype == "category"
        and (levels := list(column.cat.categories))[-1:] == [ORDINARY]
    }


def parted_like(features: pd.DataFrame, book: pd.DataFrame) -> pd.DataFrame:
    """Other applicants' features, such as a frame's, as a model that was trained on `book` reads them."""
    own = {name_key(name): name for name in features.columns if features[name].dtype != "category"}
    for name, codes in codes_of(book).items():
        if (mine := own.get(name_key(name))) and mine + SUFFIX not in features:
            features = features.assign(**parted(mine, features[mine].to_numpy(), codes))
    return features


def as_written(features: pd.DataFrame) -> pd.DataFrame:
    """A book's features with the codes back in their columns, as the lender's own models read them."""
    for name, codes in codes_of(features).items():
        code = np.array([*codes, np.nan])[features[name + SUFFIX].cat.codes]
        features = features.drop(columns=name + SUFFIX).assign(
            **{name: np.where(np.isnan(code), features[name], code)}
        )
    return features
