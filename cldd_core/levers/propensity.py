"""Each applicant's chance of being funded, from one fixed small model. It needs no outcome."""

import numpy as np

from cldd_core.learners.design import Design
from cldd_core.learners.logistic import regress
from cldd_core.stats.arrays import Flags, Floats
from cldd_core.stats.sampling import stratified_folds

FOLDS = 3
FLOOR = 0.05


def cross_fitted_propensity(applicants: Design, funded: Flags, rng: np.random.Generator) -> Floats:
    """No row is scored by a model that saw it, since in sample even a coin flip looks like selection."""
    fold = stratified_folds(funded, FOLDS, rng)
    propensity = np.empty(len(funded))
    for held_out in (fold == number for number in range(FOLDS)):
        predict = regress(applicants.additive[~held_out], funded[~held_out], C=0.03, tol=1e-3)
        propensity[held_out] = predict(applicants.additive[held_out])
    return propensity


def inverse_weights(propensity: Floats) -> Floats:
    return 1 / np.clip(propensity, FLOOR, 1 - FLOOR)
