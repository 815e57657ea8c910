"""The `flat` world. Its figures are those of closed-loop-default-detection 0.3.0 (Hossain Pazooki)."""

import numpy as np

from cldd_core.stats.arrays import Floats
from cldd_core.worlds.planted import Applicants, Population

WEIGHTS = {
    "utilisation": 0.6,
    "debt_to_revenue": 0.5,
    "earlier_default_share": 0.5,
    "inquiries": 0.4,
    "overdrafts": 0.4,
    "payroll_regularity": -0.4,
    "log_revenue": -0.3,
    "years_trading": -0.3,
}


def draw(size: int, rng: np.random.Generator) -> Applicants:
    revenue = rng.lognormal(12.4, 0.7, size)
    utilisation = rng.beta(2, 3, size)
    earlier_loans = rng.poisson(1.2, size)
    has_feed = rng.random(size) < 0.64
    columns: dict[str, Floats] = {
        "annual_revenue": revenue,
        "amount": np.clip(rng.lognormal(9.7, 0.55, size), 5_000, 50_000),
        "years_trading": rng.gamma(2, 2.5, size),
        "utilisation": utilisation,
        "debt": rng.lognormal(10.5, 0.9, size),
        "inquiries": rng.poisson(1.8, size).astype(float),
        "earlier_loans": earlier_loans.astype(float),
        "earlier_defaults": rng.binomial(earlier_loans, 0.10 + 0.25 * utilisation).astype(float),
        "has_feed": has_feed.astype(float),
        "feed_revenue": np.where(has_feed, revenue / 12 * rng.lognormal(0, 0.15, size), np.nan),
        "overdrafts": np.where(has_feed, rng.poisson(0.8, size), np.nan),
        "payroll_regularity": np.where(has_feed, rng.beta(5, 2, size), np.nan),
    }
    derived = {
        "debt_to_revenue": columns["debt"] / revenue,
        "earlier_default_share": columns["earlier_defaults"] / (earlier_loans + 1),
        "log_revenue": np.log(revenue),
    }
    return Applicants(columns, columns | derived, has_feed)


FLAT = Population(draw, WEIGHTS)
