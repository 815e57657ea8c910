"""Narrowing a wide book for the service's own models. A team's recipe always gets every column."""

import numpy as np

from cldd_core.learners.base import Learner
from cldd_core.learners.training import Training

WIDE, KEPT, MOST_ROWS = 150, 40, 20_000


def narrowed[Kind: Learner](learner: Kind, training: Training) -> Kind:
    """Keep the columns whose level, distance from the middle or blanks follow the outcome most closely."""
    spans = {name: span for name, span in training.rows.design.spans.items() if span}
    if sum(map(len, spans.values())) <= WIDE or len(spans) <= KEPT:
        return learner
    sample = training.take(np.arange(0, len(training.bad), len(training.bad) // MOST_ROWS + 1))
    blank, outcome = np.isnan(binned := sample.rows.binned), sample.bad - sample.bad.mean()
    level = np.nan_to_num(binned)
    level = np.where(blank, 0, level - level.sum(axis=0) / np.maximum((~blank).sum(axis=0), 1))
    lean = np.max(
        [np.abs(outcome @ each) / (each.std(axis=0) + 1e-9) for each in (level, level**2, blank)], axis=0
    )
    ranked = sorted(spans, key=lambda name: -lean[spans[name].start : spans[name].stop].max())
    return learner.model_copy(update={"features": tuple(sorted(ranked[:KEPT]))})
