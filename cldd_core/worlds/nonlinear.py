"""The `nonlinear` world: risk that a straight line in each column cannot follow."""

import numpy as np
from scipy.special import expit

from cldd_core.stats.arrays import Floats
from cldd_core.worlds.planted import Applicants, Population

SEASONAL_SECTOR = 2

# Together these spread observed risk about as widely as `flat` does, so that only its shape differs.
WEIGHTS = {
    # Thresholds, and a column that is risky at both ends
    "lines_nearly_full": 0.45,
    "start_up": 0.35,
    "subprime_owner": 0.35,
    "revenue_swing": 0.45,
    # Interactions
    "indebted_without_cash": 0.45,
    "shopping_while_stretched": 0.3,
    "large_seasonal_loan": 0.35,
    # Blanks: a withheld score is a bad sign, and no late payment on file is a good one
    "score_withheld": 0.3,
    "recently_late": 0.4,
    # What is left for a straight line
    "log_revenue": -0.2,
}


def draw(size: int, rng: np.random.Generator) -> Applicants:
    revenue = rng.lognormal(12.4, 0.7, size)
    amount = np.clip(rng.lognormal(9.7, 0.55, size), 5_000, 50_000)
    debt = revenue * rng.lognormal(-1.9, 0.7, size)
    years, utilisation = rng.gamma(2, 2.5, size), rng.beta(2, 2, size)
    inquiries, sector = rng.poisson(1.8, size), rng.integers(5, size=size)
    score = np.clip(rng.normal(690, 60, size), 300, 850)
    withheld = rng.random(size) < expit(-2.2 - (score - 690) / 60)
    months_since_late = np.where(rng.random(size) < 0.45, rng.exponential(18, size), np.nan)
    has_feed = rng.random(size) < 0.64
    cash_days = np.where(has_feed, rng.lognormal(3.1, 0.8, size), np.nan)
    growth = np.where(has_feed, rng.normal(0.05, 0.25, size), np.nan)
    columns: dict[str, Floats] = {
        "annual_revenue": revenue,
        "amount": amount,
        "debt_to_revenue": debt / revenue,
        "years_trading": years,
        "utilisation": utilisation,
        "inquiries": inquiries.astype(float),
        "sector": sector.astype(float),
        "owner_score": np.where(withheld, np.nan, score),
        "months_since_late": months_since_late,
        "has_feed": has_feed.astype(float),
        "cash_days": cash_days,
        "revenue_growth": growth,
    }
    terms = {
        "lines_nearly_full": utilisation > 0.75,
        "start_up": years < 2,
        "subprime_owner": score < 640,
        "revenue_swing": np.abs(growth - 0.05),
        "indebted_without_cash": (debt / revenue > 0.15) & (cash_days < 20),
        "shopping_while_stretched": (inquiries >= 3) & (utilisation > 0.5),
        "large_seasonal_loan": (sector == SEASONAL_SECTOR) & (amount > 15_000),
        "score_withheld": withheld,
        "recently_late": months_since_late < 9,
        "log_revenue": np.log(revenue),
    }
    return Applicants(
        columns, {name: np.asarray(term, dtype=float) for name, term in terms.items()}, has_feed
    )


NONLINEAR = Population(draw, WEIGHTS)
