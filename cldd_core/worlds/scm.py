"""The `scm` world, a structural causal model.

Its figures are those of closed-loop-default-detection 0.3.0 (Hossain Pazooki).
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np
from scipy.special import bdtr, ndtr

from cldd_core.stats.arrays import Floats
from cldd_core.worlds.marginals import Marginal, beta, gamma, levels, lognormal, normal, poisson
from cldd_core.worlds.planted import Applicants, Population


@dataclass(frozen=True)
class Node:
    """A column whose latent normal mixes its parents' latents with its own noise."""

    marginal: Marginal
    parents: Mapping[str, float] = field(default_factory=dict)
    weight: float = 0.0
    needs_feed: bool = False
    """Hidden from models without a bank feed, though it still drives risk."""

    @property
    def own_share(self) -> float:
        """The weight of its own noise, which makes the latent's variance about 1."""
        return float(np.sqrt(1 - sum(slope**2 for slope in self.parents.values())))


@dataclass(frozen=True)
class Derived:
    """A column computed from its own noise and its parents' values."""

    compute: Callable[..., Floats]
    parents: tuple[str, ...]
    weight: float = 0.0
    needs_feed: bool = False


def _ratio(noise: Floats, top: Floats, bottom: Floats) -> Floats:
    return top / bottom


def _earlier_defaults(noise: Floats, loans: Floats) -> Floats:
    """The binomial quantile at the noise."""
    chance, defaults = ndtr(noise), np.zeros(len(loans))
    for count in range(int(loans.max())):
        more = loans > count
        defaults[more] += chance[more] > bdtr(count, loans[more].astype(int), 0.135)
    return defaults


# Parents come before their children.
GRAPH: dict[str, Node | Derived] = {
    "sector": Node(levels(0.301, 0.249, 0.201, 0.149, 0.100)),
    "region": Node(levels(0.247, 0.253, 0.251, 0.249)),
    "size_band": Node(levels(0.400, 0.298, 0.202, 0.100)),
    "years_trading": Node(gamma(2.0033, 2.9799), weight=-0.25),
    "annual_revenue": Node(lognormal(14.444, 0.6137), {"size_band": 0.55}, -0.13),
    "stated_years": Node(gamma(2.4615, 2.6006), {"years_trading": 0.996}),
    "amount": Node(normal(24923.5, 6153, at_least=7590), {"sector": 0.30, "annual_revenue": 0.55}, 0.55),
    "has_feed": Node(levels(0.357, 0.643)),
    "feed_revenue": Node(
        lognormal(11.9729, 0.6063), {"size_band": 0.30, "annual_revenue": 0.62}, needs_feed=True
    ),
    "payroll_regularity": Node(beta(2.6766, 2.4943), {"feed_revenue": 0.45}, -0.55, needs_feed=True),
    "low_cash_balance": Node(normal(459.92, 3038.44), {"payroll_regularity": 0.55}, -0.95, needs_feed=True),
    "overdrafts": Node(poisson(0.458), {"low_cash_balance": -0.32}, 0.50, needs_feed=True),
    "revenue_trend": Node(normal(0.1508, 0.8218), needs_feed=True),
    "revenue_volatility": Node(lognormal(-0.0178, 0.5407), {"revenue_trend": -0.36}, 0.60, needs_feed=True),
    "utilisation": Node(
        beta(1.7944, 1.7908), {"size_band": 0.21, "sector": 0.11, "years_trading": -0.29}, 0.95
    ),
    "inquiries": Node(poisson(0.6), weight=0.25),
    "debt": Node(lognormal(9.026, 0.51), {"size_band": 0.30}, 0.40),
    "owner_credit_band": Node(levels(0.2, 0.2, 0.2, 0.2, 0.2), {"size_band": 0.30}, -0.30),
    "late_invoice_share": Node(beta(1.6859, 6.0527), {"years_trading": -0.28, "utilisation": 0.55}, 1.05),
    "earlier_loans": Node(poisson(0.3956)),
    "earlier_defaults": Derived(_earlier_defaults, ("earlier_loans",)),
    "channel": Node(levels(0.498, 0.351, 0.151)),
    "other_inquiries": Node(poisson(0.45)),
    "amount_to_feed_revenue": Derived(_ratio, ("amount", "feed_revenue"), 0.70, needs_feed=True),
    "debt_to_revenue": Derived(_ratio, ("debt", "annual_revenue"), 0.30),
}


def latents(noise: Mapping[str, Floats]) -> dict[str, Floats]:
    latent: dict[str, Floats] = {}
    for name, node in GRAPH.items():
        if isinstance(node, Node):
            inherited = sum(slope * latent[parent] for parent, slope in node.parents.items())
            latent[name] = node.own_share * noise[name] + inherited
    return latent


def realise(noise: Mapping[str, Floats]) -> Applicants:
    """Every column from its noise, with no further randomness, so that a draw can be replayed."""
    latent = latents(noise)
    values: dict[str, Floats] = {}
    for name, node in GRAPH.items():
        if isinstance(node, Derived):
            values[name] = node.compute(noise[name], *(values[parent] for parent in node.parents))
        else:
            values[name] = node.marginal(latent[name])
    has_feed = values["has_feed"] == 1
    hidden = {
        name: np.where(has_feed, values[name], np.nan) for name, node in GRAPH.items() if node.needs_feed
    }
    return Applicants(values | hidden, values, has_feed)


def draw_noise(size: int, rng: np.random.Generator) -> dict[str, Floats]:
    return {name: rng.standard_normal(size) for name in GRAPH}


def draw(size: int, rng: np.random.Generator) -> Applicants:
    return realise(draw_noise(size, rng))


SCM = Population(draw, {name: node.weight for name, node in GRAPH.items() if node.weight})
