"""Fitting a described estimator, as its own library would."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import sklearn
from sklearn.model_selection import train_test_split
from sklearn.pipeline import Pipeline

from cldd_core.errors import BadInput
from cldd_core.learners.design import Rows
from cldd_core.learners.estimator import problems, reading, stopping, weights, work
from cldd_core.learners.estimator.building import build
from cldd_core.learners.estimator.described import Described
from cldd_core.learners.training import Model, Training, Unfittable
from cldd_core.stats.arrays import Floats

FEW_LOANS = 30
"""With fewer bad or good loans than this, a library's refusal is put down to the rows and not the recipe."""


def fit(learner: Described, training: Training, seed: int) -> Model:
    problems.refuse(problems.as_written(learner))  # a worker goes by its own list of classes
    chosen = learner.columns and learner.columns_among(training.rows.design.spans)
    rows, (good_label, bad_label) = training.rows.only(chosen), learner.labels
    labels = np.where(training.bad, bad_label, good_label)
    limit = work.limit(learner.fit_seconds(len(labels), len(rows.design.spans)))
    fewest = int(min(training.bad.sum(), (~training.bad).sum()))

    with _guarded("be fitted", limit, seed, short_of_loans=fewest < FEW_LOANS):
        read, estimator = reading.reader(learner.estimator, rows), build(learner.estimator)
        if training.weight is not None:
            unweighable = weights.unweighable(estimator, made_up_labels=False)
            problems.refuse(f"{part} cannot take the rows' sample weights." for part in unweighable)
        if learner.validation_share:
            _fit_until_it_stops(learner, estimator, read(rows), labels, training.weight, seed)
        else:
            weights.fit(estimator, read(rows), labels, training.weight, **learner.fit_params)
    bad_column = int(bad_label > good_label)  # type: ignore[operator]  # classes are in rising order

    def predict(new: Rows) -> Floats:
        with _guarded("score some applicants", limit, seed):
            return np.asarray(estimator.predict_proba(read(new.only(chosen)))[:, bad_column], float)

    return predict


def _fit_until_it_stops(
    learner: Described, estimator: Any, table: Any, labels: Any, weight: Floats | None, seed: int
) -> None:
    """Earlier steps are fitted without the rows that it stops on."""
    kept, aside = train_test_split(
        np.arange(len(labels)), test_size=learner.validation_share, stratify=labels, random_state=seed
    )
    table, validation = (table.take(rows, axis=0) for rows in (kept, aside))
    while isinstance(estimator, Pipeline):
        if len(estimator) > 1:
            table = estimator[:-1].fit_transform(table, labels[kept])
            validation = estimator[:-1].transform(validation)
        estimator = estimator[-1]
    weight, weight_aside = (None, None) if weight is None else (weight[kept], weight[aside])
    library = stopping.last_step(learner.estimator)["class"]
    arguments = stopping.validation_arguments(library, validation, labels[aside], weight_aside)
    estimator.fit(table, labels[kept], sample_weight=weight, **arguments)


@contextmanager
def _guarded(doing: str, limit: float, seed: int, short_of_loans: bool = False) -> Iterator[None]:
    """Run a library's code on a seed and within a time, and word its failure for the user."""

    def failure(why: str, remedy: str) -> BadInput:
        detail = f"The estimator could not {doing}: {why}"
        return BadInput(detail, field="recipe.learner", remedy=remedy, code="estimator-failed")

    # Whatever has no `random_state` of its own draws from NumPy's global generator.
    before = np.random.get_state()  # noqa: NPY002
    np.random.seed(seed)  # noqa: NPY002
    usual = sklearn.config_context(transform_output="default", enable_metadata_routing=False)
    try:
        with work.cpu_limit(limit), warnings.catch_warnings(action="ignore"), usual:
            yield
    except work.OutOfTime:
        why = f"it took over {limit:,.0f} s of CPU time ({work.SETTING})."
        raise failure(why, "Use fewer iterations, folds or applicants.") from None
    except MemoryError:
        raise failure("it ran out of memory.", "Use fewer columns, levels or applicants.") from None
    except BadInput:
        raise
    except Exception as error:
        failed = failure(
            f"{type(error).__name__}: {' '.join(str(error).split()).rstrip('.'):.500}.",
            "Correct the estimator.",
        )
        raise (Unfittable(failed.detail) if short_of_loans else failed) from error
    finally:
        np.random.set_state(before)  # noqa: NPY002
