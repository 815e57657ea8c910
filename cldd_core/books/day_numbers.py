"""Dates written as counts of days or seconds. A count is a date only if its origin is declared or certain."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cldd_core.books.spec import DateOrigin

Times = NDArray[np.datetime64]

_DAYS, _SECONDS, _MILLISECONDS = (3000, 80_000, 86_400_000), (1e8, 5e9, 1000), (1e11, 5e12, 1)
# Each origin's first day, and its units as the range that they lie in and their length in milliseconds.
_ORIGINS: dict[DateOrigin, tuple[str, list[tuple[float, float, float]]]] = {
    "spreadsheet": ("1899-12-30", [_DAYS]),
    "sas": ("1960-01-01", [_DAYS, _SECONDS]),
    "unix": ("1970-01-01", [_DAYS, _SECONDS, _MILLISECONDS]),
}


@dataclass(frozen=True)
class Era:
    """When most of a column's dates must fall."""

    first_year: int
    years_ahead: int


LENDING = Era(1980, 1)
"""For decisions and outcomes."""
LIFETIME = Era(1900, 30)
"""For any other date, which may be a birth or the end of a mortgage."""


def from_origin(counts: NDArray[np.float64], origin: DateOrigin) -> Times:
    """NaT where a number is no count from that origin."""
    start, units = _ORIGINS[origin]
    counts = np.where(np.abs(counts) < 1e13, counts, np.nan)
    fits = [(counts > low) & (counts < high) for low, high, _ in units]
    seconds = np.select(fits, [np.round(counts * unit) // 1000 for _, _, unit in units], np.nan)
    return np.asarray(np.datetime64(start, "s") + seconds.astype("timedelta64[s]"))


def typical_days(counts: NDArray[np.float64]) -> dict[DateOrigin, np.datetime64]:
    """The middle date under each origin that can read some of the counts."""
    readings = {origin: from_origin(counts, origin) for origin in _ORIGINS}
    read = {origin: np.sort(times[~np.isnat(times)]) for origin, times in readings.items()}
    return {
        origin: times[len(times) // 2].astype("datetime64[D]") for origin, times in read.items() if len(times)
    }


def certain_origin(typical: dict[DateOrigin, np.datetime64], era: Era) -> DateOrigin | None:
    first = np.datetime64(f"{era.first_year}-01-01")
    last = np.datetime64("today") + np.timedelta64(366 * era.years_ahead, "D")
    possible = [origin for origin, day in typical.items() if first <= day <= last]
    return possible[0] if len(possible) == 1 else None
