"""An upper bound on a default rate that stays valid for weights and for clusters.

It inverts a test by betting (Waudby-Smith and Ramdas, 2024). If the true rate is r, staking c on each
cluster multiplies capital by 1 + c (r * weight - bad weight), and the product has mean at most 1. By
Markov's inequality it reaches 1 / alpha with chance at most alpha. Clusters must be independent of each
other; within one, defaults may depend on each other in any way.
"""

import math

import numpy as np

from cldd_core.stats.arrays import Floats

LARGEST_STAKE = 0.9


def betting_upper_bound(
    bad_weight: Floats, weight: Floats, alpha: float, near: float, heaviest: float = 0.0
) -> float:
    """One entry per cluster. The stake suits a rate close to `near`, which must not come from the labels.

    `heaviest` is the most that a row could have weighed had it been drawn. The stake must be small enough
    to survive it, or a sample that missed the heavy rows would be taken to speak for them.
    """
    from scipy.optimize import brentq  # slow to import, and only workers need it

    unit = max(heaviest, float(weight.max()))
    size, lost = weight / unit, bad_weight / unit
    needed = -math.log(alpha)
    stake = min(LARGEST_STAKE, math.sqrt(2 * needed / (near * (1 - near) * np.square(size).sum())))

    def surplus(rate: float) -> float:
        return float(np.log1p(stake * (rate * size - lost)).sum()) - needed

    return float(brentq(surplus, 0, 1, xtol=1e-10)) if surplus(1) > 0 else 1.0
