"""The fidelity gate's checks on one column: a world's draws against a book's values."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from cldd_core.stats.arrays import Floats
from cldd_core.studies.report import FidelityCheck

SHARE_TOLERANCE = 0.05
QUANTILES = {"p1": (0.01, 0.5), "median": (0.5, 0.3), "p99": (0.99, 0.3)}
"""Each quantile's level, and its tolerance as a share of its size or the column's spread, the larger."""
STANDARD_ERRORS = 4


def within(
    column: str | None, statistic: str, book: float, world: float | None, tolerance: float, **more: str
) -> FidelityCheck:
    difference = None if world is None else world - book
    return FidelityCheck.model_validate(
        {
            "column": column,
            "statistic": statistic,
            "book": book,
            "world": world,
            "difference": difference,
            "tolerance": tolerance,
            "passed": difference is not None and round(abs(difference) - tolerance, 12) <= 0,
            **more,
        }
    )


def compare(name: str, book: pd.Series[float], world: pd.Series[float]) -> Iterator[FidelityCheck]:
    yield within(name, "missing-share", book.isna().mean(), world.isna().mean(), SHARE_TOLERANCE)
    book, world = book.dropna(), world.dropna()
    if book.empty:
        return
    is_text = isinstance(book.dtype, pd.CategoricalDtype)
    # The quantiles of a flag say almost nothing about how often it is set.
    if is_text or book.nunique() <= 2:
        yield _worst_share(name, book, world)
    else:
        yield from _quantiles(name, _finite(book), _finite(world))


def _finite(column: pd.Series[float]) -> Floats:
    return np.clip(column.to_numpy(float), -1e150, 1e150)  # keeps the variance finite


def _worst_share(name: str, book: pd.Series[float], world: pd.Series[float]) -> FidelityCheck:
    real, drawn = (column.astype(object).value_counts(normalize=True) for column in (book, world))
    level = drawn.sub(real, fill_value=0).abs().idxmax()
    share = None if world.empty else drawn.get(level, 0.0)
    label = f"{level:g}" if isinstance(level, float) else str(level)
    return within(name, "category-share", real.get(level, 0.0), share, SHARE_TOLERANCE, level=label)


def _quantiles(name: str, book: Floats, world: Floats) -> Iterator[FidelityCheck]:
    for statistic, (level, share) in QUANTILES.items():
        real = float(np.quantile(book, level))
        tolerance = share * max(abs(real), float(book.std()))
        if not len(world):
            yield within(name, statistic, real, None, tolerance)
            continue
        check = within(name, statistic, real, float(np.quantile(world, level)), tolerance)
        # Where the book's values jump at this very level, a faithful draw falls on either side by chance.
        blur = STANDARD_ERRORS * np.sqrt(level * (1 - level) / len(world))
        low, high = np.quantile(book, np.clip([level - blur, level + blur], 0, 1), method="inverted_cdf")
        yield check.model_copy(update={"passed": check.passed or bool(low <= check.world <= high)})
