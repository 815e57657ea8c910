"""Sorting applicants into a few groups by one column."""

from itertools import pairwise

import numpy as np
import pandas as pd

MOST_SEGMENTS = 12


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
