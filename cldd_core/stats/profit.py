"""What a score is worth in money. A cutoff never splits a tie."""

import numpy as np

from cldd_core.stats.arrays import Flags, Floats
from cldd_core.stats.metrics import totals_by_score

# The constants of Verbraken, Bravo, Weber and Baesens (2014). Other losses are uniform from 0 to 1.
CHANCE_OF_NO_LOSS = 0.55
CHANCE_OF_FULL_LOSS = 0.10
RETURN_ON_GOOD_LOAN = 0.2644


def empc(score: Floats, bad: Flags, weight: Floats | None = None) -> float:
    """Expected maximum profit for credit scoring: the gain, per unit lent, over funding everyone."""
    from scipy.optimize import isotonic_regression  # slow to import, and only workers need it

    weight = np.ones(len(bad)) if weight is None else weight
    bads, rows = totals_by_score(score, weight * bad, weight)
    # Isotonic blocks are the edges of the ROC curve's convex hull. The best cutoff for any loss
    # declines exactly the blocks in which that loss outweighs the return given up.
    starts = isotonic_regression(bads / rows, weights=rows).blocks[:-1]
    saved = np.add.reduceat(bads, starts)
    forgone = RETURN_ON_GOOD_LOAN * np.add.reduceat(rows - bads, starts)
    worth_declining = saved > forgone
    gain_at_full_loss = (saved - forgone)[worth_declining]
    gain_at_uniform_loss = gain_at_full_loss**2 / (2 * saved[worth_declining])
    uniform = 1 - CHANCE_OF_NO_LOSS - CHANCE_OF_FULL_LOSS
    return float(
        (CHANCE_OF_FULL_LOSS * gain_at_full_loss + uniform * gain_at_uniform_loss).sum() / weight.sum()
    )


def best_cutoff_profit(score: Floats, profit: Floats) -> float:
    """The most that funding every row up to some score earns. Funding nobody earns 0."""
    (by_score,) = totals_by_score(score, profit)
    return float(np.cumsum(by_score).max(initial=0.0))
