"""What fits will cost, known before any is made, so that a job that could not finish is refused.

The rates were measured on one core with 4,000 to 100,000 rows and 20 to 400 columns, and rounded up.
"""

import math
from dataclasses import dataclass

from cldd_core.errors import BadInput
from cldd_core.specs.recipe import LearnerSpec, Lightgbm, RandomForest, SklearnGbm, Xgboost

MAX_SECONDS = 600
"""A third of what a worker allows one unit, which leaves room for a slower or busier machine."""
MAX_CELLS = 200_000_000
MAX_LEAVES = 10_000_000
UNLIMITED_DEPTH = 32


@dataclass(frozen=True)
class _Trees:
    count: int
    depth: int
    leaves: int


def fit_seconds(learner: LearnerSpec, rows: int, width: int) -> float:
    """To fit on a matrix of this shape and score it."""
    reading = 0.005 + rows * width * 2e-7
    trees = _trees(learner, rows)
    if trees is None:
        return 3 * reading + width * 1e-3
    if isinstance(learner, RandomForest):
        share = learner.params.max_features
        tried = math.sqrt(width) if isinstance(share, str) else max((share or 1) * width, 1)
        return reading + trees.count * (2e-3 + rows * trees.depth * tried * 5e-8)
    per_leaf = 4e-5 + width * (2e-6 if rows <= 4000 else 8e-6)
    return reading + trees.count * (rows * trees.depth * (2e-8 + width * 1e-9) + trees.leaves * per_leaf)


def require_feasible(learner: LearnerSpec, rows: int, width: int, fits: int, besides: float = 0.0) -> None:
    """Refuse a unit of work that makes so many fits, and takes `besides` more seconds."""
    seconds, trees = fits * fit_seconds(learner, rows, width) + besides, _trees(learner, rows)
    if rows * width > MAX_CELLS:
        excess = f"come to {rows * width:,} cells, and the limit is {MAX_CELLS:,}"
    elif seconds > MAX_SECONDS:
        excess = f"would take about {seconds:,.0f} s to fit {fits} times, and the limit is {MAX_SECONDS}"
    elif trees and trees.count * trees.leaves > MAX_LEAVES:
        excess = (
            f"could grow {trees.count * trees.leaves:,} leaves in one model, and the limit is {MAX_LEAVES:,}"
        )
    else:
        return
    raise BadInput(
        f"{rows:,} rows of {width:,} encoded columns {excess}.",
        field="recipe.learner",
        remedy="Use fewer applicants, columns, severities or levers, or fewer or smaller trees.",
        code="too-much-work",
    )


def _trees(learner: LearnerSpec, rows: int) -> _Trees | None:
    match learner:
        case SklearnGbm(params=gbm):
            count, depth = gbm.max_iter, gbm.max_depth
            leaves = min(gbm.max_leaf_nodes or rows, rows // gbm.min_samples_leaf)
        case Lightgbm(params=light):
            count, depth = light.n_estimators, max(light.max_depth, 0)
            leaves = min(light.num_leaves, rows // light.min_child_samples)
        case Xgboost(params=xgb):
            count, depth, leaves = xgb.n_estimators, xgb.max_depth, rows // 4
        case RandomForest(params=forest):
            count, depth = forest.n_estimators, forest.max_depth
            leaves = rows // (2 * forest.min_samples_leaf)
        case _:
            return None
    depth = depth or UNLIMITED_DEPTH
    leaves = max(min(leaves, 2**depth), 2)
    # A lopsided tree's mean path is about twice a balanced one's.
    return _Trees(count, min(depth, math.ceil(2 * math.log2(leaves))), leaves)
