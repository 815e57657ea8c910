"""Maps from a learner's raw probability to a calibrated one."""

from collections.abc import Callable

import numpy as np
from scipy.special import logit

from cldd_core.learners.regression import regress
from cldd_core.stats.arrays import Flags, Floats

Calibrator = Callable[[Floats], Floats]


def isotonic(raw: Floats, bad: Flags, weight: Floats | None) -> Calibrator:
    from sklearn.isotonic import IsotonicRegression

    steps = IsotonicRegression(out_of_bounds="clip").fit(raw, bad.astype(float), sample_weight=weight)
    return lambda new: np.clip(steps.predict(new), 0, 1)


def sigmoid(raw: Floats, bad: Flags, weight: Floats | None) -> Calibrator:
    """Platt scaling of the logit. The slight penalty only keeps a separable sample finite."""
    predict = regress(log_odds(raw)[:, None], bad, weight, C=100.0)
    return lambda new: predict(log_odds(new)[:, None])


def log_odds(probability: Floats, floor: float = 1e-9) -> Floats:
    return np.asarray(logit(np.clip(probability, floor, 1 - floor)))


CALIBRATORS = {"isotonic": isotonic, "sigmoid": sigmoid}
