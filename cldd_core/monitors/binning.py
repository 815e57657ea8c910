"""The bins in which a monitor counts scores, inputs and segments. Once fixed they never move."""

from typing import Any

import numpy as np
import pandas as pd

from cldd_core.books.book import Book
from cldd_core.books.labels import label_key
from cldd_core.books.spelling import listed, name_key, quoted
from cldd_core.errors import BadInput
from cldd_core.monitors.portfolio import Bins, Portfolio
from cldd_core.monitors.spec import Monitor
from cldd_core.stats.arrays import Index

RANGES = 10
MOST_LEVELS = 20
MOST_SEGMENT_LEVELS = 60
OTHER, BLANK = "(other)", "(blank)"


def bins_for(values: pd.Series[Any]) -> Bins:
    """Deciles of numbers, or the commonest categories."""
    if values.dtype == "category":
        return with_levels(Bins(), values, MOST_LEVELS)
    filled = np.sort(values.dropna().to_numpy())
    edges = np.unique(filled)
    if len(edges) > RANGES:
        deciles = filled[np.arange(1, RANGES) * len(filled) // RANGES]
        # Where the highest value fills a decile, it gets a range to itself.
        edges = np.unique([*deciles, *edges[-2:-1]] if deciles[-1] == edges[-1] else deciles)
    return Bins(edges=edges.tolist())


def with_levels(bins: Bins, values: pd.Series[Any], most: int) -> Bins:
    """Add the commonest new categories, while there is room."""
    levels = {label_key(level): level for level in bins.levels}
    counts = values.value_counts()
    for level in counts[counts > 0].index[: 2 * most]:
        levels.setdefault(label_key(str(level)), str(level))
    return Bins(levels=list(levels.values())[:most])


def size(bins: Bins) -> int:
    return (len(bins.levels) if bins.edges is None else len(bins.edges) + 1) + 2


def place(bins: Bins, values: pd.Series[Any]) -> Index:
    """Each value's bin. One file may read a column as numbers and the next as categories."""
    other, blank = size(bins) - 2, size(bins) - 1
    if bins.edges is not None and values.dtype != "category":
        numbers = values.to_numpy()
        return np.where(np.isnan(numbers), blank, np.searchsorted(bins.edges, numbers))
    codes, distinct = pd.factorize(values)
    if bins.edges is None:
        known = {label_key(level): position for position, level in enumerate(bins.levels)}
        places = np.array([known.get(label_key(str(value)), other) for value in distinct], np.intp)
    else:
        numbers = pd.to_numeric(pd.Series(list(distinct)), errors="coerce").to_numpy(float)
        places = np.where(np.isnan(numbers), other, np.searchsorted(bins.edges, numbers))
    return np.append(places, blank)[codes]


def labels(bins: Bins) -> list[str]:
    if bins.edges is None:
        return [*bins.levels, OTHER, BLANK]
    edges = [f"{edge:.4g}" for edge in bins.edges]
    ends = zip(["", *(f"over {e}" for e in edges)], [*(f"up to {e}" for e in edges), ""], strict=True)
    return [*(", ".join(filter(None, both)) or "any number" for both in ends), OTHER, BLANK]


def first_portfolio(spec: Monitor, baseline: Book | None) -> Portfolio:
    """With a baseline, the inputs' bins are its own. Like is compared with like: applicants, or loans."""
    if baseline is None:
        return Portfolio()
    book, inputs = baseline.unweighted, {}
    rows = book.features if spec.columns.funded else book.features[book.funded]
    columns = {name_key(name): name for name in rows.columns}
    for name in spec.features:
        if name_key(name) not in columns:
            remedy = f"Name only its features, {listed(list(columns.values()), 50)}, or leave out `baseline`."
            raise BadInput(f"The baseline has no feature {quoted(name)}.", field="features", remedy=remedy)
        bins = bins_for(values := rows[columns[name_key(name)]])
        counts = np.bincount(place(bins, values), minlength=size(bins))
        inputs[name] = bins.model_copy(update={"baseline": counts.tolist()})
    return Portfolio(inputs=inputs, funded_inputs_only=bool(book.funded.all()))
