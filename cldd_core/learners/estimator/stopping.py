"""Early stopping in XGBoost, LightGBM and CatBoost, which need rows to stop on."""

from typing import Any

from cldd_core.learners.estimator import allowed
from cldd_core.learners.estimator.description import Node, is_node, params_of, parts

PARAMETERS = (
    "early_stopping",
    "early_stopping_round",
    "early_stopping_rounds",
    "n_iter_no_change",
    "od_pval",
    "od_type",
    "od_wait",
    "use_best_model",
)
TREE_COUNTS = ("n_estimators", "iterations", "num_iterations", "num_boost_round", "num_trees", "num_round")


def last_step(node: Node) -> Node:
    steps = [part[1] for part in parts(node)] if node["class"] == allowed.PIPELINE else []
    return last_step(steps[-1]) if steps and is_node(steps[-1]) else node


def needs_validation(node: Node) -> bool:
    params = params_of(node)
    own_rows = params.get("eval_fraction")  # CatBoost can set them aside itself
    return node["class"] in allowed.BOOSTERS and not own_rows and any(map(params.get, PARAMETERS))


def validation_arguments(library: str, table: Any, labels: Any, weight: Any) -> dict[str, Any]:
    weights = None if weight is None else [weight]
    if library == allowed.LIGHTGBM:
        return {"eval_X": table, "eval_y": labels, "eval_sample_weight": weights}
    if library == allowed.CATBOOST:
        from catboost import Pool

        text = [name for name, kind in getattr(table, "dtypes", {}).items() if kind == "category"]
        return {"eval_set": Pool(table, labels, weight=weight, cat_features=text)}
    return {"eval_set": [(table, labels)], "sample_weight_eval_set": weights, "verbose": False}
