"""Calibration and ranking of the PDs themselves, with room for sampling noise.

A model with true PDs is held by the calibration check at most 3 times in 100, and by the ranking check once.
"""

from collections.abc import Mapping

import numpy as np
from pandas import Categorical
from scipy.special import betaincinv, ndtri

from cldd_core.evaluations.performance import has_both
from cldd_core.gate.checks import ModelQuality, PdGroup
from cldd_core.stats.arrays import Flags, Floats, Index
from cldd_core.stats.metrics import effective_size
from cldd_core.stats.validation import GRADE_EDGES, Ranking, bin_of

OVERALL_ALPHA, BANDS_ALPHA, RANKING_ALPHA = 0.01, 0.02, 0.01
IMMATERIAL = 0.005
"""In a band, a gap under both this and a tenth of the frame's mean PD is no error, whatever its multiple."""
LARGEST_ERROR = 1e6
SILENT_DEFAULTS, SEGMENT_ALPHA = 20, 1e-5
"""A segment is checked on its own only if it has no default where its PDs expect this many."""
_FIFTHS = ("safest", "second", "middle", "fourth", "riskiest")


def model_quality(
    pd: Floats,
    bad: Flags,
    weight: Floats,
    entity: Index,
    accepted: Flags,
    segments: Mapping[str, Categorical] | None = None,
) -> ModelQuality:
    if not len(pd):
        return ModelQuality(groups=[], auc_low=0, auc_high=1)

    def group(name: str, rows: Flags, alpha: float, allowance: float) -> PdGroup:
        return _group(name, pd[rows], bad[rows], weight[rows], entity[rows], alpha, allowance)

    overall = group("All loans", np.ones(len(pd), bool), OVERALL_ALPHA, 0)
    # Fifths show a PD that hardly varies. Fixed grades show a fault in a thin tail.
    fifth = np.searchsorted(np.quantile(pd, [0.2, 0.4, 0.6, 0.8], method="lower"), pd)
    grade = bin_of(pd)
    bands = {"The accepted": accepted}
    bands |= {f"The {name} fifth": fifth == place for place, name in enumerate(_FIFTHS)}
    bands |= {
        f"PD {100 * GRADE_EDGES[place]:g}% to {100 * GRADE_EDGES[place + 1]:g}%": grade == place
        for place in range(len(GRADE_EDGES) - 1)
    }
    bands = {name: rows for name, rows in bands.items() if rows.any()}
    allowance = min(IMMATERIAL, overall.mean_pd / 10)
    groups = [group(name, rows, BANDS_ALPHA / len(bands), allowance) for name, rows in bands.items()]
    # A join that missed a whole segment, and filled in good, would hide among the bands.
    for column, values in (segments or {}).items():
        level, names = values.codes + 1, ["(blank)", *values.categories]
        silent = (np.bincount(level, bad) == 0) & (np.bincount(level, pd) >= SILENT_DEFAULTS) & bad.any()
        for place in np.flatnonzero(silent)[:20]:
            groups.append(group(f"{column} = {names[place]}", level == place, SEGMENT_ALPHA, allowance))
    low, high = _auc_limits(pd, bad, weight, entity)
    return ModelQuality(groups=[overall, *groups], auc_low=low, auc_high=high)


def _group(
    name: str, pd: Floats, bad: Flags, weight: Floats, entity: Index, alpha: float, allowance: float
) -> PdGroup:
    """Exact binomial limits at an effective number of loans (Korn and Graubard, 1998)."""
    mean_pd, rate = (min(1.0, float(np.average(values, weights=weight))) for values in (pd, bad))
    # A borrower's loans are taken to default together, and heavy loans may be the risky ones.
    loans = effective_size(np.bincount(entity, weight).astype(float))
    spread = np.square(np.bincount(entity, weight * np.sqrt(pd * (1 - pd)))).sum() / weight.sum() ** 2
    if spread > 0:
        loans = min(loans, max(1.0, mean_pd * (1 - mean_pd) / spread))
    bads, goods = rate * loans, (1 - rate) * loans
    low = float(betaincinv(bads, goods + 1, alpha / 2)) if bads > 0 else 0.0
    high = float(betaincinv(bads + 1, goods, 1 - alpha / 2)) if goods > 0 else 1.0
    error = 1.0
    if not low - allowance <= mean_pd <= high + allowance:
        error = max(low / max(mean_pd, 1e-300), mean_pd / high)
    return PdGroup(
        name=name,
        loans=len(pd),
        mean_pd=mean_pd,
        rate=rate,
        low=low,
        high=high,
        error=min(error, LARGEST_ERROR),
    )


def _auc_limits(pd: Floats, bad: Flags, weight: Floats, entity: Index) -> tuple[float, float]:
    if not has_both(bad):
        return 0.0, 1.0
    auc = Ranking(pd, bad, weight).auc()
    bads, goods = (effective_size(np.bincount(entity, weight * rows).astype(float)) for rows in (bad, ~bad))
    # A few defaults can agree with each other by luck, so the variance is at least that of random scores.
    variance = max(
        np.square(np.bincount(entity, auc.influence)).sum(), (bads + goods + 1) / (12 * bads * goods)
    )
    half = float(ndtri(1 - RANKING_ALPHA) * np.sqrt(variance))
    return max(0.0, auc.value - half), min(1.0, auc.value + half)
