"""Fitting a calibrated model. Each learner imports its library when it first fits."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from cldd_core.learners import lightgbm, logistic, random_forest, scorecard, sklearn_gbm, xgboost
from cldd_core.learners.base import Model, Training, Unfittable
from cldd_core.learners.calibration import CALIBRATORS
from cldd_core.specs.recipe import Calibration, LearnerSpec
from cldd_core.stats.sampling import stratified_share
from cldd_core.stats.streams import Streams

LEARNERS: dict[str, Callable[[Any, Training, int], Model]] = {
    "sklearn-gbm": sklearn_gbm.fit,
    "logistic": logistic.fit,
    "xgboost": xgboost.fit,
    "lightgbm": lightgbm.fit,
    "random-forest": random_forest.fit,
    "scorecard": scorecard.fit,
}

CALIBRATION_SHARE = 0.3


def fit_model(learner: LearnerSpec, calibration: Calibration, training: Training, streams: Streams) -> Model:
    model = _calibrated(
        learner, calibration, replace(training, rows=training.rows.only(learner.features)), streams
    )
    return lambda rows: model(rows.only(learner.features))


def _calibrated(
    learner: LearnerSpec, calibration: Calibration, training: Training, streams: Streams
) -> Model:
    bad, good = int(training.bad.sum()), int((~training.bad).sum())
    if min(bad, good) < 2:
        raise Unfittable(f"The training rows hold {bad} bad and {good} good loans; a fit needs 2 of each.")
    fit, seed = LEARNERS[learner.kind], streams.library_seed("learner")
    if calibration == "none":
        return fit(learner, training, seed)

    set_aside = stratified_share(training.bad, CALIBRATION_SHARE, streams.rng("calibration-split"))
    raw = fit(learner, training.take(np.flatnonzero(~set_aside)), seed)
    sample = training.take(np.flatnonzero(set_aside))
    calibrate = CALIBRATORS[calibration](raw(sample.rows), sample.bad, sample.weight)
    return lambda rows: calibrate(raw(rows))
