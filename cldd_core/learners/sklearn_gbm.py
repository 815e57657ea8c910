"""scikit-learn's histogram gradient boosting."""

import numpy as np

from cldd_core.learners.base import Model, Training
from cldd_core.specs.recipe import SklearnGbm


def fit(spec: SklearnGbm, training: Training, seed: int) -> Model:
    from sklearn.ensemble import HistGradientBoostingClassifier

    columns = training.rows.binned
    # The library cannot bin a column that is blank in every row.
    columns = np.where(np.isnan(columns).all(axis=0), 0, columns)
    params = spec.params.model_dump() | {"monotonic_cst": training.rows.design.signs(spec.monotone)}
    trees = HistGradientBoostingClassifier(**params, early_stopping=False, random_state=seed)
    trees.fit(columns, training.bad, sample_weight=training.weight)
    return lambda rows: trees.predict_proba(rows.binned)[:, 1]
