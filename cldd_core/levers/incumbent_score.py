"""Stacking on the incumbent's score. It varies among the funded, so its slope carries on past the cutoff."""

import numpy as np
from scipy.special import expit

from cldd_core.learners.calibration import log_odds
from cldd_core.learners.design import Rows
from cldd_core.learners.incumbent import Incumbent
from cldd_core.levers.inference import with_fuzzy_labels
from cldd_core.levers.lender import Declines, Lender, Scorer
from cldd_core.levers.spec import IncumbentScore
from cldd_core.stats.arrays import Floats
from cldd_core.stats.logistic import fit_logistic
from cldd_core.stats.sampling import folds_by_borrower

FOLDS = 3
PD_FLOOR = 1e-3
PRIORS = ((0.5, 1.0), (0.0, 2.0), (0.0, 0.5))
"""Of the slopes on the challenger's log odds, on the score, and on having no score."""


def train(spec: IncumbentScore, lender: Lender, declines: Declines) -> Scorer:
    loans = lender.loans
    stack = fit_logistic(
        _columns(_out_of_fold_pd(lender), lender.incumbent.take(lender.funded)),
        loans.bad,
        PRIORS,
        loans.weight,
    )

    def score(rows: Rows, incumbent: Incumbent) -> Floats:
        stacked = expit(stack.log_odds(_columns(lender.naive_model(rows), incumbent)))
        return loaded(stacked, incumbent, spec.multiple)

    if spec.needs_score:
        return score
    return with_fuzzy_labels(score(lender.applicants.rows(), lender.incumbent), lender, declines)


def loaded(pd: Floats, incumbent: Incumbent, multiple: float) -> Floats:
    """Multiply the odds of those whom the incumbent declines."""
    return np.where(incumbent.funded, pd, multiple * pd / (1 + (multiple - 1) * pd))


def _out_of_fold_pd(lender: Lender) -> Floats:
    """In sample the challenger would look so good that the score got no weight."""
    loans = lender.loans
    borrower = np.arange(len(loans.bad)) if lender.borrower is None else lender.borrower[lender.funded]
    fold = folds_by_borrower(borrower, loans.bad, FOLDS, lender.streams.rng("stacking-folds"))
    pd = np.empty(len(fold))
    for number in np.unique(fold):
        held_out = np.flatnonzero(fold == number)
        pd[held_out] = lender.fit(loans.take(np.flatnonzero(fold != number)))(loans.rows.take(held_out))
    return pd


def _columns(pd: Floats, incumbent: Incumbent) -> Floats:
    assert incumbent.score is not None, "A world without a score is refused at submission."
    return np.column_stack(
        [log_odds(pd, PD_FLOOR), np.nan_to_num(incumbent.score), np.isnan(incumbent.score)]
    )
