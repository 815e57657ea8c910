"""Adding up a points scorecard."""

import numpy as np
import pandas as pd

from cldd_core.books import conditions
from cldd_core.books.features import Values
from cldd_core.policies.checkpoint import Characteristic, ScorecardCheckpoint
from cldd_core.stats.arrays import Floats


def total_points(card: ScorecardCheckpoint, features: pd.DataFrame) -> Floats:
    """NaN for a row with a value that the card does not cover."""
    total = np.full(len(features), card.base)
    for characteristic in card.characteristics:
        total += _points(characteristic, conditions.column(features, characteristic.column))
    return np.asarray(total.round(9))  # so that 0.1 + 0.2 points tie with a cutoff of 0.3


def _points(rule: Characteristic, values: Values) -> Floats:
    other = np.nan if rule.other is None else rule.other
    points = np.full(len(values), other)
    if rule.bands:
        edges = [np.inf if band.below is None else band.below for band in rule.bands]
        band_of = np.searchsorted(edges, conditions.numeric(values, rule.column), side="right")
        points = np.array([*(band.points for band in rule.bands), other])[band_of]
    listed = conditions.position_among(values, list(rule.values))
    points = np.where(listed < 0, points, np.array([*rule.values.values(), 0.0])[listed])
    return np.where(conditions.blanks(values), np.nan if rule.missing is None else rule.missing, points)
