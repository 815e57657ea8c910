"""Each applicant's chance of being funded, from one fixed small model. It needs no outcome."""

import numpy as np

from cldd_core.learners.design import Design
from cldd_core.learners.fitting import fit_model
from cldd_core.learners.screening import narrowed
from cldd_core.learners.sklearn_gbm import SklearnGbm, SklearnGbmParams
from cldd_core.learners.training import Training
from cldd_core.stats.arrays import Flags, Floats
from cldd_core.stats.sampling import stratified_folds
from cldd_core.stats.streams import Streams

# Trees, because real credit policies are cutoffs and segments, which a linear model would blur.
MODEL = SklearnGbm(params=SklearnGbmParams(max_iter=20, learning_rate=0.25, min_samples_leaf=30))
FOLDS = 2
FLOOR = 0.05


def cross_fitted_propensity(
    applicants: Design, funded: Flags, streams: Streams, weight: Floats | None = None
) -> Floats:
    """No row is scored by a model that saw it, since in sample even a coin flip looks like selection."""
    fold = stratified_folds(funded, FOLDS, streams.rng("propensity-folds"))
    propensity = np.empty(len(funded))
    for number in range(FOLDS):
        train, held_out = np.flatnonzero(fold != number), np.flatnonzero(fold == number)
        training = Training(applicants.rows(), funded, weight).take(train)
        model = fit_model(narrowed(MODEL, training), "none", training, streams)
        propensity[held_out] = model(applicants.rows(held_out))
    return propensity


def inverse_weights(propensity: Floats) -> Floats:
    return 1 / np.clip(propensity, FLOOR, 1 - FLOOR)
