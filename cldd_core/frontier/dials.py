"""Signs of selection that need no declined label. They cannot see selection on unobserved risk.

Dials are read as if from 4,000 applicants of whom 60% were funded, so that any two batches compare.
"""

import math
import statistics

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from cldd_core.learners.calibration import log_odds
from cldd_core.learners.design import Design
from cldd_core.learners.regression import coefficients, probability
from cldd_core.learners.training import one_thread
from cldd_core.levers.propensity import FLOOR, FOLDS, cross_fitted_propensity, inverse_weights
from cldd_core.stats.arrays import Flags, Floats
from cldd_core.stats.metrics import auc, effective_size
from cldd_core.stats.streams import Streams

FUNDED, DECLINED = 2400, 1600
FREEDOM = 20
"""The propensity model learns about as slowly as a linear one with this many columns."""
FOLD_NOISE = 1.3
"""Each fold is scored by a model of the other, so their errors agree and the AUC varies this much more."""


def batch_dials(
    features: pd.DataFrame, funded: Flags, streams: Streams, max_samples: int = 5
) -> dict[str, float]:
    """The dials of any applicants and decisions. A large batch gives the mean of a few samples."""
    samples = min(math.ceil(len(funded) / (FUNDED + DECLINED)), max_samples)
    readings = []
    with one_thread():
        for sample in range(samples):
            rng = streams.under(sample).rng("dial-sample")
            sides = ((np.flatnonzero(funded), FUNDED), (np.flatnonzero(~funded), DECLINED))
            rows = np.concatenate([rng.choice(side, min(len(side), most), False) for side, most in sides])
            propensity = cross_fitted_propensity(Design(features.iloc[rows]), funded[rows], streams)
            readings.append(read_dials(propensity, funded[rows]))
    return {name: statistics.fmean(reading[name] for reading in readings) for name in readings[0]}


def read_dials(propensity: Floats, funded: Flags) -> dict[str, float]:
    """The three dials, and `selection_z`: how many standard errors the AUC is above a coin flip's."""
    separation = auc(propensity, funded)
    if separation is None:
        raise ValueError("Dials need both funded and declined applicants.")
    yes, no = int(funded.sum()), int((~funded).sum())
    chance = _at_reference_approval(propensity, funded)
    return {
        "propensity_auc": _at_reference_size(separation, yes, no),
        "ess_ratio": effective_size(inverse_weights(chance[funded])) / yes,
        "low_propensity_share": float((chance[~funded] < FLOOR).mean()),
        "selection_z": (separation - 0.5) / (FOLD_NOISE * math.sqrt((yes + no + 1) / (12 * yes * no))),
    }


def _at_reference_approval(propensity: Floats, funded: Flags) -> Floats:
    """Recalibrate on reweighted rows. This also takes out the spread that is only the model's noise."""
    share, reference = funded.mean(), FUNDED / (FUNDED + DECLINED)
    weight = np.where(funded, reference / share, (1 - reference) / (1 - share))
    logit = log_odds(propensity)[:, None]
    slopes, intercept = coefficients(logit, funded, weight, C=100.0)
    return probability(logit, slopes, intercept) if slopes[0] > 0 else np.full(len(funded), reference)


def _at_reference_size(separation: float, funded: int, declined: int) -> float:
    """Make up for what a model of few rows fails to learn.

    Two normal groups that lie d apart look d^2 / sqrt(d^2 + noise) apart to a fitted linear rule.
    """
    noise, reference = (
        FREEDOM * FOLDS * (1 / a + 1 / b) for a, b in ((funded, declined), (FUNDED, DECLINED))
    )
    if noise <= reference or not 0.5 < separation < 1:
        return separation
    seen = 2 * float(ndtri(separation)) ** 2
    true = (seen + math.sqrt(seen**2 + 4 * seen * noise)) / 2
    return float(ndtr(true / math.sqrt(2 * (true + reference))))
