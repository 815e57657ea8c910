"""A sweep with an estimator, beside the same fits and predictions made straight from its library."""

import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any
from unittest.mock import patch

import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.base import clone
from xgboost import XGBClassifier

from benchmarks.own_model import teams
from benchmarks.truth import books
from cldd_core.books.book import Book
from cldd_core.books.build import build_book
from cldd_core.books.spec import BookSpec
from cldd_core.client import recipe_from
from cldd_core.frontier.sweep import run_sweep
from cldd_core.learners.design import Rows
from cldd_core.learners.estimator.learner import Estimator
from cldd_core.learners.training import Model, Training

ROUNDS = 3
ESTIMATORS = {
    "Logistic pipeline": teams.line(),
    "`LGBMClassifier()`": LGBMClassifier(n_jobs=1, verbose=-1),
    "`XGBClassifier()`": XGBClassifier(n_jobs=1, enable_categorical=True),
    "Calibrated trees, 3 folds": teams.calibrated_trees(),
    "Forest of 100, in a pipeline": teams.forest().set_params(randomforestclassifier__n_estimators=100),
}

Fit = tuple[pd.DataFrame, Any, list[pd.DataFrame]]


def _seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def _recorded(sweep: Callable[[], object]) -> tuple[list[Fit], float]:
    """The rows of each fit and of its predictions, and the time that the learner spent on them."""
    fits, spent, fit = [], [], Estimator.fit

    def timed(work: Callable[[], Any]) -> Any:
        started, result = time.process_time(), work()
        spent.append(time.process_time() - started)
        return result

    def watched(learner: Estimator, training: Training, seed: int) -> Model:
        model, scored = timed(lambda: fit(learner, training, seed)), []
        fits.append((training.rows.table, training.bad.astype(int), scored))

        def predict(rows: Rows) -> Any:
            predicted = timed(lambda: model(rows))
            scored.append(rows.table)
            return predicted

        return predict

    with patch.object(Estimator, "fit", watched):
        sweep()
    return fits, sum(spent)


def _directly(estimator: Any, fits: list[Fit]) -> None:
    for table, bad, scored in fits:
        model = clone(estimator).fit(table, bad)
        for rows in scored:
            model.predict_proba(rows)


def _ratios(estimator: Any, book: Book) -> tuple[float, float, float]:
    spec = {"recipe": recipe_from(estimator), "worlds": [{"kind": "book", "book_id": "b"}], "replicates": 2}
    sweep = partial(run_sweep, spec | {"severities": [0, 0.4, 0.8], "stop_at_failure": False}, {"b": book})
    found = []
    for _ in range(ROUNDS):
        started, (fits, in_learner) = time.process_time(), _recorded(sweep)
        whole, direct = time.process_time() - started, _seconds(partial(_directly, estimator, fits))
        found.append((direct / len(fits), in_learner / direct, whole / direct))
    each, learner, whole = map(statistics.median, zip(*found, strict=True))
    return each, learner, whole


def table() -> Iterator[str]:
    book = build_book(books.load("hmeq"), BookSpec(outcome="bad", bad=["true"]))[0]
    yield (
        "| Estimator | A fit, run directly | The same fits in a sweep | The whole sweep |\n|---|---|---|---|"
    )
    for name, estimator in ESTIMATORS.items():
        each, learner, whole = _ratios(estimator, book)
        yield f"| {name} | {1000 * each:.0f} ms | {learner:.2f}x | {whole:.2f}x |"
