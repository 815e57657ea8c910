"""XGBoost's histogram trees."""

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from cldd_core.learners.base import Learner, TreeSizes
from cldd_core.learners.params import Depth, Directions, Penalty, Portion, Trees
from cldd_core.spec import Spec

if TYPE_CHECKING:
    from cldd_core.learners.training import Model, Training


class XgboostParams(Spec):
    n_estimators: Trees = 200
    max_depth: Depth = 3
    learning_rate: Portion = 0.06
    reg_lambda: Penalty = 1.0
    reg_alpha: Penalty = 0.0
    gamma: Penalty = 0.0
    min_child_weight: Penalty = 1.0
    scale_pos_weight: float = Field(1.0, ge=0.001, le=1000)
    subsample: Portion = 1.0
    colsample_bytree: Portion = 1.0
    monotone_constraints: Directions = Field(default_factory=dict)


class Xgboost(Learner):
    """XGBoost's histogram trees."""

    kind: Literal["xgboost"] = "xgboost"
    params: XgboostParams = Field(default_factory=XgboostParams)

    def trees(self, rows: int) -> TreeSizes:
        return TreeSizes(self.params.n_estimators, self.params.max_depth, rows // 4)

    def fit(self, training: Training, seed: int) -> Model:
        import numpy as np
        import xgboost

        params = self.params.model_dump(exclude={"n_estimators", "monotone_constraints"})
        if signs := training.rows.design.signs(self.monotone):
            params["monotone_constraints"] = tuple(signs)
        params |= {"objective": "binary:logistic", "tree_method": "hist", "nthread": 1, "seed": seed}
        data = xgboost.DMatrix(training.rows.binned, training.bad, weight=training.weight, nthread=1)
        # On a few thousand rows, the bookkeeping in xgboost.train costs a quarter as much as the trees.
        trees = xgboost.Booster(params, [data])
        # Each update would compare the columns' names again, and they have none.
        vars(trees)["_assign_dmatrix_features"] = lambda _: None
        for number in range(self.params.n_estimators):
            trees.update(data, number)
        return lambda rows: np.asarray(trees.inplace_predict(rows.binned), dtype=float)
