"""How far a frame's labels have ripened, and for whom."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from cldd_core.frames.exploration import loan_weights
from cldd_core.frames.frame import Frame
from cldd_core.frames.labels import BAD, UNRESOLVED, Events, Standing, latest
from cldd_core.frames.manifest import Manifest
from cldd_core.frames.slices import BLANK
from cldd_core.frames.spec import FrameMaturity, Lag, Outcomes
from cldd_core.stats.arrays import Flags, Floats, Index
from cldd_core.stats.validation import GRADE_EDGES, Ranking, bin_of

LAG_DAYS = (3, 7, 14, 30, 60, 90, 180, 365, 730, 1095)


def report(
    frame: Frame,
    manifest: Manifest,
    batches: Sequence[Events],
    known: Standing,
    pd: Floats | None,
    accepted: Flags | None = None,
) -> FrameMaturity:
    """Without a policy's decisions, the lender's own are shown."""
    loans, weight = frame.funded & known.decided, loan_weights(frame, manifest)
    kinds = {
        "decided": loans,
        "mature": loans & known.mature,
        "bad": known.bad,
        "resolved": loans & known.resolved,
        "unresolved": loans & known.mature & (known.state == UNRESOLVED),
        "open": loans & ~known.mature,
        "early_defaults": loans & ~known.mature & (known.state == BAD),
    }

    def by(group: Index, names: Sequence[str]) -> list[Outcomes]:
        counts = {kind: np.bincount(group[rows], minlength=len(names)) for kind, rows in kinds.items()}
        sums = {kind: np.bincount(group[rows], weight[rows], len(names)) for kind, rows in kinds.items()}
        found = (
            _outcomes(name, {k: int(counts[k][place]) for k in kinds}, {k: sums[k][place] for k in kinds})
            for place, name in enumerate(names)
        )
        return [outcomes for outcomes in found if outcomes.decided or len(names) == 1]

    groups = {
        "decision": by(
            (frame.approved if accepted is None else accepted).astype(np.intp), ["declined", "accepted"]
        ),
        "eventual outcome": by(latest(len(frame), batches)[0].astype(np.intp), ["unresolved", "good", "bad"]),
    }
    if pd is not None:
        groups["score band"] = by(bin_of(pd), [f"{low:g} to {high:g}" for low, high in pairwise(GRADE_EDGES)])
    for name, values in frame.slices.items():
        groups[f"slice: {name}"] = by(
            np.asarray(values.cat.codes, np.intp) + 1, [BLANK, *values.cat.categories]
        )
    return FrameMaturity(
        as_of=known.as_of,
        provisional=not known.all_mature,
        overall=by(np.zeros(len(frame), np.intp), ["all"])[0],
        by=groups,
        lags=_lags(frame, manifest, known, pd, weight),
    )


def _outcomes(group: str, counts: dict[str, int], weight: dict[str, float]) -> Outcomes:
    loans = weight["decided"]
    return Outcomes(
        group=group,
        **{kind: count for kind, count in counts.items() if kind != "resolved"},
        rate=weight["bad"] / weight["resolved"] if weight["resolved"] else None,
        best_case=(weight["bad"] + weight["early_defaults"]) / loans if loans else None,
        worst_case=(weight["bad"] + weight["unresolved"] + weight["open"]) / loans if loans else None,
    )


def _lags(frame: Frame, manifest: Manifest, known: Standing, pd: Floats | None, weight: Floats) -> list[Lag]:
    """Empty unless the labels are dated."""
    if frame.decided_at is None or not (manifest.columns.event_at or manifest.columns.known_at):
        return []
    full = (manifest.outcome_window_days or 0) + manifest.reporting_lag_days
    order = np.arange(len(frame)) if pd is None else np.argsort(pd)  # each lag then ranks sorted scores
    lags = []
    for days in [*(days for days in LAG_DAYS if days < full), full]:
        then = frame.decided_at + np.timedelta64(days, "D")
        rows = order[((weight > 0) & (then <= np.datetime64(known.as_of)))[order]]
        seen = ((known.state == BAD) & (known.known_at <= then))[rows]
        ranked = Ranking(pd[rows], seen, weight[rows]) if pd is not None and seen.any() else None
        lags.append(
            Lag(
                days=days,
                loans=len(rows),
                prevalence=float(np.average(seen, weights=weight[rows])) if len(rows) else None,
                average_precision=ranked.average_precision() if ranked else None,
            )
        )
    return lags
