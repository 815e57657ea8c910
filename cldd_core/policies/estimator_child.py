"""The limited process in which a fitted estimator scores `table.pickle`, which the service wrote."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cldd_core.books.cells import BLANKS
from cldd_core.books.labels import label_key
from cldd_core.books.spelling import fold, listed
from cldd_core.learners.estimator.reading_off import classes_of
from cldd_core.policies import estimator_file
from cldd_core.policies.limited import Refusal, serve
from cldd_core.stats.arrays import Flags, Floats

BATCH_ROWS = 50_000


def score(job: dict[str, Any]) -> Any:
    warnings.simplefilter("ignore")
    model = estimator_file.load(Path("model.skops").read_bytes())
    table, wanted = pd.read_pickle("table.pickle")
    return predict(model, table, wanted, job["bad_class"])


def predict(model: Any, table: pd.DataFrame, wanted: Flags, bad_class: str) -> Floats:
    table = _in_its_own_spelling(table, list(estimator_file.reachable(model)))
    classes = [label_key(str(each)) for each in classes_of(model)]
    if len(classes) != 2 or label_key(bad_class) not in classes:
        raise Refusal(f"Its classes are {listed(classes)}. It needs two, with the bad one as `bad_class`.")
    column, scores = classes.index(label_key(bad_class)), np.full(len(table), np.nan)
    # A row that the decision rule bars may be one that the model cannot score.
    for rows, needed in ((np.flatnonzero(wanted), True), (np.flatnonzero(~wanted), False)):
        try:
            for start in range(0, len(rows), BATCH_ROWS):
                batch = rows[start : start + BATCH_ROWS]
                scores[batch] = model.predict_proba(_tidied(table.iloc[batch]))[:, column]
        except Exception:
            if needed:
                raise
    return scores


def _tidied(table: pd.DataFrame) -> pd.DataFrame:
    """XGBoost refuses a category that it has not met, even on no row."""
    used = {str(name): table[name].cat.remove_unused_categories() for name in table.select_dtypes("category")}
    return table.assign(**used).reset_index(drop=True)


def _in_its_own_spelling(table: pd.DataFrame, parts: list[Any]) -> pd.DataFrame:
    """A book tidies text, and an encoder would take the tidied `north` for an unknown region."""
    known = [levels for part in parts for levels in _levels(part)]
    fills = {part.fill_value for part in parts if isinstance(getattr(part, "fill_value", None), str)}
    text = {name: table[name].cat.categories for name in table.select_dtypes("category")}
    keys = {label_key(level) for levels in text.values() for level in levels}
    for levels in known:
        words = [level for level in levels if isinstance(level, str) and level not in fills]
        if words and keys.isdisjoint(map(label_key, words)):
            raise Refusal(
                f"It knows the categories {listed(words, 5)}, and no column holds any of them as text. "
                "If they were read as numbers, list their column under `categorical` in the book "
                "and the frame."
            )
    return table.assign(**{str(name): _respelled(table[name], known, fills) for name in text})


def _respelled(column: pd.Series[Any], known: list[list[Any]], fills: set[str]) -> pd.Series[Any]:
    ours = column.cat.categories.tolist()
    keys = [label_key(level) for level in ours]

    def likeness(levels: list[Any]) -> tuple[int, int]:
        return len({label_key(str(level)) for level in levels}.intersection(keys)), len(
            set(levels).intersection(ours)
        )

    theirs = max(known, key=likeness, default=[])
    if not likeness(theirs)[0]:
        return column
    by_key = {label_key(str(level)): level for level in theirs}
    spelled = [
        level if level in theirs else by_key.get(key, level) for level, key in zip(ours, keys, strict=True)
    ]
    blanks = [
        level for level in theirs if fold(str(level or "")) in BLANKS and level not in fills and level != 0
    ]
    if len(blanks) > 1 and column.isna().any():
        raise Refusal(f"In {column.name!r} it tells apart {listed(blanks)}, which a book reads as one blank.")
    blank = blanks[0] if blanks else np.nan
    values = pd.Series(np.array([*spelled, blank], object)[column.cat.codes], column.index, dtype=object)
    if blank is None:
        return values
    typed = values.infer_objects()
    return typed if typed.dtype == bool else typed.astype("category")


def _levels(part: Any) -> Iterator[list[Any]]:
    """The categories of each column that this part of a model encodes."""
    library, held = type(part).__module__.partition(".")[0], vars(part)
    if library == "sklearn":
        yield from (levels.tolist() for levels in held.get("categories_", []))
    elif library == "lightgbm":
        yield from held.get("pandas_categorical") or []
    elif library == "xgboost" and hasattr(part, "get_categories") and "c" in (part.feature_types or []):
        columns = part.get_categories(export_to_arrow=True).to_arrow()
        yield from (levels.to_pylist() for _, levels in columns if levels is not None)
    elif library == "optbinning" and held.get("dtype") == "categorical" and "_cat_others" in held:
        yield [*held["_categories"], *held["_cat_others"]]


if __name__ == "__main__":
    serve(score)
