"""Levers that train on real outcomes alone, and differ in which loans they take and how they weight them."""

import numpy as np

from cldd_core.levers.lender import Declines, Lender, Scorer, ignoring_decision
from cldd_core.levers.propensity import inverse_weights
from cldd_core.levers.spec import Explore, Ipw, Naive, Retrain


def naive(spec: Naive, lender: Lender, declines: Declines) -> Scorer:
    """No correction: train on the funded rows."""
    return ignoring_decision(lender.naive_model)


def retrain(spec: Retrain, lender: Lender, declines: Declines) -> Scorer:
    """Train on another cohort's funded rows: fresh data under the same selection."""
    return ignoring_decision(lender.fit(lender.other_loans()))


def ipw(spec: Ipw, lender: Lender, declines: Declines) -> Scorer:
    """Inverse propensity weighting: funded rows that look like declines count for more."""
    weight = inverse_weights(lender.propensity[lender.funded])
    # A mean weight of 1 leaves the learner's penalties as strong as they are without weights.
    return ignoring_decision(lender.fit(lender.loans.reweighted(weight / weight.mean())))


def explore(spec: Explore, lender: Lender, declines: Declines) -> Scorer:
    """Exploration: fund some declines at random, and let each stand for all the declines like it."""
    bought = lender.sample_of_declines(declines.allowance)
    weight = np.full(len(bought), np.count_nonzero(~lender.funded) / len(bought))
    return ignoring_decision(lender.fit(lender.loans_and(bought, declines.buy(bought), weight)))
