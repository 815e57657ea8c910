"""Anchoring: keep the model of the funded rows, and spend bought labels on correcting it for declines.

A hundred labels cannot teach a model the declines' risk, but they can place a line: how far the funded
model's logit is off among declines, and whether it is too steep or too flat there.
"""

import numpy as np
from scipy.special import expit

from cldd_core.learners.calibration import log_odds
from cldd_core.learners.design import Rows
from cldd_core.learners.incumbent import Incumbent
from cldd_core.levers.lender import Declines, Lender, Scorer
from cldd_core.levers.spec import Anchor
from cldd_core.stats.arrays import Flags, Floats, Index

PRIOR_SPREAD = np.array([2.0, 0.2])
"""Of the shift and of the change in slope. The labels decide the first, and only nudge the second."""
SAFE_LEANING, SMALL_LEANING = 2.0, 1.5
PD_FLOOR = 1e-3  # an isotonic step of exactly 0 could otherwise never be shifted


def train(spec: Anchor, lender: Lender, declines: Declines) -> Scorer:
    declined = np.flatnonzero(~lender.funded)
    appeal = _appeal(lender, declined) ** spec.thrift
    bought = lender.sample_of_declines(declines.allowance, appeal)
    # Purchases depend only on what is observed, so a correct line needs no weights, and a wrong one needs
    # 1 / appeal. The square root takes most of that protection for little of its variance.
    weight = appeal[np.searchsorted(declined, bought)] ** -0.5
    if lender.weight is not None:
        weight *= lender.weight[bought]
    logit = log_odds(lender.naive_pd, PD_FLOOR)
    centre = logit[declined].mean()
    shift, tilt = _correction(logit[bought], centre, declines.buy(bought), weight / weight.mean())

    def score(rows: Rows, incumbent: Incumbent) -> Floats:
        pd = lender.naive_model(rows)
        logit = log_odds(pd, PD_FLOOR)
        return np.where(incumbent.funded, pd, expit(logit + shift + tilt * (logit - centre)))

    return score


def _appeal(lender: Lender, declined: Index) -> Floats:
    """Each decline's relative chance of being bought. A small, safe loan's label costs least."""
    pd = lender.naive_pd[declined]
    ordered = np.sort(pd)
    rank = (np.searchsorted(ordered, pd) + np.searchsorted(ordered, pd, "right")) / (2 * len(pd))
    amount = np.ones(len(pd)) if lender.amount is None else lender.amount[declined]
    # Bounded, so that every kind of decline keeps a real chance.
    return np.exp(-SAFE_LEANING * rank) * np.clip(amount / np.median(amount), 0.5, 2) ** -SMALL_LEANING


def _correction(logit: Floats, centre: float, bad: Flags, weight: Floats) -> Floats:
    """The most probable shift and change in slope, under normal priors at 0."""
    from scipy.optimize import minimize  # slow to import, and only workers need it

    terms = np.column_stack([np.ones(len(logit)), logit - centre]) * PRIOR_SPREAD

    def loss(standardised: Floats) -> tuple[float, Floats]:
        corrected = logit + terms @ standardised
        misfit = weight @ (np.logaddexp(0, corrected) - bad * corrected)
        gradient = terms.T @ (weight * (expit(corrected) - bad))
        return misfit + standardised @ standardised / 2, gradient + standardised

    return np.asarray(minimize(loss, np.zeros(2), jac=True, method="L-BFGS-B").x * PRIOR_SPREAD)
