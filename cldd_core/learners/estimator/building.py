"""From a description to an estimator. Nothing is imported that is not allowed."""

import inspect
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np

from cldd_core.learners.estimator import allowed, columns
from cldd_core.learners.estimator.description import NAMED_PARTS, Node, is_node, params_of, tag_of

_QUIET_AND_ALONE: dict[str, dict[str, object]] = {
    allowed.LIGHTGBM: {"n_jobs": 1, "verbose": -1},
    allowed.XGBOOST: {"n_jobs": 1, "verbosity": 0},
    "xgboost.XGBRFClassifier": {"n_jobs": 1, "verbosity": 0},
    allowed.CATBOOST: {"thread_count": 1, "logging_level": "Silent", "allow_writing_files": False},
}


def build(node: Node) -> Any:
    name = node["class"]
    if not allowed.is_allowed(name):
        raise ValueError(f"{name} is not an allowed class")
    params = {key: decode(value) for key, value in params_of(node).items() if key not in allowed.INCIDENTAL}
    for key in params.keys() & NAMED_PARTS:
        params[key] = [tuple(part) for part in params[key]]
    if name == allowed.SELECTOR:
        params |= {key: columns.book_types(value) for key, value in columns.selected_types(node).items()}
    if name == allowed.LIGHTGBM and not params.get("force_col_wise"):
        params["force_row_wise"] = True  # or it times both layouts at the start of every fit
    estimator = imported(name)(**params | _QUIET_AND_ALONE.get(name, {}))
    return estimator.set_output(transform=node["output"]) if "output" in node else estimator


def decode(value: Any) -> Any:
    if is_node(value):
        return build(value)
    if isinstance(value, list):
        return [decode(item) for item in value]
    if not isinstance(value, dict):
        return value
    if (tag := tag_of(value)) is None:
        return {key: decode(item) for key, item in value.items()}
    inner = decode(value[tag])
    match tag:
        case "$float":
            return float(inner)
        case "$tuple":
            return tuple(inner)
        case "$set":
            return set(inner)
        case "$array":
            return np.array(inner, dtype=object if any(isinstance(item, str) for item in inner) else None)
        case "$slice":
            return slice(*inner)
        case "$pairs":
            return dict(inner)
        case "$type" if inner in allowed.TYPES:
            return imported(inner)
        case "$function" if inner in allowed.FUNCTIONS:
            return imported(inner)
    raise ValueError(f"{value!r:.80} is not a value that a description may hold")


@cache
def imported(name: str) -> Any:
    module, _, attribute = name.rpartition(".")
    return getattr(import_module(module), attribute)


def takes(method: Any, parameter: str) -> bool:
    return parameter in inspect.signature(method).parameters


def members(estimator: Any) -> list[Any]:
    """An estimator, and every estimator inside it."""
    inner = estimator.get_params(deep=True).values()
    return [estimator, *(each for each in inner if hasattr(each, "fit") and not isinstance(each, type))]
