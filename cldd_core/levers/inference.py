"""Textbook reject inference. These levers buy nothing: they guess at the declines from the naive model."""

import numpy as np

from cldd_core.levers.lender import Declines, Lender, Scorer, ignoring_decision
from cldd_core.levers.propensity import FLOOR
from cldd_core.levers.spec import Augmentation, Fuzzy, Parcelling, Reclassification
from cldd_core.stats.arrays import Floats, Index

BANDS = 10


def reclassification(spec: Reclassification, lender: Lender, declines: Declines) -> Scorer:
    rows = _half_of_declines(lender, declines)
    return ignoring_decision(lender.fit(lender.loans_and(rows, lender.naive_pd[rows] >= spec.threshold)))


def augmentation(spec: Augmentation, lender: Lender, declines: Declines) -> Scorer:
    band = _bands(lender)
    size = np.ones(len(band)) if lender.weight is None else lender.weight
    acceptance = np.bincount(band, size * lender.funded) / np.maximum(np.bincount(band, size), 1e-300)
    weight = 1 / np.maximum(acceptance[band[lender.funded]], FLOOR)
    return ignoring_decision(lender.fit(lender.loans.reweighted(weight / weight.mean())))


def fuzzy(spec: Fuzzy, lender: Lender, declines: Declines) -> Scorer:
    return with_fuzzy_labels(lender.naive_pd, lender, declines)


def with_fuzzy_labels(every_pd: Floats, lender: Lender, declines: Declines) -> Scorer:
    rows = _half_of_declines(lender, declines)
    pd = every_pd[rows]
    twice, bad, weight = np.tile(rows, 2), np.repeat([True, False], len(rows)), np.concatenate([pd, 1 - pd])
    counts = weight > 0  # a row of no weight would still count towards the two defaults that a fit needs
    return ignoring_decision(lender.fit(lender.loans_and(twice[counts], bad[counts], weight[counts])))


def parcelling(spec: Parcelling, lender: Lender, declines: Declines) -> Scorer:
    rows, band = _half_of_declines(lender, declines), _bands(lender)
    size = np.ones(len(lender.loans.bad)) if lender.loans.weight is None else lender.loans.weight
    loans, defaults = (
        np.bincount(band[lender.funded], each, BANDS) for each in (size, size * lender.loans.bad)
    )
    seen = np.flatnonzero(loans)
    # A band in which nobody was funded takes its rate from its neighbours.
    rate = np.interp(band[rows], seen, defaults[seen] / loans[seen])
    chance = lender.streams.rng("parcels").random(len(band))[rows]
    return ignoring_decision(lender.fit(lender.loans_and(rows, chance < spec.multiple * rate)))


def _half_of_declines(lender: Lender, declines: Declines) -> Index:
    """The same half for every lever. The other half is left for grading."""
    declined = np.flatnonzero(~lender.funded)
    rows = lender.streams.rng("inferred-half").permutation(declined)[: len(declined) // 2]
    declines.use(rows)
    return rows


def _bands(lender: Lender) -> Index:
    """Each applicant's decile of naive PD. Equal scores share a band."""
    return np.searchsorted(np.quantile(lender.naive_pd, np.arange(1, BANDS) / BANDS), lender.naive_pd)
