"""Checking a described estimator against its levers and a table, before anything is fitted or charged."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from cldd_core.learners.estimator import columns, problems, versions
from cldd_core.learners.estimator.described import Described
from cldd_core.learners.estimator.description import nodes, outline

if TYPE_CHECKING:
    import pandas as pd


def trainable(learner: Described, weighed_by: Mapping[str, bool]) -> Iterator[str]:
    """`weighed_by` names each source of weights, and tells whether it also makes labels up."""
    yield from (found := [*problems.as_written(learner), *problems.when_built(learner)])
    if weighed_by and not found and all(map(problems.is_at_hand, nodes(learner.estimator))):
        from cldd_core.learners.estimator.building import build
        from cldd_core.learners.estimator.weights import unweighable

        for source, made_up_labels in weighed_by.items():
            for part in unweighable(build(learner.estimator), made_up_labels):
                yield f"{part} cannot take the sample weights that {source} needs."


def readable(learner: Described, table: pd.DataFrame, owner: str) -> Iterator[str]:
    root = learner.estimator
    positional = columns.by_position(root)
    chosen = (learner.spelled_as(table.columns) if positional else learner.columns_among(table.columns)) or ()
    given = [name for name in chosen if name in table.columns] or list(table.columns)
    if missing := [name for name in dict.fromkeys([*chosen, *columns.named(root)]) if name not in given]:
        shown, has = ", ".join(map(repr, missing[:20])), ", ".join(given[:40])
        yield f"It reads {shown}, and {owner} gives it only: {has}. A book's summary says what was set aside."
    elif (positional or columns.named(root)) and (lacking := _unread(learner, table)):
        yield (
            f"It cannot read the {lacking} in {owner}, and its settings for single columns would not fit "
            "prepared ones. Put it in a Pipeline that prepares them."
        )


def notes(learner: Described, table: pd.DataFrame, owner: str) -> Iterator[str]:
    """Each way in which what was trained is not the estimator as its team runs it."""
    from cldd_core.learners.estimator.reading import gives_blanks_a_level

    name = outline(learner.estimator)
    if learner.columns and not learner.columns_among(table.columns):
        yield f"{name} was given all the columns of {owner}, which lacks those that it lists."
    if lacking := _unread(learner, table):
        yield f"{name} cannot read the {lacking} in {owner}, so the service prepared the columns for it."
    elif gives_blanks_a_level(learner.estimator) and table.select_dtypes("category").isna().any(axis=None):
        yield f"CatBoost cannot read blank text, so a blank in {owner} was given to it as a level."
    if differing := versions.differences(learner.written_with):
        yield f"The estimator's libraries differ: {', and '.join(differing)}."


def _unread(learner: Described, table: pd.DataFrame) -> str | None:
    from cldd_core.learners.estimator.reading import Abilities

    table = table[list(learner.columns_among(table.columns) or table.columns)]
    return Abilities.of(learner.estimator, table).lacking_for(table)
