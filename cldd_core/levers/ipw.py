"""Inverse propensity weighting: funded rows that look like declines count for more."""

from dataclasses import replace

from cldd_core.levers.lender import Declines, Lender, Scorer, ignoring_decision
from cldd_core.levers.propensity import inverse_weights
from cldd_core.specs.recipe import Ipw


def train(spec: Ipw, lender: Lender, declines: Declines) -> Scorer:
    weight = inverse_weights(lender.propensity[lender.funded])
    # A mean weight of 1 leaves the learner's penalties as strong as they are without weights.
    return ignoring_decision(lender.fit(replace(lender.loans, weight=weight / weight.mean())))
