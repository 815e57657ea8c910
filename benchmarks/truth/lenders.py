"""Lenders that fit a rule on 30% of a book and apply it to the rest.

They share no code with the service's.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import QuantileTransformer

from cldd_core.stats.arrays import Flags, Floats

PAST = 0.3
NOISE = {"little": 0.15, "much": 0.45}
"""The spread of harmless noise in a decision, where the score's is 1."""
SCALES = ("points", "pd", "bands", "none")


@dataclass(frozen=True)
class Rule:
    score: Floats
    """The log odds of default that the lender logs."""
    decides_on: Floats
    """In units of its own spread, before noise. The highest are declined."""
    unlogged: tuple[str, ...] = ()
    flipped: Flags | None = None


class Market:
    """A book's past, which a lender learns from, and its later applicants."""

    def __init__(self, table: pd.DataFrame, rng: np.random.Generator) -> None:
        self.rng, self.columns = rng, [name for name in table if name != "bad"]
        self.past = rng.random(len(table)) < PAST
        self.table, self.bad = table, table["bad"].to_numpy(bool)
        self.applicants = table[~self.past].reset_index(drop=True)

    def some_columns(self, share: float) -> list[str]:
        return list(self.rng.choice(self.columns, max(2, round(share * len(self.columns))), replace=False))

    def score(self, columns: list[str], learnt_from: Flags | None = None, linear: bool = False) -> Floats:
        """Log odds for every row, the past included."""
        rows = self.past if learnt_from is None else self.past & learnt_from
        values = pd.get_dummies(self.table[columns], dtype=float)
        values = np.c_[values.fillna(values.median()), values.loc[:, values.isna().any()].isna()]
        if linear:
            ranks = QuantileTransformer(n_quantiles=100, subsample=None)
            model = make_pipeline(ranks, LogisticRegression(max_iter=500)).fit(values[rows], self.bad[rows])
            return np.asarray(model.decision_function(values))
        trees = LGBMClassifier(max_depth=3, n_estimators=60, learning_rate=0.08, n_jobs=1, verbose=-1)
        return np.asarray(trees.fit(values[rows], self.bad[rows]).booster_.predict(values, raw_score=True))

    def later(self, values: Floats) -> Floats:
        return values[~self.past]

    def either_score(self, columns: list[str], learnt_from: Flags | None = None) -> Floats:
        return self.later(self.score(columns, learnt_from, linear=self.rng.random() < 0.5))


def _standard(values: Floats) -> Floats:
    return (values - values.mean()) / (values.std() or 1)


def bureau(market: Market, noise: float) -> Rule:
    """A score that knows a third of the columns, which the challenger lacks."""
    score = market.either_score(market.columns)
    return Rule(score, _standard(score), tuple(market.some_columns(1 / 3)))


def stale(market: Market, noise: float) -> Rule:
    """An in-house score that was fitted on earlier funded loans only."""
    earlier = _standard(market.score(market.some_columns(0.5), linear=True))
    earlier += market.rng.normal(0, 0.3, len(earlier))
    score = market.either_score(market.columns, earlier < np.quantile(earlier, 0.7))
    return Rule(score, _standard(score))


def rules(market: Market, noise: float) -> Rule:
    """A weak score, and a knock-out on the worst values of one of the three most telling columns."""
    numbers = market.table[market.columns].select_dtypes("number")
    numbers = numbers.fillna(numbers.median())
    lean = numbers[market.past].apply(lambda column: roc_auc_score(market.bad[market.past], column) - 0.5)
    name = market.rng.choice(lean.abs().nlargest(3).index)
    risk = market.later(np.sign(lean[name]) * numbers[name].to_numpy())
    others = [column for column in market.some_columns(1 / 3) if column != name]
    score = market.later(market.score(others, linear=True))
    return Rule(score, _standard(score) + 100 * (risk > np.quantile(risk, 0.85)))


def judgement(market: Market, noise: float) -> Rule:
    """A score, and columns that underwriters read and nobody logged."""
    unlogged = market.some_columns(1 / 3)
    score = market.either_score([name for name in market.columns if name not in unlogged])
    read = market.later(market.score(unlogged))
    return Rule(score, _standard(_standard(score) + 0.6 * _standard(read)), tuple(unlogged))


def interview(market: Market, noise: float) -> Rule:
    """A score, and an impression that foretells the outcome in a way that no column does."""
    score = market.either_score(market.columns)
    impression = 0.7 * market.applicants["bad"].to_numpy() + market.rng.normal(size=len(score))
    return Rule(score, _standard(_standard(score) + 0.5 * _standard(impression)))


def branches(market: Market, noise: float) -> Rule:
    """Three branches with their own cutoffs.

    Some offers are not taken up, and a few declines are overridden.
    """
    score = market.either_score(market.some_columns(2 / 3))
    shifted = _standard(score) + market.rng.choice([-0.2, 0, 0.2], len(score))
    chance = noise * np.where(shifted < np.median(shifted), 1 / 3, 1 / 10)
    return Rule(score, shifted, flipped=market.rng.random(len(score)) < chance)


LENDERS: dict[str, Callable[[Market, float], Rule]] = {
    lender.__name__: lender for lender in (bureau, stale, rules, judgement, interview, branches)
}


@dataclass(frozen=True)
class Lent:
    export: pd.DataFrame
    """All that the lender has: the columns, `loan`, `funded`, `outcome` where funded and, mostly, `score`."""
    bad: Flags
    """Every applicant's outcome."""


def lend(
    table: pd.DataFrame, lender: str, rate: float, noise: str, scale: str, rng: np.random.Generator
) -> Lent:
    market = Market(table, rng)
    rule = LENDERS[lender](market, NOISE[noise])
    # A lender with other kinds of noise has little of this one.
    index = rule.decides_on + rng.normal(
        0, NOISE[noise if rule.flipped is None else "little"], len(rule.score)
    )
    funded = index < np.quantile(index, rate)
    if rule.flipped is not None:
        funded ^= rule.flipped
    bad = market.applicants["bad"].to_numpy()
    export = market.applicants.drop(columns=["bad", *rule.unlogged]).assign(
        loan=[f"A{number}" for number in range(len(bad))],
        funded=funded.astype(int),
        outcome=np.where(funded, np.where(bad, "bad", "good"), ""),
    )
    if scale == "bands":
        export["score"] = np.searchsorted(np.quantile(rule.score, np.arange(1, 10) / 10), rule.score) + 1
    elif scale != "none":
        export["score"] = expit(rule.score).round(5) if scale == "pd" else (600 - 40 * rule.score).round()
    return Lent(export, bad)
