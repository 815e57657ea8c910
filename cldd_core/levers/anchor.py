"""Anchoring: keep the model of the funded rows, and spend bought labels on correcting it for declines."""

import numpy as np
from scipy.special import expit

from cldd_core.learners.calibration import log_odds
from cldd_core.levers.lender import Declines, Lender, Scorer
from cldd_core.specs.recipe import Anchor


def train(spec: Anchor, lender: Lender, declines: Declines) -> Scorer:
    from scipy.optimize import brentq

    logit = log_odds(lender.naive_pd, floor=1e-3)
    bought = lender.streams.rng("purchases").permutation(np.flatnonzero(~lender.funded))[: declines.allowance]
    bad = declines.buy(bought)
    shift = brentq(lambda shift: (expit(logit[bought] + shift) - bad).sum() + shift / 4, -20, 20)
    return lambda rows, funded: expit(log_odds(lender.naive_model(rows), floor=1e-3) + shift * ~funded)
