"""Logistic regression on a plain matrix."""

import warnings
from collections.abc import Callable

import numpy as np
from scipy.special import expit

from cldd_core.learners.design import Matrix
from cldd_core.stats.arrays import Flags, Floats


def regress(
    columns: Matrix, outcome: Flags, weight: Floats | None, C: float, class_weight: str | None = None
) -> Callable[[Matrix], Floats]:
    slopes, intercept = coefficients(columns, outcome, weight, C, class_weight)
    return lambda new: probability(new, slopes, intercept)


def coefficients(
    columns: Matrix, outcome: Flags, weight: Floats | None, C: float, class_weight: str | None = None
) -> tuple[Floats, float]:
    """`C` is the inverse of the penalty, as recipes give it."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    # A fit that stops short of the optimum is graded as it stands, like any other.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model = LogisticRegression(alpha=1 / C, class_weight=class_weight, solver="lbfgs", max_iter=500)
        model.fit(columns, outcome, sample_weight=weight)
    return model.coef_[0], float(model.intercept_[0])


def probability(columns: Matrix, slopes: Floats, intercept: float) -> Floats:
    return np.asarray(expit(np.asarray(columns @ slopes + intercept, dtype=float)))
