"""When defaults come: the share of a window's defaults that is due by each age."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from cldd_core.monitors.portfolio import Vintage
from cldd_core.stats.arrays import Flags, Floats, Index

MONTH = 31
LEARNED_FROM_MONTHS = 36
"""The curve comes from the open vintages and this many mature ones."""
MOST_UNDATED = 0.1
FEWEST_MATURE_DEFAULTS = 20


def ticks(days: ArrayLike) -> Index:
    """Days on a calendar whose months all end on the 31st. A vintage's age is counted from its month's first.

    Lenders book defaults at month ends, and this keeps those at the same age in every vintage.
    """
    day = np.asarray(days).astype("datetime64[D]")
    month = day.astype("datetime64[M]")
    last = (day + np.timedelta64(1, "D")).astype("datetime64[M]") > month
    within = np.where(last, MONTH - 1, (day - month).astype(np.intp))
    return np.asarray(MONTH * month.astype(np.intp) + within, np.intp)


@cache
def tick(day: date) -> int:
    return int(ticks(np.datetime64(day)))


def matures_on(month: date, window_days: int) -> date:
    """The day on which the window of a month's last loan closes."""
    return (month + timedelta(MONTH)).replace(day=1) + timedelta(window_days - 1)


def oldest_age(window_days: int) -> int:
    return MONTH * (window_days // 30 + 3)


@dataclass(frozen=True)
class Curve:
    due: Floats
    """By age, up to `oldest_age`."""
    step_variance: Floats
    """Of the logarithm of each step, which every earlier age shares."""
    learned: bool
    """False until a vintage is mature. `due` is then only an upper bound."""
    defaults: int

    def variance(self, ages: Index, weights: Floats) -> float:
        """Of the sum of `weights * due[ages]`, by the delta method."""
        earlier = np.cumsum(np.bincount(ages, weights * self.due[ages], len(self.due)))[:-1]
        return float(self.step_variance[1:] @ earlier**2)


def learn(defaults: Floats, ages: Index, learned: bool) -> Curve:
    """The chain ladder, run back from the oldest age seen (Lynden-Bell's estimate for truncated data).

    `defaults` has a row for each vintage and a column for each age. A vintage's level of risk cancels out,
    so young and bad vintages can teach the curve too. Ages that none has reached count as all due.
    """
    reached = np.arange(defaults.shape[1]) <= ages[:, None]
    # One more than were seen, so that no age has nothing due.
    so_far = (defaults.cumsum(axis=1) * reached).sum(axis=0) + 1
    new = (defaults * reached).sum(axis=0)
    due = np.append(np.cumprod((1 - new / so_far)[:0:-1])[::-1], 1)
    return Curve(due, new / (so_far * (so_far - new)), learned, int(new.sum()))


class Development:
    """Vintages' defaults by age, on the last day that the files cover."""

    def __init__(self, vintages: Sequence[Vintage], horizon: date, window_days: int) -> None:
        self.oldest = oldest_age(window_days)
        self.ages = np.array([tick(horizon) - tick(each.month) for each in vintages], np.intp)
        self.mature: Flags = np.array([matures_on(v.month, window_days) <= horizon for v in vintages], bool)
        self.defaults = np.zeros((len(vintages), self.oldest + 1))
        for row, vintage in zip(self.defaults, vintages, strict=True):
            row[list(vintage.defaults)] = list(vintage.defaults.values())
        bad = np.array([each.risk.bad for each in vintages])
        self.dated: Flags = self.defaults.sum(axis=1) >= (1 - MOST_UNDATED) * bad

        # Small books look further back, until they have enough mature defaults.
        mature_defaults = np.cumsum((bad * self.mature * self.dated)[::-1])[::-1] - bad * self.mature
        recent = (self.ages < self.oldest + MONTH * LEARNED_FROM_MONTHS) | (mature_defaults < 200)
        teaching = self.dated & recent
        self.curve = learn(
            self.defaults[teaching],
            np.where(self.mature, self.oldest, self.ages)[teaching],
            learned=bool(bad[teaching & self.mature].sum() >= FEWEST_MATURE_DEFAULTS),
        )
        # A vintage that was lent early in its month is older than its age says.
        day = np.array([each.mean_day for each in vintages])
        usual = np.average(day, weights=bad * teaching + 1e-9) if len(day) else 0
        self._lead = np.maximum(usual - day, 0).astype(np.intp)

    def on_curve(self, ages: Index) -> Index:
        """Where each vintage stands on the curve at these ages."""
        return np.clip(ages + self._lead, 0, self.oldest)

    @property
    def now(self) -> Index:
        return np.where(self.mature, self.oldest, self.on_curve(self.ages))

    def defaults_after(self, ages: Index) -> Floats:
        found: Floats = (self.defaults * (np.arange(self.oldest + 1) > ages[:, None])).sum(axis=1)
        return found
