"""scikit-learn's random forest."""

import numpy as np

from cldd_core.learners.base import Model, Training
from cldd_core.learners.design import Matrix, Rows
from cldd_core.specs.recipe import RandomForest


def fit(spec: RandomForest, training: Training, seed: int) -> Model:
    from sklearn.ensemble import RandomForestClassifier

    has_blanks = np.isnan(training.rows.binned).any(axis=0)

    def filled(rows: Rows) -> Matrix:
        """A blank becomes the lowest value and an indicator, so a constraint does not decide its risk."""
        binned = rows.binned
        return np.hstack([np.nan_to_num(binned, nan=-1), np.isnan(binned[:, has_blanks])])

    signs = training.rows.design.signs(spec.monotone)
    params = spec.params.model_dump() | {"monotonic_cst": signs and signs + [0] * int(has_blanks.sum())}
    forest = RandomForestClassifier(**params, random_state=seed)
    forest.fit(filled(training.rows), training.bad, sample_weight=training.weight)
    return lambda rows: forest.predict_proba(filled(rows))[:, 1]
