"""An interval for a bad rate that holds at every look together, by betting (Waudby-Smith and Ramdas, 2024).

Each of a fixed set of stakes multiplies capital on every loan, by a factor whose mean is 1 at the true rate.
By Ville's
inequality their average ever reaches 1 / alpha with chance at most alpha. The order of the loans plays no
part.
"""

import math

import numpy as np
from scipy.special import logsumexp

from cldd_core.stats.arrays import Flags, Floats

STAKES = 0.9 / 2 ** np.arange(7)
"""As shares of the largest that cannot lose everything."""


def upper_bound(bad: Flags, weight: Floats, alpha: float) -> float:
    """`weight` is the least chance over each loan's own, so it is at most 1."""
    from scipy.optimize import brentq

    def surplus(rate: float) -> float:
        capital = np.log1p(np.outer(STAKES / (1 - rate), weight * (rate - bad))).sum(axis=1)
        return float(logsumexp(capital) + math.log(alpha / len(STAKES)))

    return float(brentq(surplus, 0, 1 - 1e-9, xtol=1e-7)) if surplus(1 - 1e-9) > 0 else 1.0


def interval(bad: Flags, unknown: Flags, weight: Floats, alpha: float) -> tuple[float, float]:
    """A loan whose outcome is unknown counts against each end."""
    return 1 - upper_bound(~bad | unknown, weight, alpha / 2), upper_bound(bad | unknown, weight, alpha / 2)


def half_width(rate: float, loans: float, alpha: float) -> float:
    """About what `interval` gives for so many loans of equal weight."""
    return math.sqrt(2 * rate * (1 - rate) * math.log(len(STAKES) / alpha) / max(loans, 1e-9))


def loans_to_decide(rate: float, limit: float, alpha: float) -> int | None:
    gap = abs(rate - limit)
    return math.ceil((half_width((rate + limit) / 2, 1, alpha) / gap) ** 2) if gap > 1e-4 else None
