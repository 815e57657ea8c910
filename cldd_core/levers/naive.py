"""No correction: train on the funded rows."""

from cldd_core.levers.lender import Declines, Lender, Scorer, ignoring_decision
from cldd_core.specs.recipe import Naive


def train(spec: Naive, lender: Lender, declines: Declines) -> Scorer:
    return ignoring_decision(lender.naive_model)
