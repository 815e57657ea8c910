"""How a lender decided: knock-out rules, a cutoff on its score, and what neither explains."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, ndtr

from cldd_core.learners.design import Design
from cldd_core.stats.arrays import Flags, Floats
from cldd_core.stats.logistic import fit_logistic

MOST_RULES = 6
FUNDED_DESPITE_A_RULE = 0.05
LEAST_DECLINED_BY_A_RULE = 15


@dataclass(frozen=True)
class Cutoff:
    """An applicant is funded when the score, plus a normal term that nobody logged, is under a cutoff."""

    spread: float
    """Of that term, where the score's is 1."""
    residual: Floats
    """That term's mean given each decision, in units of its spread: the inverse Mills ratio."""
    information: Floats
    """How much each decision says about that term."""


def fit_cutoff(score: Floats, funded: Flags, weight: Floats) -> Cutoff:
    """Offers not taken up and overrides happen at any score.

    They get terms of their own, as they tell nothing.
    """
    from scipy.optimize import minimize

    levels, level = np.unique(score.round(2), return_inverse=True)
    share = weight / weight.sum()
    loans, declines = np.bincount(level, share * funded), np.bincount(level, share * ~funded)

    def curve(terms: Floats) -> tuple[Floats, Floats]:
        cutoff, log_spread, lapsed, overridden = terms
        z, reach = (cutoff - levels) / np.exp(log_spread), 1 - lapsed - overridden
        return overridden + reach * ndtr(z), reach * np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)

    def misfit(terms: Floats) -> float:
        chance = curve(terms)[0]
        return float(-loans @ np.log(chance) - declines @ np.log1p(-chance))

    start = levels[np.searchsorted(np.cumsum(loans + declines)[:-1], loans.sum())]
    limits = [(-30, 30), (np.log(0.02), np.log(20)), (1e-4, 0.5), (1e-4, 0.2)]
    best = minimize(misfit, [start, np.log(0.4), 0.01, 0.01], bounds=limits, method="SLSQP", tol=1e-10).x
    chance, density = (each[level] for each in curve(best))
    residual = np.where(funded, -density / chance, density / (1 - chance))
    return Cutoff(float(np.exp(best[1])), residual, density**2 / (chance * (1 - chance)))


def knocked_out(design: Design, score: Floats, funded: Flags, weight: Floats) -> Flags:
    """Applicants in a range of one column where almost nobody is funded, though their scores would pass."""
    out, binned = np.zeros(len(score), bool), design.binned
    for _ in range(MOST_RULES):
        left = ~out
        if funded[left].all():
            break
        by_score = fit_logistic(score[left, None], funded[left], [(0, 20)], weight[left])
        expected = weight * left * expit(by_score.log_odds(score[:, None]))
        rules = (_best_range(column, expected, weight * left * funded) for column in binned.T)
        gain, inside = max(rules, key=lambda rule: rule[0])
        if gain < LEAST_DECLINED_BY_A_RULE:
            break
        out |= inside
    return out


def _best_range(column: Floats, expected: Floats, loans: Floats) -> tuple[float, Flags]:
    """The low end, the high end or the blanks, whichever lacks the most loans."""
    code = np.nan_to_num(column + 1).astype(np.intp)
    bins = np.arange(code.max() + 1)
    up_to, filled = bins[:, None] >= bins, bins > 0
    ranges = np.vstack([up_to & filled, ~up_to, ~filled])
    due, made = ranges @ np.bincount(code, expected), ranges @ np.bincount(code, loans)
    gain = np.where(made <= FUNDED_DESPITE_A_RULE * due, due - 6 * made, 0)
    return float(gain.max()), ranges[gain.argmax()][code]
