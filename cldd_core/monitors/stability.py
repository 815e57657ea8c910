"""Whether scores, inputs or the approval rate have moved, by more than their samples could by chance."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import chdtri, ndtri

from cldd_core.monitors import binning
from cldd_core.monitors.portfolio import Bins, Counts, Portfolio, Vintage
from cldd_core.monitors.report import RateShift, Shift, Stability
from cldd_core.monitors.spec import Monitor
from cldd_core.stats.validation import psi

FALSE_SHIFT = 0.02
"""In one update, for the scores and all the inputs together."""
FALSE_APPROVAL_SHIFT = 0.005
REFERENCE_MONTHS, REFERENCE_ROWS = 3, 300
LATEST_ROWS, FEWEST_ROWS = 200, 50


def stability(spec: Monitor, portfolio: Portfolio) -> Stability:
    if portfolio.scores is None:
        return Stability()
    reference, latest = periods(portfolio.vintages)
    alpha = FALSE_SHIFT / (1 + len(portfolio.inputs))

    def shift(name: str, bins: Bins, now: list[list[int]], before: list[list[int]]) -> Shift | None:
        counts = bins.baseline or _summed(before)
        return shift_of(name, bins, _summed(now), counts, spec.limits.psi, alpha)

    inputs = (
        shift(name, bins, [v.inputs[name] for v in latest], [v.inputs[name] for v in reference])
        for name, bins in portfolio.inputs.items()
    )
    return Stability(
        months=[each.month for each in latest],
        reference_months=[each.month for each in reference],
        scores=shift(
            spec.columns.pd, portfolio.scores, [v.scores for v in latest], [v.scores for v in reference]
        ),
        inputs=[each for each in inputs if each],
        approvals=_approvals(latest, reference, spec.limits.approval_shift) if spec.columns.funded else None,
    )


def periods(vintages: Sequence[Vintage]) -> tuple[list[Vintage], list[Vintage]]:
    """The first vintages and the latest. Each takes in further months until it has rows enough."""
    rest = [each for each in vintages if each.scores]
    latest: list[Vintage] = []
    while rest and (not latest or (len(rest) > 1 and _rows(latest) < LATEST_ROWS)):
        latest.insert(0, rest.pop())
    count = REFERENCE_MONTHS
    while count < len(rest) and _rows(rest[:count]) < REFERENCE_ROWS:
        count += 1
    return rest[:count], latest


def shift_of(
    name: str, bins: Bins, now: list[int], before: list[int], limit: float, alpha: float
) -> Shift | None:
    """With no shift, PSI is close to a chi-square times the sum of the inverses of the two sample sizes."""
    rows, reference_rows = sum(now), sum(before)
    if min(rows, reference_rows) < FEWEST_ROWS:
        return None
    shares = np.array([now, before]) / [[rows], [reference_rows]]
    by_chance = chdtri(max(shares.any(axis=0).sum() - 1, 1), alpha) * (1 / rows + 1 / reference_rows)
    value, limit = psi(now, before)[0], max(limit, by_chance)
    most = int(np.abs(shares[0] - shares[1]).argmax())
    return Shift(
        name=name,
        psi=value,
        limit=limit,
        moved=value > limit,
        rows=rows,
        reference_rows=reference_rows,
        bin=binning.labels(bins)[most],
        share=shares[0, most],
        reference_share=shares[1, most],
    )


def reference_scores(vintages: Sequence[Vintage]) -> list[int]:
    return _summed([each.scores for each in periods(vintages)[0]])


def _approvals(latest: list[Vintage], reference: list[Vintage], material: float) -> RateShift | None:
    now, before = (Counts.total(each.counts for each in period) for period in (latest, reference))
    if min(now.applications, before.applications) < FEWEST_ROWS:
        return None
    rate, usual = now.funded / now.applications, before.funded / before.applications
    both = (now.funded + before.funded) / (now.applications + before.applications)
    error = math.sqrt(both * (1 - both) * (1 / now.applications + 1 / before.applications))
    moved = abs(rate - usual) > max(material, -ndtri(FALSE_APPROVAL_SHIFT / 2) * error)
    return RateShift(rate=rate, reference_rate=usual, moved=moved)


def _rows(vintages: Sequence[Vintage]) -> int:
    return sum(each.counts.applications for each in vintages)


def _summed(counts: Sequence[Sequence[int]]) -> list[int]:
    return [sum(column) for column in zip(*counts, strict=True)]
