"""Who the swap-ins are, and the groups by which a forecast is broken down."""

from itertools import pairwise

import numpy as np
import pandas as pd

from cldd_core.forecasts.spec import Trait
from cldd_core.stats.arrays import Flags, Floats
from cldd_core.stats.metrics import auc

TRAITS, MOST_ROWS, MOST_SEGMENTS = 8, 5000, 12
PD_GROUPS, AMOUNT_GROUPS = 5, 20


def traits(features: pd.DataFrame, moved: Flags, kept: Flags) -> list[Trait]:
    if not (moved.any() and kept.any()):
        return []
    groups = [rows[:: len(rows) // MOST_ROWS + 1] for rows in map(np.flatnonzero, (moved, kept))]
    is_moved = np.repeat([True, False], list(map(len, groups)))
    found: list[tuple[float, Trait]] = []

    def add(gap: float, column: object, measure: str, first: float, second: float) -> None:
        found.append((gap, Trait(column=str(column), measure=measure, swap_ins=first, kept=second)))

    for name, values in features.iloc[np.concatenate(groups)].items():
        if values.dtype == "category":
            shares = pd.crosstab(segments(values), is_moved, normalize="columns")
            level = (shares[True] - shares[False]).abs().idxmax()
            first, second = (float(shares[side].to_dict()[level]) for side in (True, False))
            add(abs(first - second), name, f"share that is {level}", first, second)
            continue
        numbers, blank = values.to_numpy().clip(-1e30, 1e30), values.isna().to_numpy()
        first, second = blank[is_moved].mean(), blank[~is_moved].mean()
        add(abs(first - second), name, "share that is blank", first, second)
        if blank.all() or (area := auc(numbers[~blank], is_moved[~blank])) is None:
            continue
        add(abs(2 * area - 1), name, "mean", *(np.nanmean(numbers[side]) for side in (is_moved, ~is_moved)))
    return [trait for gap, trait in sorted(found, key=lambda each: -each[0])[:TRAITS] if gap > 0.03]


def segments(values: pd.Series) -> pd.Categorical:
    """A column's commonest values or, for a measurement, its fifths."""
    if values.dtype != "category" and values.nunique() > MOST_SEGMENTS:
        edges = np.unique(values.quantile(np.linspace(0, 1, 6)))
        names = [f"{low:g} to {high:g}" for low, high in pairwise(edges)]
        values = pd.cut(values, edges.tolist(), labels=names, include_lowest=True, ordered=False)
    elif values.dtype != "category":
        values = values.astype("category").cat.rename_categories(lambda number: f"{number:.15g}")
    common = values.value_counts().index[:MOST_SEGMENTS]
    names = [str(name) if name in common else "(other)" for name in values.cat.categories] + ["(blank)"]
    codes, levels = pd.factorize(np.array(names, object))
    return pd.Categorical.from_codes(codes[values.cat.codes], pd.Index(levels)).remove_unused_categories()


def profile(pds: Floats, amount: Floats) -> list[tuple[float, float]]:
    by_pd = np.array_split(np.argsort(pds, kind="stable"), PD_GROUPS)
    groups = (
        part for rows in by_pd for part in np.array_split(rows[np.argsort(amount[rows])], AMOUNT_GROUPS)
    )
    return [(float(pds[rows].mean()), float(amount[rows].mean())) for rows in groups if len(rows)]
