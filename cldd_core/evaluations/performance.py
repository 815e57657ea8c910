"""Discrimination and calibration on the loans whose outcome is settled."""

import numpy as np

from cldd_core.evaluations.detail import Estimate, Performance, RatingGrade
from cldd_core.stats.arrays import Flags, Floats, Index
from cldd_core.stats.metrics import BINS, effective_size, reliability
from cldd_core.stats.validation import GRADE_EDGES, Linearised, Ranking, bin_of, jeffreys_p, mean

NO_LOANS = "No loan is mature and resolved."
ONE_CLASS = "It needs both good and bad loans."


def grade_counts(pd: Floats, weight: Floats) -> list[int]:
    """Weighted, and scaled to add up to the number of rows."""
    return [round(count) for count in np.bincount(bin_of(pd), weight / weight.mean(), len(GRADE_EDGES) - 1)]


def has_both(bad: Flags) -> bool:
    return bool(bad.any() and not bad.all())


def estimate(statistic: Linearised, entity: Index, least: float = -np.inf, most: float = np.inf) -> Estimate:
    if (interval := statistic.interval(entity)) is None:
        return Estimate(value=statistic.value, undefined="An interval needs two entities.")
    return Estimate(value=statistic.value, low=max(least, interval[0]), high=min(most, interval[1]))


def performance(pd: Floats, bad: Flags, weight: Floats, entity: Index) -> Performance:
    missing = Estimate(value=None, undefined=ONE_CLASS if len(pd) else NO_LOANS)
    figures = dict.fromkeys(("auc", "gini", "ks", "average_precision", "brier", "ece"), missing)
    if len(pd):
        figures["brier"] = estimate(mean(np.square(pd - bad), weight), entity, 0, 1)
        figures["ece"] = Estimate(value=reliability(pd, bad, weight).ece)
    if has_both(bad):
        ranking = Ranking(pd, bad, weight)
        auc = ranking.auc()
        figures["auc"] = estimate(auc, entity, 0, 1)
        figures["gini"] = estimate(Linearised(2 * auc.value - 1, 2 * auc.influence), entity, -1, 1)
        figures["ks"] = Estimate(value=ranking.ks())
        figures["average_precision"] = Estimate(value=ranking.average_precision())
    return Performance(
        loans=len(pd),
        bad=int(bad.sum()),
        reliability=_grades(pd, bad, weight, np.arange(BINS + 1) / BINS),
        grades=_grades(pd, bad, weight, GRADE_EDGES),
        **figures,
    )


def _grades(pd: Floats, bad: Flags, weight: Floats, edges: Floats) -> list[RatingGrade]:
    grades, bins = [], bin_of(pd, edges)
    for place in np.flatnonzero(np.bincount(bins)):
        rows = bins == place
        mean_pd, rate = (float(np.average(values[rows], weights=weight[rows])) for values in (pd, bad))
        loans = effective_size(weight[rows])
        grades.append(
            RatingGrade(
                low=edges[place],
                high=edges[place + 1],
                loans=int(rows.sum()),
                bad=int(bad[rows].sum()),
                mean_pd=mean_pd,
                rate=rate,
                jeffreys_p=jeffreys_p(rate * loans, loans, min(1, mean_pd)),
            )
        )
    return grades
