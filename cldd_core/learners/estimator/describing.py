"""From an estimator to its description. What is not data is marked, so that all of it is refused at once."""

import inspect
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import sklearn

from cldd_core.learners.estimator import allowed
from cldd_core.learners.estimator.description import MAX_DEPTH, NAMED_PARTS, TOO_DEEP, Node

# scikit-learn's stand-ins for a parameter that is on its way out, or whose default is about to change.
_PLACEHOLDERS = ("deprecated", "warn")


def name_of(thing: Any) -> str:
    return allowed.public_name(getattr(thing, "__module__", None) or "", thing.__qualname__)


def describe(estimator: Any, depth: int = 0) -> Node:
    """Every setting is written out, so that another version's defaults cannot change the model."""
    defaults = {name: each.default for name, each in inspect.signature(type(estimator)).parameters.items()}
    params = {}
    for name, value in _settings(estimator).items():
        unset = value is None or (isinstance(value, str) and value in _PLACEHOLDERS)
        if name in allowed.INCIDENTAL or (unset and value == defaults.get(name, ...)):
            continue
        if name in NAMED_PARTS and isinstance(value, list | tuple):
            value = [list(part) if isinstance(part, tuple) else part for part in value]
        params[name] = encode(value, depth + 2)
    node = {"class": name_of(type(estimator)), "params": params}
    chosen = getattr(estimator, "_sklearn_output_config", {}).get("transform")
    output = chosen or sklearn.get_config()["transform_output"]
    return node | {"output": output} if output != "default" and hasattr(estimator, "set_output") else node


def _settings(estimator: Any) -> dict[str, Any]:
    if hasattr(estimator, "get_params"):
        # OptBinning keeps its further keywords out of `get_params`.
        return {**estimator.get_params(deep=False), **vars(estimator).get("prebinning_kwargs", {})}
    held = vars(estimator) | vars(estimator).get("cvargs", {})  # a splitter, or a selector of columns
    return {name: held[name] for name in inspect.signature(type(estimator)).parameters}


def encode(value: Any, depth: int = 0) -> Any:
    if depth > MAX_DEPTH:
        raise ValueError(TOO_DEEP)

    def each(items: Any) -> list[Any]:
        return [encode(item, depth + 1) for item in items]

    match value:
        case np.generic():
            return encode(value.item(), depth + 1)
        case float() if not math.isfinite(value):
            return {"$float": str(value)}
        case None | str() | int() | float():
            return value
        case list() | range() | pd.Index():
            return each(value)
        case tuple():
            return {"$tuple": each(value)}
        case set() | frozenset():
            return {"$set": each(sorted(value, key=repr))}
        case np.ndarray() | pd.Series() | pd.api.extensions.ExtensionArray():
            return {"$array": encode(value.tolist(), depth + 1)}
        case slice():
            return {"$slice": each([value.start, value.stop, value.step])}
        case Mapping() if all(isinstance(key, str) and key != "class" and key[:1] != "$" for key in value):
            return dict(zip(value, each(value.values()), strict=True))
        case Mapping():
            return {"$pairs": each(map(list, value.items()))}
        case np.dtype():
            return {"$type": name_of(value.type)}
        case type():
            return {"$type": name_of(value)}
        case np.random.RandomState() | np.random.Generator():
            return {"$object": "a random generator, where a seed is needed"}
    if hasattr(value, "get_params") or name_of(type(value)) in allowed.BUILT_IN:
        return describe(value, depth)
    if callable(value) and hasattr(value, "__qualname__"):
        return {"$function": name_of(value)}
    return {"$object": f"a {type(value).__name__}"}
