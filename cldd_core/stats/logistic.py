"""Logistic regression on a few columns, with an offset, a normal prior and standard errors."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from cldd_core.stats.arrays import Flags, Floats, Index


@dataclass(frozen=True)
class Fit:
    coefficients: Floats
    """The intercept first."""
    covariance: Floats

    def log_odds(self, columns: Floats) -> Floats:
        return np.asarray(self.coefficients[0] + columns @ self.coefficients[1:])

    def error(self, place: int) -> float:
        return float(np.sqrt(self.covariance[place, place]))


def fit_logistic(
    columns: Floats,
    outcome: Flags,
    priors: Sequence[tuple[float, float]],
    weight: Floats | None = None,
    offset: Floats | float = 0.0,
    cluster: Index | None = None,
) -> Fit:
    """`priors` are each slope's mean and spread. Errors allow for sampling weights and for clusters."""
    terms = np.column_stack([np.ones(len(outcome)), columns])
    weight = np.ones(len(outcome)) if weight is None else weight
    # The rarer outcome's rows carry the information, so a prior should weigh against their number.
    rarer = outcome if 2 * weight[outcome].sum() < weight.sum() else ~outcome
    weight = weight / (weight[rarer].mean() if rarer.any() else weight.mean())
    centre, spread = np.array([(0, 100), *priors], float).T
    precision, found = np.diag(spread**-2), np.zeros(len(centre))
    found[0] = logit(np.clip(np.average(outcome, weights=weight), 1e-6, 1 - 1e-6)) - np.mean(offset)
    for _ in range(100):
        chance = expit(terms @ found + offset)
        curvature = (terms.T * (weight * chance * (1 - chance))) @ terms + precision
        step = np.linalg.solve(
            curvature, terms.T @ (weight * (outcome - chance)) - precision @ (found - centre)
        )
        found += step / max(1, np.abs(step).max() / 2)
        if np.abs(step).max() < 1e-5:
            break
    misses, inverse = weight * (outcome - chance), np.linalg.inv(curvature)
    noise = (terms.T * misses**2) @ terms
    if cluster is not None:
        noise *= max(1, np.square(np.bincount(cluster, misses)).sum() / max(np.square(misses).sum(), 1e-300))
    return Fit(found, inverse @ (noise + precision) @ inverse)
