"""An `estimator` learner's fields, read off a team's object and off what it learnt if it is fitted."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from cldd_core.learners.estimator import allowed, problems, stopping, versions
from cldd_core.learners.estimator.describing import describe
from cldd_core.learners.estimator.description import Node, nodes, well_formed


def learner_of(
    estimator: Any,
    columns: Sequence[str] | None = None,
    validation_share: float | None = None,
    bad_class: object = None,
) -> dict[str, Any]:
    if isinstance(estimator, type) or not hasattr(estimator, "get_params"):
        given = (
            f"the class {estimator.__name__}"
            if isinstance(estimator, type)
            else f"a {type(estimator).__name__}"
        )
        problems.refuse([f"It is {given}, where an object with scikit-learn's interface is needed."])
    try:
        described = well_formed(describe(estimator))
    except ValueError as error:
        problems.refuse([f"{error}."])
    last, last_node = _last_step(estimator), stopping.last_step(described)
    if not validation_share:
        _fix_trees(last, last_node)
    if (
        last_node["class"] == allowed.CATBOOST
        and last.is_fitted()
        and (text := last.get_cat_feature_indices())
    ):
        last_node["params"].setdefault("cat_features", text)  # they may have been given to `fit`
    fit_params = {name: getattr(estimator, f"_{name}", None) for name in ("metric_missing", "metric_special")}
    return {
        "kind": "estimator",
        "estimator": described,
        "columns": names_of(estimator) if columns is None else list(columns),
        "labels": labels_of(estimator, bad_class),
        "validation_share": validation_share,
        "fit_params": {name: value for name, value in fit_params.items() if value},
        "written_with": libraries_in(node["class"] for node in nodes(described)),
    }


def libraries_in(classes: Iterable[str]) -> dict[str, str]:
    named = (name for name in classes if not name.startswith(("collections.", "numpy.", "pandas.", "scipy.")))
    return versions.installed(versions.libraries_of(named))


def names_of(estimator: Any) -> list[str] | None:
    """The columns that it was fitted on, if they had names."""
    while hasattr(estimator, "steps") or hasattr(estimator, "best_estimator_"):
        estimator = estimator.steps[0][1] if hasattr(estimator, "steps") else estimator.best_estimator_
    if hasattr(binning := getattr(estimator, "binning_process_", estimator), "_binned_variables"):
        return list(getattr(binning, "_variable_names", None) or []) or None
    found = getattr(estimator, "feature_names_in_", getattr(estimator, "feature_names_", None))
    names = [] if found is None else [str(name) for name in found]
    # LightGBM and CatBoost make names up for an array.
    return None if all(name in (str(place), f"Column_{place}") for place, name in enumerate(names)) else names


def width_of(estimator: Any) -> int | None:
    return getattr(estimator, "n_features_in_", None)


def classes_of(estimator: Any) -> list[Any]:
    """Empty until it is fitted."""
    holder = estimator.estimator_ if hasattr(estimator, "binning_process_") else estimator
    found = getattr(holder, "classes_", None)
    classes = [] if found is None else np.asarray(found).tolist()
    return [int(each) if isinstance(each, float) and each.is_integer() else each for each in classes]


def labels_of(estimator: Any, bad_class: object) -> tuple[Any, Any]:
    """For a good loan, and for a bad one."""
    classes = classes_of(estimator) or [0, 1]
    if classes == [0, 1]:
        classes = [0, 1]  # and not False and True
    if len(classes) != 2:
        problems.refuse([f"It was fitted on {len(classes)} classes, and a loan is good or bad."])
    if bad_class is None and classes == [0, 1]:
        return 0, 1
    if bad_class not in classes:
        problems.refuse([f"Its classes are {classes}. Say which is a bad loan, with `bad_class`."])
    place = classes.index(bad_class)
    return classes[1 - place], classes[place]


def _last_step(estimator: Any) -> Any:
    return _last_step(estimator.steps[-1][1]) if getattr(estimator, "steps", None) else estimator


def _fix_trees(booster: Any, node: Node) -> None:
    """A booster that stopped on rows of its team's keeps the number of trees at which it stopped."""
    if node["class"] == allowed.LIGHTGBM and getattr(booster, "best_iteration_", 0) > 0:
        fixed = {"n_estimators": booster.best_iteration_}
    elif node["class"] == allowed.XGBOOST and hasattr(booster, "best_iteration"):
        fixed = {"n_estimators": booster.best_iteration + 1}
    elif (
        node["class"] == allowed.CATBOOST and booster.is_fitted() and booster.get_best_iteration() is not None
    ):
        # Left to itself, it picks a learning rate from the number of trees.
        fixed = {"iterations": booster.tree_count_, "learning_rate": booster.learning_rate_}
    else:
        return
    replaced = {*stopping.PARAMETERS, *stopping.TREE_COUNTS, "callbacks", "eval_fraction"}
    replaced |= {"eta"} if "learning_rate" in fixed else set()
    node["params"] = {name: value for name, value in node["params"].items() if name not in replaced} | fixed
