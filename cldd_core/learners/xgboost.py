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
    # On a few thousand rows, the bookkeeping in xgboost.train costs a quarter as much as the trees.
    trees = xgboost.Booster(params, [data])
    for number in range(spec.params.n_estimators):
        trees.update(data, number)
    return lambda rows: np.asarray(trees.inplace_predict(rows.binned), dtype=float)
