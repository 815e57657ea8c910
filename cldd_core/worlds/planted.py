"""Worlds whose risk is planted: a population supplies the columns, and this supplies the rest."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import pandas as pd
from scipy.special import expit

from cldd_core.stats.arrays import Flags, Floats
from cldd_core.stats.streams import Streams
from cldd_core.worlds.cohort import Cohort
from cldd_core.worlds.loans import draw_returns
from cldd_core.worlds.spec import LoanTerms, PlantedWorld

NO_FEED_RISK = 0.2
REFERENCE_SIZE = 100_000


@dataclass(frozen=True)
class Applicants:
    columns: Mapping[str, Floats]
    """What a model sees, with NaN for a blank. `amount` is among them."""
    terms: Mapping[str, Floats]
    """What risk depends on. A NaN adds nothing."""
    has_feed: Flags


@dataclass(frozen=True, eq=False)
class Population:
    draw: Callable[[int, np.random.Generator], Applicants]
    weights: Mapping[str, float]
    """The weight of each standardised term in the risk logit."""


@dataclass(frozen=True)
class RiskModel:
    """A world's constants. They come from one fixed reference sample, never from a cohort."""

    slopes: Mapping[str, float]
    centres: Mapping[str, float]
    strength: float
    intercept: float = 0.0
    mean: float = 0.0
    spread: float = 1.0

    def logit(self, applicants: Applicants, unobserved: Floats) -> Floats:
        logit = self.intercept + self.strength * unobserved + NO_FEED_RISK * ~applicants.has_feed
        for name, slope in self.slopes.items():
            logit += slope * np.nan_to_num(applicants.terms[name] - self.centres[name])
        return np.asarray(logit)


def intercept_for(logit: Floats, default_rate: float, weight: Floats | None = None) -> float:
    from scipy.optimize import brentq  # slow to import, and only workers need it

    def excess(shift: float) -> float:
        return float(np.average(expit(logit + shift), weights=weight)) - default_rate

    return float(brentq(excess, -40, 40, xtol=1e-6))


@lru_cache(maxsize=64)
def risk_model(population: Population, strength: float, default_rate: float) -> RiskModel:
    streams = Streams(0, ("reference",))
    sample = population.draw(REFERENCE_SIZE, streams.rng("applicants"))
    centres = {name: float(np.nanmean(sample.terms[name])) for name in population.weights}
    slopes = {name: w / float(np.nanstd(sample.terms[name])) for name, w in population.weights.items()}
    unobserved = streams.rng("unobserved").standard_normal(REFERENCE_SIZE)
    logit = RiskModel(slopes, centres, strength).logit(sample, unobserved)
    intercept = intercept_for(logit, default_rate)
    return RiskModel(slopes, centres, strength, intercept, intercept + logit.mean(), float(logit.std()))


@dataclass(frozen=True)
class Planted:
    spec: PlantedWorld
    population: Population

    def sizes(self, applicants: int, cohorts: int) -> list[int]:
        return [applicants] * cohorts

    def notes(self, applicants: int, cohorts: int) -> list[str]:
        return [
            "Planted worlds show how a recipe responds to selection. They are not the lender's applicants."
        ]

    def draw(self, applicants: int, streams: Streams, number: int = 0) -> Cohort:
        streams = streams.under("cohort", number)
        model = risk_model(self.population, self.spec.strength, self.spec.default_rate)
        drawn = self.population.draw(applicants, streams.rng("applicants"))
        unobserved = streams.rng("unobserved").standard_normal(applicants)
        logit = model.logit(drawn, unobserved)
        features, score = pd.DataFrame(dict(drawn.columns), dtype=float), (logit - model.mean) / model.spread
        cohort = plant(features, logit, score, drawn.columns["amount"], self.spec.economics, streams)
        return replace(cohort, unobserved=model.strength * unobserved / model.spread)


def plant(
    features: pd.DataFrame, logit: Floats, score: Floats, amount: Floats, terms: LoanTerms, streams: Streams
) -> Cohort:
    """Draw what becomes of applicants with this risk logit. `score` is the logit, standardised."""
    risk = expit(logit)
    bad = streams.rng("outcomes").random(len(risk)) < risk
    return Cohort(
        features=features,
        bad=bad,
        true_risk=risk,
        risk_score=score,
        selection_noise=streams.rng("selection").standard_normal(len(risk)),
        amount=amount,
        profit=amount * draw_returns(terms, bad, streams.rng("timing")),
    )
