"""Exploration: fund some declines at random, and let each stand for all the declines like it."""

import numpy as np

from cldd_core.levers.lender import Declines, Lender, Scorer, ignoring_decision
from cldd_core.specs.recipe import Explore


def train(spec: Explore, lender: Lender, declines: Declines) -> Scorer:
    bought = lender.sample_of_declines(declines.allowance)
    weight = np.full(len(bought), np.count_nonzero(~lender.funded) / len(bought))
    return ignoring_decision(lender.fit(lender.loans_and(bought, declines.buy(bought), weight)))
