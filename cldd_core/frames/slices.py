"""The rows of each value of a slice's column."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from cldd_core.books import conditions
from cldd_core.frames.frame import Frame
from cldd_core.frames.manifest import SliceCriterion
from cldd_core.stats.arrays import Index

BLANK = "(blank)"


def slices_of(frame: Frame, criterion: SliceCriterion) -> Iterator[tuple[str, Index]]:
    values = conditions.column(frame.slices, criterion.column)
    assert isinstance(values, pd.Categorical)
    if criterion.values is None:
        names = [*values.categories, BLANK]
        group = np.where(values.codes < 0, len(values.categories), values.codes)
    else:
        names, group = criterion.values, conditions.position_among(values, criterion.values)
    order = np.argsort(group, kind="stable")
    edges = np.searchsorted(group[order], np.arange(len(names) + 1))
    for place, name in enumerate(names):
        if criterion.values or edges[place] < edges[place + 1]:
            yield name, order[edges[place] : edges[place + 1]]
