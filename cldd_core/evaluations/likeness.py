"""Whether a checkpoint's PDs could be one more refit of its recipe.

The limits were set so that an honest checkpoint passes, though it was trained on other rows, on another
seed or on columns prepared in another way. `python -m benchmarks.own_model honesty` measures them.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from cldd_core.learners.calibration import log_odds
from cldd_core.stats.arrays import Flags, Floats

TIMES_THE_SPREAD = 2.0
SHARE_OF_THE_RANGE = 0.25
"""A distance is allowed besides, as a share of how far applicants' PDs lie from each other."""
LEVEL_ERRORS = 3.0
LEVEL_MARGIN = 0.12
FEWEST_SWAP_INS = 20


@dataclass(frozen=True)
class Comparison:
    """One figure for the checkpoint, and the most that it may be."""

    rows: str
    figure: str
    value: float
    limit: float

    @property
    def differs(self) -> bool:
        return not abs(self.value) <= self.limit


def compare(pd: Floats, refits: Floats, declined: Flags, swap_in_count: int) -> list[Comparison]:
    """`refits` has a row for each. The swap-ins are so many declines, those that look safest."""
    found = list(_among("funded loans", pd[~declined], refits[:, ~declined], refits))
    if (count := min(swap_in_count, int(declined.sum()))) >= FEWEST_SWAP_INS:
        # A model's lowest PDs are low partly by chance, so each side picks half of the rows.
        ours, theirs = pd[declined], refits[:, declined]
        chosen = np.argsort(_steadied(ours) + _steadied(theirs).mean(axis=0), kind="stable")[:count]
        found += _among("swap-ins", ours[chosen], theirs[:, chosen], refits)
    return found


def at_the_level_of(pd: Floats, refits: Floats, funded: Flags) -> Floats:
    """The PDs, moved together in log odds until the funded loans' mean is the refits'."""
    odds, wanted = log_odds(pd), np.clip(refits[:, funded].mean(), 1e-6, 1 - 1e-6)
    return np.asarray(expit(odds + brentq(lambda by: expit(odds[funded] + by).mean() - wanted, -50, 50)))


def _among(rows: str, pd: Floats, refits: Floats, everyone: Floats) -> Iterator[Comparison]:
    steady = _steadied(refits)
    distance = np.sqrt(np.mean((_steadied(pd) - steady.mean(axis=0)) ** 2))
    spread = np.sqrt(steady.var(axis=0, ddof=1).mean())
    besides = SHARE_OF_THE_RANGE * _steadied(everyone).mean(axis=0).std()
    yield Comparison(rows, "distance", float(distance), float(np.hypot(TIMES_THE_SPREAD * spread, besides)))
    ours, theirs = np.log(pd.mean() + 1e-6), np.log(refits.mean(axis=1) + 1e-6)
    limit = np.hypot(LEVEL_ERRORS * theirs.std(ddof=1), LEVEL_MARGIN)
    yield Comparison(rows, "level", float(ours - theirs.mean()), float(limit))


def _steadied(pd: Floats) -> Floats:
    """The scale on which a rate's sampling error is the same at every rate."""
    return np.asarray(np.arcsin(np.sqrt(pd)))
