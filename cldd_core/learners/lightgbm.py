"""LightGBM's boosted trees."""

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from cldd_core.learners.base import Learner, TreeSizes
from cldd_core.learners.params import Depth, Directions, Leaf, Leaves, Penalty, Portion, Trees
from cldd_core.spec import Spec

if TYPE_CHECKING:
    from cldd_core.learners.training import Model, Training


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


class LightgbmParams(Spec):
    n_estimators: Trees = 200
    max_depth: Depth | Literal[-1] = 3
    learning_rate: Portion = 0.06
    reg_lambda: Penalty = 1.0
    reg_alpha: Penalty = 0.0
    num_leaves: Leaves = 31
    min_child_samples: Leaf = 20
    min_split_gain: Penalty = 0.0
    scale_pos_weight: float = Field(1.0, ge=0.001, le=1000)
    subsample: float = Field(1.0, ge=0.05, le=1)
    colsample_bytree: Portion = 1.0
    monotone_constraints: Directions = Field(default_factory=dict)


class Lightgbm(Learner):
    """LightGBM's boosted trees."""

    kind: Literal["lightgbm"] = "lightgbm"
    params: LightgbmParams = Field(default_factory=LightgbmParams)

    def trees(self, rows: int) -> TreeSizes:
        leaves = min(self.params.num_leaves, rows // self.params.min_child_samples)
        return TreeSizes(self.params.n_estimators, max(self.params.max_depth, 0), leaves)

    def fit(self, training: Training, seed: int) -> Model:
        import lightgbm
        import numpy as np

        params = (
            self.params.model_dump(exclude={"n_estimators", "monotone_constraints"}) | FIXED | {"seed": seed}
        )
        # It sets memory aside for every leaf allowed, including those that no tree could grow.
        deepest = 2**self.params.max_depth if self.params.max_depth > 0 else self.params.num_leaves
        params["num_leaves"] = min(self.params.num_leaves, deepest)
        if signs := training.rows.design.signs(self.monotone):
            params["monotone_constraints"] = signs
        data = lightgbm.Dataset(training.rows.binned, training.bad, weight=training.weight, params=params)
        # Unless it is kept, the booster is written out as text and read back.
        trees = lightgbm.train(params, data, self.params.n_estimators, keep_training_booster=True)
        return lambda rows: np.asarray(trees.predict(rows.binned, num_threads=1), dtype=float)
