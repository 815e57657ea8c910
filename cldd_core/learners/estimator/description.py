"""The JSON form of an estimator. Reading it needs no library.

An estimator is `{"class": NAME, "params": {...}}`. A value that JSON lacks is a mapping of one key, which
starts with `$`, such as `{"$tuple": [0, 1]}`.
"""

import re
from collections.abc import Iterator
from typing import Any, TypeGuard

from cldd_core.spec import PRINTABLE

Node = dict[str, Any]

MAX_NESTING = 10
MAX_DEPTH = 6 * MAX_NESTING
"""Of the JSON, in which an estimator's step lies a few levels below it."""
MAX_ESTIMATORS, MAX_VALUES = 200, 50_000
TOO_DEEP = f"Estimators may be nested at most {MAX_NESTING} deep"

NAMED_PARTS = ("steps", "transformers", "transformer_list", "estimators")
"""Parameters that list a name and an estimator for each part."""
GRIDS = ("param_grid", "param_distributions")


def is_node(value: object) -> TypeGuard[Node]:
    return isinstance(value, dict) and "class" in value


def tag_of(value: object) -> str | None:
    key = next(iter(value)) if isinstance(value, dict) and len(value) == 1 else ""
    return key if key.startswith("$") else None


def params_of(node: Node) -> dict[str, Any]:
    params: dict[str, Any] = node.get("params", {})
    return params


def short_name(node: Node) -> str:
    return str(node["class"]).rpartition(".")[2]


def items_of(value: Any) -> list[Any]:
    """The items of a list, tuple, set or array. Any other value is its own only item."""
    if tag_of(value) in ("$tuple", "$set", "$array"):
        (value,) = value.values()
    return value if isinstance(value, list) else [value]


def within(value: Any) -> Iterator[Any]:
    """A value and all that it holds, as far as the next estimator."""
    yield value
    if isinstance(value, dict | list) and not is_node(value):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from within(inner)


def children(node: Node) -> list[Node]:
    return [inner for value in params_of(node).values() for inner in within(value) if is_node(inner)]


def nodes(node: Node) -> list[Node]:
    return [node, *(each for child in children(node) for each in nodes(child))]


def parts(node: Node) -> list[list[Any]]:
    """Each part's name and estimator and, in a `ColumnTransformer`, its columns."""
    listed = (items_of(params_of(node)[name]) for name in NAMED_PARTS if name in params_of(node))
    return [part for each in listed for part in map(items_of, each) if len(part) > 1]


def settings(node: Node) -> Iterator[tuple[str, Any]]:
    """Each parameter and its value, with those that a search would set on its estimator."""
    for name, value in params_of(node).items():
        if name not in GRIDS:
            yield name, value
            continue
        for grid in items_of(value):
            for path, choices in grid.items() if isinstance(grid, dict) else [(name, grid)]:
                yield from ((path.rpartition("__")[2], choice) for choice in items_of(choices))


def outline(node: Node) -> str:
    inner = ", ".join(map(outline, children(node)))
    return f"{short_name(node)}({inner})" if inner else short_name(node)


def well_formed(root: Node) -> Node:
    """Raises `ValueError`. It does not recurse, since the depth is not yet known to be safe."""
    if not is_node(root):
        raise ValueError("An estimator needs a `class`")
    pending: list[tuple[Any, int, int]] = [(root, 0, 0)]
    values = estimators = 0
    while pending:
        value, depth, nesting = pending.pop()
        if is_node(value):
            estimators, nesting = estimators + 1, nesting + 1
            shaped = isinstance(value["class"], str) and isinstance(params_of(value), dict)
            if not shaped or value.keys() - {"class", "params", "output"}:
                raise ValueError("An estimator has a `class`, a mapping of `params` and perhaps an `output`")
        if nesting > MAX_NESTING or depth > MAX_DEPTH:
            raise ValueError(TOO_DEEP)
        if isinstance(value, dict):
            inner = [*value, *value.values()]
        else:
            inner = value if isinstance(value, list) else []
            _require_plain(value)
        if (values := values + len(inner)) > MAX_VALUES or estimators > MAX_ESTIMATORS:
            raise ValueError(f"The limits are {MAX_ESTIMATORS} estimators and {MAX_VALUES:,} values")
        if isinstance(value, dict) and not all(isinstance(key, str) for key in value):
            raise ValueError('Keys are text. Write others as {"$pairs": [[KEY, VALUE], ...]}')
        pending += [(each, depth + 1, nesting) for each in inner]
    return root


def _require_plain(value: object) -> None:
    if not isinstance(value, list | str | int | float | None):
        raise ValueError(f"A {type(value).__name__} is not data")
    if isinstance(value, float) and value - value != 0:
        raise ValueError(f'Write {value} as {{"$float": "{value}"}}')
    if isinstance(value, str) and not re.fullmatch(PRINTABLE, value):
        raise ValueError("Text may not hold control characters")
