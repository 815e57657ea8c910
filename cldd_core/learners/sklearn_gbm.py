"""scikit-learn's histogram gradient boosting."""

import numpy as np

from cldd_core.learners.base import Model, Training
from cldd_core.learners.design import Rows
from cldd_core.specs.recipe import SklearnGbm
from cldd_core.stats.arrays import Floats

ROWS_AT_ONCE = 50_000  # the library copies whatever it scores into doubles
SAMPLED_ABOVE = 200_000


def fit(spec: SklearnGbm, training: Training, seed: int) -> Model:
    from sklearn.ensemble import HistGradientBoostingClassifier

    # The library samples many rows to bin them, and would first copy any that are stored by column.
    columns = training.rows.binned.astype(float, order="C" if len(training.bad) > SAMPLED_ABOVE else "F")
    # The library cannot bin a column that is blank in every row.
    columns[:, np.isnan(columns).all(axis=0)] = 0
    params = spec.params.model_dump() | {"monotonic_cst": training.rows.design.signs(spec.monotone)}
    # Every histogram has room for `max_bins`, and clearing the unused room takes time.
    bins = max(int(np.nanmax(columns)) + 1, 2)
    trees = HistGradientBoostingClassifier(**params, max_bins=bins, early_stopping=False, random_state=seed)
    trees.fit(columns, training.bad, sample_weight=training.weight)

    def predict(rows: Rows) -> Floats:
        parts = np.array_split(binned := rows.binned, len(binned) // ROWS_AT_ONCE + 1)
        return np.concatenate([trees.predict_proba(part)[:, 1] for part in parts])

    return predict
