"""Exact one-sided binomial (Clopper-Pearson) bounds, and an interval for a mean.

They assume independent trials.
"""

import math
import statistics
from collections.abc import Sequence

from scipy.special import bdtr, betaincinv, stdtrit


def lower_bound(events: int, trials: int, alpha: float) -> float:
    return float(betaincinv(events, trials - events + 1, alpha)) if events else 0.0


def upper_bound(events: int, trials: int, alpha: float) -> float:
    return 1 - lower_bound(trials - events, trials, alpha)


def rate_needed(trials: int, limit: float, alpha: float, power: float) -> float:
    """The true rate at which the lower bound reaches `limit` with probability `power`."""
    enough = (events for events in range(1, trials + 1) if lower_bound(events, trials, alpha) >= limit)
    return lower_bound(next(enough, trials), trials, power)


def sign_test(wins: int, losses: int) -> float:
    """The exact two-sided p-value for wins and losses being equally likely."""
    return min(1.0, 2 * float(bdtr(min(wins, losses), wins + losses, 0.5)))


def mean_interval(values: Sequence[float], level: float = 0.95) -> tuple[float, float] | None:
    """Student's interval for the mean. None with fewer than two values."""
    if len(values) < 2:
        return None
    mean = statistics.fmean(values)
    half = (
        float(stdtrit(len(values) - 1, (1 + level) / 2)) * statistics.stdev(values) / math.sqrt(len(values))
    )
    return mean - half, mean + half
