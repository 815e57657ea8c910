"""Fitting a learner and its calibration."""

from dataclasses import replace

import numpy as np

from cldd_core.learners.calibration import CALIBRATORS
from cldd_core.learners.spec import Calibration, LearnerSpec
from cldd_core.learners.training import Model, Training, Unfittable
from cldd_core.stats.sampling import stratified_share
from cldd_core.stats.streams import Streams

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
    seed = streams.library_seed("learner")
    if calibration == "none":
        return learner.fit(training, seed)

    set_aside = stratified_share(training.bad, CALIBRATION_SHARE, streams.rng("calibration-split"))
    raw = learner.fit(training.take(np.flatnonzero(~set_aside)), seed)
    sample = training.take(np.flatnonzero(set_aside))
    calibrate = CALIBRATORS[calibration](raw(sample.rows), sample.bad, sample.weight)
    return lambda rows: calibrate(raw(rows))
