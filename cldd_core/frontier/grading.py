"""Measuring a lever's scores against the truth. Only the loop holds both."""

import math

import numpy as np

from cldd_core.frontier.records import FIGURES, Grade, Totals
from cldd_core.levers.lender import Declines
from cldd_core.stats.arrays import Flags, Floats
from cldd_core.stats.metrics import auc, reliability
from cldd_core.stats.profit import best_cutoff_profit, empc
from cldd_core.stats.sampling import lowest
from cldd_core.worlds.cohort import Cohort

NO_SWAP_INS = "The challenger funds none of the declines, so nothing moves."


def grade(cohort: Cohort, funded: Flags, pd: Floats, declines: Declines, tie_break: Floats) -> Grade:
    """Grade on the declines that the lever did not use."""
    graded = declines.unused(funded)
    if not graded.any():
        return unfitted(cohort, funded, declines, "The lever used every decline, so none is left to grade.")
    if not ((pd >= 0) & (pd <= 1)).all():
        return unfitted(cohort, funded, declines, "The model gave a score that is not a probability.")

    def totals(rows: Flags) -> Totals:
        return Totals(
            n=int(rows.sum()),
            predicted=pd[rows].sum(),
            bad=cohort.bad[rows].sum(),
            true_risk=cohort.true_risk[rows].sum(),
        )

    would_fund = lowest(pd, int(funded.sum()), tie_break)
    bought = declines.bought_among(len(pd))
    swaps = {
        "both_fund": totals(funded & would_fund),
        "swap_in": totals(graded & would_fund),
        "swap_out": totals(funded & ~would_fund),
        "both_decline": totals(graded & ~would_fund),
    }
    score, bad, declined, moved = pd[graded], cohort.bad[graded], totals(graded), swaps["swap_in"]
    bins = reliability(score, bad)
    area, ece = auc(score, bad), bins.ece
    no_ratio = "The swap-ins are all given a PD of 0." if moved.n else NO_SWAP_INS
    figures = _without_a_model(cohort, graded, declines) | {
        "declined_mean_pd": declined.predicted / declined.n,
        "declined_ece": "There are no declines to grade." if ece is None else ece,
        "declined_auc": "The declines are all good or all bad." if area is None else area,
        "observed_ratio": _ratio(declined.bad, declined.predicted, "The declines are all given a PD of 0."),
        "swap_in_n": moved.n,
        "swap_in_rate": _ratio(moved.bad, moved.n, NO_SWAP_INS),
        "swap_in_mean_pd": _ratio(moved.predicted, moved.n, NO_SWAP_INS),
        "swap_in_true_risk": _ratio(moved.true_risk, moved.n, NO_SWAP_INS),
        "swap_in_ratio": _ratio(moved.true_risk, moved.predicted, no_ratio),
        # A bought loan is in label_cost already. A decline with a made-up label is still worth money.
        "swap_in_profit": float(cohort.profit[~funded & would_fund & ~bought].sum()),
        "swap_out_profit": float(cohort.profit[funded & ~would_fund].sum()),
        "empc": empc(score, bad),
        "emp_world": best_cutoff_profit(score, cohort.profit[graded]) / float(cohort.amount[graded].sum()),
    }
    return Grade(
        figures={name: value for name, value in figures.items() if not isinstance(value, str)},
        undefined={name: reason for name, reason in figures.items() if isinstance(reason, str)},
        reliability=tuple(
            Totals(n=int(n), predicted=predicted, bad=observed)
            for n, predicted, observed in zip(bins.weight, bins.predicted, bins.observed, strict=True)
        ),
        swaps=swaps,
    )


def unfitted(cohort: Cohort, funded: Flags, declines: Declines, reason: str) -> Grade:
    figures = _without_a_model(cohort, declines.unused(funded), declines)
    undefined = {name: reason for name in FIGURES if name not in figures}
    return Grade(figures=figures, undefined=undefined, unfitted=reason)


def _without_a_model(cohort: Cohort, graded: Flags, declines: Declines) -> dict[str, float]:
    bought = np.array(sorted(declines.bought), dtype=np.intp)
    figures = {
        "declined_n": int(graded.sum()),
        "labels_bought": len(bought),
        "label_principal": float(cohort.amount[bought].sum()),
        "label_cost": 0.0 - float(cohort.profit[bought].sum()),
    }
    return figures | ({"declined_rate": float(cohort.bad[graded].mean())} if graded.any() else {})


def _ratio(top: float, bottom: float, otherwise: str) -> float | str:
    # So small a divisor is a PD of 0 but for rounding, and squaring the ratio would overflow.
    return otherwise if math.isclose(bottom, 0, abs_tol=1e-12) else top / bottom
