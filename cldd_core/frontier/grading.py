"""Measuring a lever's scores against the truth. Only the loop holds both."""

import math

import numpy as np

from cldd_core.frontier.records import FIGURES, Grade, Totals
from cldd_core.levers.lender import Declines
from cldd_core.stats.arrays import Flags, Floats
from cldd_core.stats.metrics import auc, reliability
from cldd_core.stats.profit import best_cutoff_profit, empc
from cldd_core.stats.sampling import lowest_share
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
        """Scaled to the number of rows, so that a total over `n` is a weighted mean."""
        share = weight[rows] / (weight[rows].mean() if rows.any() else 1)
        sums = {"predicted": pd, "bad": cohort.bad, "true_risk": cohort.true_risk}
        return Totals(n=int(rows.sum()), **{name: (share * each[rows]).sum() for name, each in sums.items()})

    weight = np.ones(len(pd)) if cohort.weight is None else cohort.weight
    profit = weight * cohort.profit
    would_fund = lowest_share(pd, float(np.average(funded, weights=weight)), tie_break, cohort.weight)
    bought = declines.bought_among(len(pd))
    swaps = {
        "both_fund": totals(funded & would_fund),
        "swap_in": totals(graded & would_fund),
        "swap_out": totals(funded & ~would_fund),
        "both_decline": totals(graded & ~would_fund),
    }
    score, bad, declined, moved = pd[graded], cohort.bad[graded], totals(graded), swaps["swap_in"]
    bins, counts = reliability(score, bad, weight[graded]), reliability(score, bad).weight
    area, ece = auc(score, bad, weight[graded]), bins.ece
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
        "swap_in_profit": float(profit[~funded & would_fund & ~bought].sum()),
        "swap_out_profit": float(profit[funded & ~would_fund].sum()),
        "empc": empc(score, bad, weight[graded]),
        "emp_world": best_cutoff_profit(score, profit[graded])
        / float((weight * cohort.amount)[graded].sum()),
    }
    return Grade(
        figures={name: value for name, value in figures.items() if not isinstance(value, str)},
        undefined={name: reason for name, reason in figures.items() if isinstance(reason, str)},
        reliability=tuple(
            Totals(n=int(n), predicted=predicted * (n / (size or 1)), bad=observed * (n / (size or 1)))
            for n, size, predicted, observed in zip(
                counts, bins.weight, bins.predicted, bins.observed, strict=True
            )
        ),
        swaps=swaps,
    )


def unfitted(cohort: Cohort, funded: Flags, declines: Declines, reason: str) -> Grade:
    figures = _without_a_model(cohort, declines.unused(funded), declines)
    undefined = {name: reason for name in FIGURES if name not in figures}
    return Grade(figures=figures, undefined=undefined, unfitted=reason)


def purchases(cohort: Cohort, declines: Declines) -> dict[str, float]:
    bought = np.array(sorted(declines.bought), dtype=np.intp)
    weight = 1 if cohort.weight is None else cohort.weight[bought]
    return {
        "labels_bought": len(bought),
        "label_principal": float((weight * cohort.amount[bought]).sum()),
        "label_cost": 0.0 - float((weight * cohort.profit[bought]).sum()),
    }


def _without_a_model(cohort: Cohort, graded: Flags, declines: Declines) -> dict[str, float]:
    figures = {"declined_n": int(graded.sum()), **purchases(cohort, declines)}
    if graded.any():
        weight = None if cohort.weight is None else cohort.weight[graded]
        figures["declined_rate"] = float(np.average(cohort.bad[graded], weights=weight))
    return figures


def _ratio(top: float, bottom: float, otherwise: str) -> float | str:
    # So small a divisor is a PD of 0 but for rounding, and squaring the ratio would overflow.
    return otherwise if math.isclose(bottom, 0, abs_tol=1e-12) else top / bottom
