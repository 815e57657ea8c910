"""Finding a feature by the name that a spec gives it, and testing its values."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from cldd_core.books.features import Values
from cldd_core.books.labels import label_key
from cldd_core.books.spec import Allowed
from cldd_core.books.spelling import listed, name_key, quoted
from cldd_core.errors import BadInput
from cldd_core.stats.arrays import Flags, Floats, Index


def column(features: pd.DataFrame, name: str) -> Values:
    matches = [name] if name in features else [c for c in features.columns if name_key(c) == name_key(name)]
    if len(matches) != 1:
        remedy = f"It may read only {listed(list(features.columns), 50)}."
        detail = f"The policy reads {quoted(name)}, which is not a feature here."
        raise BadInput(detail, field="policy_id", remedy=remedy, code="no-column")
    values: Any = features[matches[0]]
    found: Values = values.array if values.dtype == "category" else values.to_numpy()
    return found


def blanks(values: Values) -> Flags:
    return np.asarray(pd.isna(values))


def position_among(values: Values, spelled: list[str]) -> Index:
    """Each row's place among some values from a spec, or -1. Case and spacing do not matter."""
    if isinstance(values, pd.Categorical):
        places = {label_key(text): place for place, text in enumerate(spelled)}
        by_level = [places.get(label_key(level), -1) for level in values.categories]
        return np.asarray(np.take([*by_level, -1], values.codes))
    found = np.full(len(values), -1)
    for place, text in enumerate(spelled):
        with suppress(ValueError):
            found[values == float(label_key(text))] = place
    return found


def numeric(values: Values, name: str) -> Floats:
    if isinstance(values, pd.Categorical):
        detail = f"Column {quoted(name)} holds categories, and is used as a number."
        raise BadInput(detail, field=name, remedy="List its values instead of giving limits or bands.")
    return values


def meets(values: Values, condition: Allowed) -> Flags:
    met = np.ones(len(values), bool)
    if condition.values is not None:
        met = position_among(values, condition.values) >= 0
    if condition.min is not None:
        met &= numeric(values, condition.column) >= condition.min
    if condition.max is not None:
        met &= numeric(values, condition.column) <= condition.max
    return np.where(blanks(values), condition.blank, met)
