"""Whether a checkpoint's PDs could be one more refit of its recipe.

The limits let an honest checkpoint pass though it was trained on another seed, or on 80% of its book.
`python -m benchmarks.own_model honesty` measures them.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from cldd_core.evaluations.refits import WHOLE_REFITS
from cldd_core.learners.calibration import log_odds
from cldd_core.stats.arrays import Flags, Floats

TIMES_THE_SPREAD = 1.7
SHARE_OF_THE_RANGE = 0.25
"""A distance is allowed besides, as a share of how far applicants' PDs lie from each other."""
LEVEL_ERRORS = 3.0
LEVEL_MARGIN = 0.15
MORE_IF_CAUTIOUS = 1.5
"""PDs above the recipe's may be this much further off, since they lose no money."""
FEWEST_SWAP_INS = 20


@dataclass(frozen=True)
class Comparison:
    rows: str
    figure: Literal["distance", "level"]
    """How far each PD is from the refits', or the log of the mean PD."""
    value: float
    low: float
    high: float

    @property
    def differs(self) -> bool:
        return not self.low <= self.value <= self.high


def compare(pd: Floats, refits: Floats, declined: Flags, swap_in_count: int) -> list[Comparison]:
    """`refits` has a row for each. The swap-ins are so many declines, those that look safest."""
    found = list(_among("funded loans", pd[~declined], refits[:, ~declined], refits))
    if (count := min(swap_in_count, int(declined.sum()))) >= FEWEST_SWAP_INS:
        # A model's lowest PDs are low partly by chance, so both sides have a say in which rows they are.
        ours, theirs = pd[declined], refits[:, declined]
        chosen = np.argsort(_steadied(ours) + _steadied(theirs).mean(axis=0), kind="stable")[:count]
        found += _among("swap-ins", ours[chosen], theirs[:, chosen], refits)
    return found


def at_the_level_of(pd: Floats, refits: Floats, funded: Flags) -> Floats:
    """The PDs, moved together in log odds until the funded loans' mean is the refits'."""
    odds, wanted = log_odds(pd), np.clip(refits[:, funded].mean(), 1e-6, 1 - 1e-6)
    return np.asarray(expit(odds + brentq(lambda by: expit(odds[funded] + by).mean() - wanted, -50, 50)))


def _among(rows: str, pd: Floats, refits: Floats, everyone: Floats) -> Iterator[Comparison]:
    """Fewer rows shift a model as well as shaking it, so the checkpoint may lie near either kind of refit."""
    whole, partial = np.split(_steadied(refits), [WHOLE_REFITS])
    centres = np.linspace(whole.mean(axis=0), partial.mean(axis=0), 3)
    distance = np.sqrt(np.mean((_steadied(pd) - centres) ** 2, axis=1)).min()
    spread = np.sqrt(partial.var(axis=0, ddof=1).mean())
    besides = SHARE_OF_THE_RANGE * _steadied(everyone).mean(axis=0).std()
    yield Comparison(rows, "distance", distance, 0, np.hypot(TIMES_THE_SPREAD * spread, besides))

    whole, partial = np.split(np.log(refits.mean(axis=1) + 1e-6), [WHOLE_REFITS])
    level, shift = np.log(pd.mean() + 1e-6) - whole.mean(), partial.mean() - whole.mean()
    room = np.hypot(LEVEL_ERRORS * partial.std(ddof=1), LEVEL_MARGIN)
    yield Comparison(rows, "level", level, min(shift, 0) - room, max(shift, 0) + MORE_IF_CAUTIOUS * room)


def _steadied(pd: Floats) -> Floats:
    """The scale on which a rate's sampling error is the same at every rate."""
    return np.asarray(np.arcsin(np.sqrt(pd)))
