"""Who the swap-ins are, by their columns, PDs and amounts."""

import numpy as np
import pandas as pd

from cldd_core.fairness.groups import segments
from cldd_core.forecasts.spec import Trait
from cldd_core.stats.arrays import Flags, Floats
from cldd_core.stats.metrics import auc

TRAITS, MOST_ROWS = 8, 5000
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


def profile(pds: Floats, amount: Floats) -> list[tuple[float, float]]:
    by_pd = np.array_split(np.argsort(pds, kind="stable"), PD_GROUPS)
    groups = (
        part for rows in by_pd for part in np.array_split(rows[np.argsort(amount[rows])], AMOUNT_GROUPS)
    )
    return [(float(pds[rows].mean()), float(amount[rows].mean())) for rows in groups if len(rows)]
