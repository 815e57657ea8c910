"""scikit-learn's histogram gradient boosting."""

import warnings
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from cldd_core.learners.base import Learner, TreeSizes
from cldd_core.learners.params import ClassWeight, Depth, Directions, Leaf, Leaves, Penalty, Portion, Trees
from cldd_core.spec import Spec

if TYPE_CHECKING:
    from cldd_core.learners.design import Rows
    from cldd_core.learners.training import Model, Training
    from cldd_core.stats.arrays import Floats


ROWS_AT_ONCE = 50_000  # the library copies whatever it scores into doubles
SAMPLED_ABOVE = 200_000


class SklearnGbmParams(Spec):
    max_iter: Trees = 200
    max_depth: Depth | None = 3
    learning_rate: Portion = 0.06
    l2_regularization: Penalty = 1.0
    min_samples_leaf: Leaf = 20
    max_leaf_nodes: Leaves | None = 31
    max_features: Portion = 1.0
    class_weight: ClassWeight = None
    monotonic_cst: Directions = Field(default_factory=dict)


class SklearnGbm(Learner):
    """scikit-learn's `HistGradientBoostingClassifier`."""

    kind: Literal["sklearn-gbm"] = "sklearn-gbm"
    params: SklearnGbmParams = Field(default_factory=SklearnGbmParams)

    def trees(self, rows: int) -> TreeSizes:
        leaves = min(self.params.max_leaf_nodes or rows, rows // self.params.min_samples_leaf)
        return TreeSizes(self.params.max_iter, self.params.max_depth, leaves)

    def fit(self, training: Training, seed: int) -> Model:
        import numpy as np
        from sklearn.ensemble import HistGradientBoostingClassifier

        # The library samples many rows to bin them, and would first copy any that are stored by column.
        columns = training.rows.binned.astype(float, order="C" if len(training.bad) > SAMPLED_ABOVE else "F")
        # The library cannot bin a column that is blank in every row.
        columns[:, np.isnan(columns).all(axis=0)] = 0
        params = self.params.model_dump() | {"monotonic_cst": training.rows.design.signs(self.monotone)}
        # Every histogram has room for `max_bins`, and clearing the unused room takes time.
        bins = max(int(np.nanmax(columns)) + 1, 2)
        trees = HistGradientBoostingClassifier(
            **params, max_bins=bins, early_stopping=False, random_state=seed
        )
        with warnings.catch_warnings():
            warnings.resetwarnings()  # it installs every filter again for each column that it bins
            warnings.simplefilter("default")
            trees.fit(columns, training.bad, sample_weight=training.weight)

        def predict(rows: Rows) -> Floats:
            parts = np.array_split(binned := rows.binned, len(binned) // ROWS_AT_ONCE + 1)
            return np.concatenate([trees.predict_proba(part)[:, 1] for part in parts])

        return predict
