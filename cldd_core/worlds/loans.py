"""What a loan earns. The timing of defaults is assumed, not fitted."""

import numpy as np

from cldd_core.specs.world import LoanTerms
from cldd_core.stats.arrays import Flags, Floats

LATE_SHARE = 0.225
"""The share of defaults that come after the term."""
EARLIEST = 0.05
"""The first default comes this far through the term: day 3 of 60."""
SHAPE = (2.2, 2.3)


def draw_returns(terms: LoanTerms, bad: Flags, rng: np.random.Generator) -> Floats:
    """Each loan's profit as a share of its principal."""
    elapsed = EARLIEST + (1 - EARLIEST) * rng.beta(*SHAPE, len(bad))
    paid = np.round(elapsed * terms.term_days) / terms.term_days
    # A default after the term loses what the mean default inside it does.
    paid[rng.random(len(bad)) < LATE_SHARE] = EARLIEST + (1 - EARLIEST) * SHAPE[0] / sum(SHAPE)
    paid[~bad] = 1
    interest = terms.apr * terms.term_days / 365
    return terms.fee + paid * (1 + interest) + (1 - paid) * terms.recovery_rate - 1
