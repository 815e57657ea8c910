"""Telling scores that were fitted on the very loans that they score. They would flatter every figure."""

import math

import numpy as np

from cldd_core.books.book import Book
from cldd_core.errors import BadInput
from cldd_core.forecasts.applicants import Applicants
from cldd_core.forecasts.risk import LINEAR, STREAMS, TREES
from cldd_core.learners.calibration import log_odds
from cldd_core.policies.recipe import Recipe
from cldd_core.stats.arrays import Floats
from cldd_core.stats.logistic import fit_logistic
from cldd_core.stats.metrics import auc

MOST_LOANS, MOST_CELLS = 30_000, 3_000_000
_PLAIN = {"calibration": "none", "lever": {"kind": "naive"}}
_DEEP = {"n_estimators": 150, "learning_rate": 0.05, "max_depth": -1, "colsample_bytree": 0.6}
STRONGER = [
    Recipe.parse({"learner": {"kind": "lightgbm", "params": _DEEP}, **_PLAIN}),
    Recipe.parse(
        {
            "learner": {"kind": "random-forest", "params": {"n_estimators": 60, "min_samples_leaf": 2}},
            **_PLAIN,
        }
    ),
]
# Shares of the ranking error of the service's own models that the scores remove.
TOO_GOOD, TOO_GOOD_IF_MODEST = 0.5, 0.06
MODEST = 1.1
"""A model is shrunk to be right on new loans, so on its own it is modest: outcomes vary more than its PDs."""


def refuse_in_sample(book: Book, pd: Floats) -> None:
    loans = STREAMS.rng("in-sample").permutation(np.flatnonzero(book.known))
    loans = np.sort(loans[: min(MOST_LOANS, MOST_CELLS // book.features.shape[1])])
    sample, odds = book.take(loans), log_odds(pd[loans], 1e-6)
    if (defaults := min(int(sample.bad.sum()), int((~sample.bad).sum()))) < 10:
        return
    theirs, slope = auc(odds, sample.bad) or 0.5, fit_logistic(odds[:, None], sample.bad, [(1, 10)])
    modest = slope.coefficients[1] - 2 * slope.error(1) > MODEST
    columns = [] if sample.incumbent_score is None else [np.nan_to_num(sample.incumbent_score)]
    # The slower models are fitted only if the quick ones fall short.
    for recipes in ([TREES, LINEAR], STRONGER):
        fitted = Applicants(sample, np.arange(len(sample))).cross_fit(recipes, STREAMS)
        columns += [log_odds(each, 1e-3) for each in fitted]
        stack = fit_logistic(np.column_stack(columns), sample.bad, [(0, 3)] * len(columns))
        ours = auc(stack.log_odds(np.column_stack(columns)), sample.bad) or 0.5
        noise = 2 * math.sqrt(ours * (1 - ours) / (6 * defaults))
        if theirs - ours <= max(noise, (TOO_GOOD_IF_MODEST if modest else TOO_GOOD) * (1 - ours)):
            return
    raise BadInput(
        f"These scores look in-sample. On the book's loans their Gini is {2 * theirs - 1:.2f}, "
        f"where models that "
        f"never saw the loan that they score reach {2 * ours - 1:.2f}.",
        field="scores",
        remedy="Send out-of-fold scores, or those of a model fitted on other loans. If they are, "
        "and the model has "
        "data that the book lacks, set `confirm_out_of_sample`.",
        code="in-sample-scores",
    )
