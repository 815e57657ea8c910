"""Exploration: fund some declines at random, and let each stand for all the declines like it."""

import numpy as np

from cldd_core.levers.lender import Declines, Lender, Scorer, ignoring_decision
from cldd_core.specs.recipe import Explore


def train(spec: Explore, lender: Lender, declines: Declines) -> Scorer:
    declined = np.flatnonzero(~lender.funded)
    # Each applicant keeps one ticket, so other rates and severities buy nearly the same rows.
    ticket = lender.streams.rng("purchases").random(len(lender.funded))
    bought = declined[np.argsort(ticket[declined])[: declines.allowance]]
    weight = np.full(len(bought), len(declined) / len(bought))
    return ignoring_decision(lender.fit(lender.loans_and(bought, declines.buy(bought), weight)))
