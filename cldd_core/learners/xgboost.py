"""XGBoost's histogram trees."""

import numpy as np

from cldd_core.learners.base import Model, Training
from cldd_core.specs.recipe import Xgboost


def fit(spec: Xgboost, training: Training, seed: int) -> Model:
    import xgboost

    params = spec.params.model_dump(exclude={"n_estimators", "monotone_constraints"})
    if signs := training.rows.design.signs(spec.monotone):
        params["monotone_constraints"] = tuple(signs)
    params |= {"objective": "binary:logistic", "tree_method": "hist", "nthread": 1, "seed": seed}
    data = xgboost.DMatrix(training.rows.binned, training.bad, weight=training.weight, nthread=1)
    trees = xgboost.train(params, data, num_boost_round=spec.params.n_estimators)
    return lambda rows: np.asarray(trees.inplace_predict(rows.binned), dtype=float)
