"""LightGBM's boosted trees."""

import numpy as np

from cldd_core.learners.base import Model, Training
from cldd_core.specs.recipe import Lightgbm

FIXED = {
    "objective": "binary",
    "num_threads": 1,
    "verbosity": -1,
    "deterministic": True,
    "force_row_wise": True,  # or it times both layouts at the start of every fit
    "min_data_in_bin": 1,  # the columns are binned already
    "feature_pre_filter": False,
    "histogram_pool_size": 256,  # megabytes
    "subsample_freq": 1,  # or it ignores subsample
}


def fit(spec: Lightgbm, training: Training, seed: int) -> Model:
    import lightgbm

    params = spec.params.model_dump(exclude={"n_estimators", "monotone_constraints"}) | FIXED | {"seed": seed}
    # It sets memory aside for every leaf allowed, including those that no tree could grow.
    deepest = 2**spec.params.max_depth if spec.params.max_depth > 0 else spec.params.num_leaves
    params["num_leaves"] = min(spec.params.num_leaves, deepest)
    if signs := training.rows.design.signs(spec.monotone):
        params["monotone_constraints"] = signs
    data = lightgbm.Dataset(training.rows.binned, training.bad, weight=training.weight, params=params)
    # Unless it is kept, the booster is written out as text and read back.
    trees = lightgbm.train(params, data, spec.params.n_estimators, keep_training_booster=True)
    return lambda rows: np.asarray(trees.predict(rows.binned, num_threads=1), dtype=float)
