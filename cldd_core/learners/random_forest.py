"""scikit-learn's random forest."""

import math
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from cldd_core.learners.base import Learner, TreeSizes
from cldd_core.learners.params import ClassWeight, Depth, Directions, Leaf, Portion, Trees
from cldd_core.spec import Spec

if TYPE_CHECKING:
    from cldd_core.learners.design import Matrix, Rows
    from cldd_core.learners.training import Model, Training


class RandomForestParams(Spec):
    n_estimators: Trees = 100
    max_depth: Depth | None = 10
    min_samples_leaf: Leaf = 10
    max_features: Literal["sqrt", "log2"] | Portion | None = "sqrt"
    class_weight: ClassWeight = None
    monotonic_cst: Directions = Field(default_factory=dict)


class RandomForest(Learner):
    """scikit-learn's `RandomForestClassifier`."""

    kind: Literal["random-forest"] = "random-forest"
    params: RandomForestParams = Field(default_factory=RandomForestParams)

    def trees(self, rows: int) -> TreeSizes:
        return TreeSizes(
            self.params.n_estimators, self.params.max_depth, rows // (2 * self.params.min_samples_leaf)
        )

    def tree_seconds(self, trees: TreeSizes, rows: int, width: int) -> float:
        share = self.params.max_features
        tried = math.sqrt(width) if isinstance(share, str) else max((share or 1) * width, 1)
        return 2e-3 + rows * trees.depth * tried * 5e-8

    def fit(self, training: Training, seed: int) -> Model:
        import numpy as np
        from sklearn.ensemble import RandomForestClassifier

        has_blanks = np.isnan(training.rows.binned).any(axis=0)

        def filled(rows: Rows) -> Matrix:
            """A blank becomes the lowest value and an indicator, so a constraint does not decide its risk."""
            binned = rows.binned
            return np.hstack([np.nan_to_num(binned, nan=-1), np.isnan(binned[:, has_blanks])])

        signs = training.rows.design.signs(self.monotone)
        params = self.params.model_dump() | {"monotonic_cst": signs and signs + [0] * int(has_blanks.sum())}
        forest = RandomForestClassifier(**params, random_state=seed)
        forest.fit(filled(training.rows), training.bad, sample_weight=training.weight)
        return lambda rows: forest.predict_proba(filled(rows))[:, 1]
