"""Fitting a scorecard: coarse bins, their weights of evidence, and a logistic regression on those."""

from collections.abc import Mapping

import numpy as np

from cldd_core.learners.design import MAX_BINS, Design, Matrix, Rows
from cldd_core.learners.regression import coefficients, probability
from cldd_core.learners.training import Model, Training
from cldd_core.stats.arrays import Floats, Index

BLANK = MAX_BINS
"""The fine bin of a blank, after those of the values."""
PRIOR_DEFAULTS = 1.0
"""Each bin starts with this many defaults, and goods to match, so an empty one is evidence of nothing."""


def fit(
    training: Training,
    max_bins: int,
    min_bin_share: float,
    min_information_value: float,
    C: float,
    monotone_constraints: Mapping[str, int],
) -> Model:
    design, binned, bad = training.rows.design, training.rows.binned, training.bad
    weight = np.ones(len(bad)) if training.weight is None else training.weight / training.weight.mean()
    card: dict[str, Floats] = {}
    for name in design.spans:
        fine = _fine_bins(design, binned, name)
        bads, goods = (np.bincount(fine, weight * side, BLANK + 1).astype(float) for side in (bad, ~bad))
        sign = monotone_constraints.get(name, 0)
        coarse = (
            np.arange(BLANK + 1)
            if name in design.text
            else _coarse_bins(bads, goods, sign, max_bins, min_bin_share)
        )
        evidence = _weights_of_evidence(coarse, bads, goods, sign)
        if (bads / bads.sum() - goods / goods.sum()) @ evidence >= min_information_value:
            card[name] = evidence

    def coded(rows: Rows) -> Matrix:
        binned = rows.binned
        columns = [evidence[_fine_bins(rows.design, binned, name)] for name, evidence in card.items()]
        return np.column_stack(columns or [np.zeros(len(binned))])

    # A characteristic whose points would run against its own evidence is left out.
    while True:
        slopes, intercept = coefficients(coded(training.rows), bad, weight, C=C)
        if not card or slopes.min() >= 0:
            return lambda rows: probability(coded(rows), slopes, intercept)
        card = {name: card[name] for name, slope in zip(card, slopes, strict=True) if slope >= 0}


def _fine_bins(design: Design, binned: Matrix, name: str) -> Index:
    """A number's quantile bin, or a text's level with 0 for the rare ones."""
    span = design.spans[name]
    if name in design.text:
        return np.asarray(binned[:, span.start : span.stop] @ np.arange(1, len(span) + 1), np.intp)
    return np.nan_to_num(binned[:, span.start], nan=BLANK).astype(np.intp)


def _coarse_bins(bads: Floats, goods: Floats, sign: int, max_bins: int, min_bin_share: float) -> Index:
    """Each fine bin's coarse one, as a small tree on their totals groups them. A blank has its own."""
    from sklearn.tree import DecisionTreeClassifier

    fine, totals = np.arange(BLANK), np.concatenate([goods[:BLANK], bads[:BLANK]])
    edges = np.empty(0)
    if totals.any():
        smallest = min_bin_share * (bads.sum() + goods.sum()) / totals.sum()
        tree = DecisionTreeClassifier(
            criterion="log_loss",
            max_leaf_nodes=max_bins,
            min_weight_fraction_leaf=min(smallest, 0.5),
            monotonic_cst=[sign] if sign else None,
            random_state=0,
        ).fit(np.tile(fine, 2)[:, None], np.repeat([0, 1], BLANK), sample_weight=totals)
        edges = np.sort(tree.tree_.threshold[tree.tree_.feature == 0])
    return np.append(np.searchsorted(edges, fine), len(edges) + 1)


def _weights_of_evidence(coarse: Index, bads: Floats, goods: Floats, sign: int) -> Floats:
    """For each fine bin, the log odds of default in its coarse bin less those of all the rows."""
    from scipy.optimize import isotonic_regression

    odds = bads.sum() / goods.sum()
    bad, good = np.bincount(coarse, bads) + PRIOR_DEFAULTS, np.bincount(coarse, goods) + PRIOR_DEFAULTS / odds
    evidence = np.log(bad / good / odds)
    if sign:  # the prior can turn two close bins round
        evidence[:-1] = isotonic_regression(evidence[:-1], weights=(bad + good)[:-1], increasing=sign > 0).x
    return np.asarray(evidence[coarse], dtype=float)
