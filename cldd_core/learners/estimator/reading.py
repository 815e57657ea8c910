"""The form in which an estimator gets its rows: the table itself, wherever it can read that."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd
from sklearn.utils import get_tags

from cldd_core.learners.design import Rows
from cldd_core.learners.estimator import allowed, columns
from cldd_core.learners.estimator.building import build
from cldd_core.learners.estimator.description import Node, children, nodes, params_of

BLANK_LEVEL = "nan"
_UNNAMEABLE = r'[][{}<:,"]'
"""XGBoost or LightGBM refuses these in a column's name, on which no model depends."""


@dataclass(frozen=True)
class Abilities:
    text: bool
    blanks: bool

    @classmethod
    def of(cls, root: Node, table: pd.DataFrame) -> Abilities:
        """A bare estimator's are those of its weakest part. Any other's own steps answer for it."""
        if not columns.is_bare(root):
            return cls(text=True, blanks=True)
        leaves = [
            node for node in nodes(root) if not children(node) and node["class"] not in allowed.SPLITTERS
        ]
        return cls(all(_reads_text(node, table) for node in leaves), all(map(_reads_blanks, leaves)))

    def lacking_for(self, table: pd.DataFrame) -> str | None:
        """What the table has that the estimator cannot read."""
        lacks = {
            "text": not self.text and bool(_text_columns(table)),
            "blanks": not self.blanks and bool(table.isna().any(axis=None)),
        }
        return " or ".join(name for name, lacking in lacks.items() if lacking) or None


def reader(root: Node, training: Rows) -> Callable[[Rows], Any]:
    # Decided on the whole cohort, so that every lever and fold fits the same kind of model.
    cohort = training.design.origin.table
    abilities = Abilities.of(root, cohort)
    if abilities.lacking_for(cohort):
        return lambda rows: rows.binned if abilities.blanks else rows.scaled
    if not abilities.blanks:  # the cohort has none, but later applicants may
        means = cohort.mean(numeric_only=True)
        return lambda rows: table.fillna(means) if (table := rows.table).isna().any(axis=None) else table
    if gives_blanks_a_level(root):
        return lambda rows: _with_blank_level(rows.table)
    if columns.is_bare(root) and not columns.named(root) and cohort.columns.str.contains(_UNNAMEABLE).any():
        return lambda rows: rows.table.set_axis([f"x{place}" for place in range(cohort.shape[1])], axis=1)
    return lambda rows: rows.table


def gives_blanks_a_level(root: Node) -> bool:
    """CatBoost refuses a blank category, so its users spell one out."""
    return columns.is_bare(root) and any(node["class"] == allowed.CATBOOST for node in nodes(root))


def _with_blank_level(table: pd.DataFrame) -> pd.DataFrame:
    filled = {name: table[name].astype("str").fillna(BLANK_LEVEL) for name in _text_columns(table)}
    return table.assign(**filled).astype(dict.fromkeys(filled, "category"))


def _text_columns(table: pd.DataFrame) -> list[str]:
    return [str(name) for name, kind in table.dtypes.items() if isinstance(kind, pd.CategoricalDtype)]


def _reads_text(node: Node, table: pd.DataFrame) -> bool:
    name, params = node["class"], params_of(node)
    if name == "sklearn.ensemble.HistGradientBoostingClassifier":
        levels = max((len(table[each].cat.categories) for each in _text_columns(table)), default=0)
        return bool(params.get("categorical_features", True)) and levels <= params.get("max_bins", 255)
    if name.startswith("xgboost."):
        return bool(build(node).enable_categorical) and params.get("booster") != "gblinear"
    return name == allowed.LIGHTGBM or (name == allowed.CATBOOST and bool(params.get("cat_features")))


def _reads_blanks(node: Node) -> bool:
    return node["class"] in allowed.BOOSTERS or bool(get_tags(build(node)).input_tags.allow_nan)
