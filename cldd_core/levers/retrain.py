"""Train on another cohort's funded rows: fresh data under the same selection."""

from cldd_core.levers.lender import Declines, Lender, Scorer, ignoring_decision
from cldd_core.specs.recipe import Retrain


def train(spec: Retrain, lender: Lender, declines: Declines) -> Scorer:
    return ignoring_decision(lender.fit(lender.other_loans()))
