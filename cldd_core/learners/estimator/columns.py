"""What a description shows of how its estimator reads a table."""

import re
from collections.abc import Iterator
from typing import Any

from cldd_core.learners.estimator import allowed
from cldd_core.learners.estimator.description import (
    Node,
    children,
    is_node,
    items_of,
    nodes,
    params_of,
    parts,
    settings,
    short_name,
    tag_of,
    within,
)

_ABOUT_COLUMNS = frozenset(
    """cat_column cat_feature cat_features categorical_column categorical_feature categorical_features
    categorical_variables cegb_penalty_feature_coupled cegb_penalty_feature_lazy fc feature_contri
    feature_contrib feature_penalty feature_types feature_weights first_feature_use_penalties fp
    ignored_features interaction_constraints interaction_cst max_bin_by_feature mc monotone_constraint
    monotone_constraints monotonic_cst per_object_feature_penalties variable_names""".split()  # noqa: SIM905
)
_KEYWORDS = ("from_dtype", "pairwise", "no_interactions")
_TYPE_FAMILIES = {
    "text": r"object_?|O|str|string",
    "category": r"category",
    "number": r"number",
    "whole": r"(?i:u?int(eger|\d*))",
    "fraction": r"(?i:float(ing|\d*))",
}


def is_bare(root: Node) -> bool:
    """Whether it has no step of its own for text or blanks."""
    return all(each["class"] in allowed.BUILT_IN - allowed.PREPARERS for each in nodes(root))


def readers(node: Node) -> Iterator[Node]:
    """The estimators that see the table's own columns, in the table's own order."""
    yield node
    if node["class"] == allowed.COLUMN_TRANSFORMER:
        return
    if node["class"] == allowed.PIPELINE:
        for step in (part[1] for part in parts(node) if is_node(part[1])):
            yield from (inner := list(readers(step)))
            if any(each["class"] == allowed.COLUMN_TRANSFORMER for each in inner):
                return
    else:
        for child in children(node):
            yield from readers(child)


def named(root: Node) -> list[str]:
    """The columns that it asks the table for by name."""
    first = _first_steps(root)
    return list(dict.fromkeys(each for node in first for each in _mentioned(node) if isinstance(each, str)))


def by_position(root: Node) -> list[str]:
    """The estimators whose settings mean something else if the table's columns are in another order."""
    found = [node for node in readers(root) if any(not isinstance(each, str) for each in _mentioned(node))]
    if any(_keeps_table_order(node) for node in readers(root)):
        later = (node for node in nodes(root) if node not in found)
        found += [node for node in later if any(not isinstance(each, str) for each in _mentioned(node))]
    return [short_name(node) for node in found]


def _first_steps(node: Node) -> Iterator[Node]:
    """Those that see the table's own names, which a transformer may change."""
    yield node
    if node["class"] == allowed.PIPELINE:
        for step in [part[1] for part in parts(node) if is_node(part[1])][:1]:
            yield from _first_steps(step)
    elif node["class"] not in (allowed.COLUMN_TRANSFORMER, allowed.SCORECARD):
        for child in children(node):
            yield from _first_steps(child)
    elif is_node(binning := params_of(node).get("binning_process")):
        yield binning


def _keeps_table_order(node: Node) -> bool:
    chosen = [part[2] for part in parts(node) if len(part) > 2]
    by_rule = any(is_node(each) or tag_of(each) == "$slice" for each in chosen)
    return bool(chosen) and (by_rule or params_of(node).get("remainder", "drop") != "drop")


def _mentioned(node: Node) -> Iterator[object]:
    """A name for each column that its settings name, and something else for each that they number."""
    for part in parts(node):
        if len(part) > 2 and not is_node(part[2]):
            yield from (None if tag_of(each) else each for each in items_of(part[2]))
    for name, value in settings(node):
        if name == "categories" and value != "auto":
            yield None
        elif name in _ABOUT_COLUMNS and value not in (None, *_KEYWORDS):
            yield from _columns_in(name, value)


def _columns_in(parameter: str, value: Any) -> list[object]:
    if isinstance(value, str) or parameter == "feature_types":
        return [None]  # such as "(1,0,-1)"
    if isinstance(value, dict) and not tag_of(value):
        return list(value)
    return [each for each in within(value) if not isinstance(each, list | dict)]


def selected_types(selector: Node) -> dict[str, set[str]]:
    """The families of types that a `make_column_selector` includes and excludes."""

    def family(given: Any) -> str:
        name = str(given["$type"]).rpartition(".")[2] if tag_of(given) == "$type" else str(given)
        return next((key for key, names in _TYPE_FAMILIES.items() if re.fullmatch(names, name)), "other")

    given = {key: params_of(selector).get(key) for key in ("dtype_include", "dtype_exclude")}
    return {key: set(map(family, items_of(value))) for key, value in given.items() if value is not None}


def book_types(families: set[str]) -> list[str]:
    """A book holds all text as categories and all numbers as floats, so a selector must ask for those."""
    text, numbers = families & {"text", "category"}, families & {"number", "whole", "fraction"}
    return ["category"] * bool(text) + ["number"] * bool(numbers)


def splits_a_book_type(root: Node) -> bool:
    """Whether its selectors tell apart types that a book does not."""
    selectors = (node for node in nodes(root) if node["class"] == allowed.SELECTOR)
    asked = [families for node in selectors for families in selected_types(node).values()]
    numbers = {frozenset(each & {"whole", "fraction"}) for each in asked if "number" not in each}
    texts = {frozenset(each & {"text", "category"}) for each in asked}
    one_kind = any(len(each) == 1 for each in numbers) or {"other"} in asked
    return one_kind or {frozenset({"text"}), frozenset({"category"})} <= texts
