"""Every reason why a description could not be trained as the model that it describes."""

import warnings
from collections.abc import Iterable, Iterator
from importlib.util import find_spec
from typing import Any

from cldd_core.errors import BadInput
from cldd_core.learners.estimator import allowed, columns, stopping, versions
from cldd_core.learners.estimator.described import Described
from cldd_core.learners.estimator.description import (
    GRIDS,
    Node,
    nodes,
    params_of,
    settings,
    short_name,
    tag_of,
    within,
)

MOST_LISTED = 20


def refuse(problems: Iterable[str], field: str = "recipe.learner") -> None:
    if found := list(dict.fromkeys(problems)):
        listed = [f"({number}) {text}" for number, text in enumerate(found[:MOST_LISTED], 1)]
        more = [f"And {len(found) - MOST_LISTED} more."] * (len(found) > MOST_LISTED)
        raise BadInput(
            " ".join(["The estimator cannot be reproduced.", *(listed if found[1:] else found), *more]),
            field=field,
            remedy="Correct it, or have its predictions judged as a `scores` checkpoint.",
            code="unsupported-estimator",
        )


def as_written(learner: Described) -> Iterator[str]:
    """What can be told from the description alone."""
    root = learner.estimator
    lightgbm = any(node["class"] == allowed.LIGHTGBM for node in nodes(root))
    for node in nodes(root):
        yield from _class_problems(node)
        searches = bool(params_of(node).keys() & GRIDS)
        for name, value in settings(node):
            for_lightgbm = node["class"] == allowed.LIGHTGBM or (lightgbm and searches)
            where = f"{short_name(node)}'s `{name:.80}`"
            yield from (f"{where} {text}" for text in _setting_problems(name, value, for_lightgbm))
            if searches and name in allowed.INCIDENTAL and name not in params_of(node):
                yield f"{where} is the service's to set. Leave it out of the search."
    yield from _stopping_problems(learner)
    if learner.fit_params and root["class"] != allowed.SCORECARD:
        yield "`fit_params` are for OptBinning's Scorecard."
    if columns.splits_a_book_type(root):
        yield (
            "make_column_selector tells apart types that a book does not, which has only numbers and text. "
            "List the columns by name."
        )
    if not learner.columns and (numbering := columns.by_position(root)):
        yield (
            f"{' and '.join(numbering)} has settings that go by the columns' positions. "
            "Give their order, with `recipe_from(estimator, columns=[...])`."
        )


def when_built(learner: Described) -> Iterator[str]:
    """What its libraries say of it. Each part that can be built is, so that every bad value is found."""
    from cldd_core.learners.estimator.building import build

    found: list[str] = []
    for node in reversed(nodes(learner.estimator)):
        if not all(map(is_at_hand, nodes(node))):
            continue
        try:
            with warnings.catch_warnings(action="ignore"):
                built = build(node)
                found += _invalid_values(built)
        except Exception as error:  # a constructor may raise anything
            if not found and not any(as_written(learner)):
                found.append(f"{short_name(node)} cannot be built: {error!s:.300}.")
            continue
        if node is learner.estimator and not (hasattr(built, "fit") and hasattr(built, "predict_proba")):
            found.append(
                f"{short_name(stopping.last_step(node))} gives no probabilities. "
                "Use a classifier that does, or wrap it in CalibratedClassifierCV."
            )
    yield from found
    if found and (differing := versions.differences(learner.written_with)):
        yield f"The cause may be {', and '.join(differing)}."


def is_at_hand(node: Node) -> bool:
    """Whether it can be built here. An in-house class may be installed on the workers alone."""
    return allowed.is_allowed(node["class"]) and bool(find_spec(node["class"].partition(".")[0]))


def _invalid_values(built: Any) -> Iterator[str]:
    from sklearn.utils._param_validation import InvalidParameterError, validate_parameter_constraints

    # One at a time, since the library stops at the first.
    if constraints := getattr(built, "_parameter_constraints", None):
        for name, value in built.get_params(deep=False).items():
            try:
                validate_parameter_constraints(constraints, {name: value}, type(built).__name__)
            except InvalidParameterError as error:
                yield f"{error!s:.400}"


def _class_problems(node: Node) -> Iterator[str]:
    name, params = node["class"], params_of(node)
    if name == allowed.FROZEN or params.get("prefit") is True or params.get("cv") == "prefit":
        yield (
            f"{short_name(node)} holds a model that is fitted already, which a recipe cannot train. "
            "Pass this one as `checkpoint`, beside a recipe that trains it from the start."
        )
    elif not allowed.is_allowed(name):
        yield (
            f"{name:.200} is not an allowed class. An operator can add an installed one to {allowed.SETTING}."
        )
    elif name in allowed.BUILT_IN and not is_at_hand(node):
        yield f"{name.partition('.')[0]} is not installed on the service."


def _setting_problems(name: str, value: Any, for_lightgbm: bool) -> Iterator[str]:
    if allowed.names_a_place(name, for_lightgbm) and value not in (None, False, ""):
        yield "names a file or a host. Leave it out."
    for inner in within(value):
        match tag_of(inner):
            case "$function" if str(called := inner["$function"]) not in allowed.FUNCTIONS:
                what = "a lambda" if "<lambda>" in str(called) else f"the function {called!s:.200}"
                yield f"is {what}, and a recipe holds no code."
            case "$type" if str(inner["$type"]) not in allowed.TYPES:
                yield f"is the type {inner['$type']!s:.200}, which is not allowed."
            case "$object":
                yield f"is {inner['$object']!s:.200}."
    # LightGBM joins its parameters into one line of NAME=VALUE, in which a value could set another.
    texts = [text for inner in within(value) for text in (inner if isinstance(inner, dict) else [inner])]
    if for_lightgbm and (not name.isidentifier() or any("=" in t for t in texts if isinstance(t, str))):
        yield "holds a second parameter."


def _stopping_problems(learner: Described) -> Iterator[str]:
    last = stopping.last_step(learner.estimator)
    for node in filter(stopping.needs_validation, nodes(learner.estimator)):
        if node is not last:
            yield f"{short_name(node)} cannot stop early inside another estimator. Fix its number of trees."
        elif not learner.validation_share:
            yield (
                f"{short_name(node)} stops early, and needs rows to stop on. "
                "Set some aside, with `recipe_from(estimator, validation_share=0.2)`."
            )
    if learner.validation_share and not stopping.needs_validation(last):
        yield "`validation_share` is for XGBoost, LightGBM or CatBoost with `early_stopping_rounds`."
