"""How a frame's loans count, and signs that its labels or dates do not mean what its validator thinks."""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import bdtr

from cldd_core.books.labels import READS_BAD, READS_GOOD, READS_OPEN, READS_UNFUNDED, label_key
from cldd_core.books.spelling import listed, name_key
from cldd_core.errors import BadInput
from cldd_core.frames.file_checks import to_confirm, too_many_cured
from cldd_core.frames.frame import Days, Frame
from cldd_core.frames.labels import BAD, GOOD, NO_DAY, UNRESOLVED, Events, Standing, States
from cldd_core.frames.manifest import Manifest
from cldd_core.frames.spec import LabelCounts, LabelReason

FEWEST_LATE_DEFAULTS = 5
FALSE_ALARM = 1e-5
"""The chance that a whole extract's defaults seem to stop early."""
MONTHS = (6, 12, 18, 24, 36, 48)
"""Usual windows in months that are not usual in days."""
_NAMES_A_CHARGE_OFF = re.compile(r"(charged?|chg|write|written)off")


def label_counts(frame: Frame, manifest: Manifest, batches: Sequence[Events], known: Standing) -> LabelCounts:
    loans, state, dated = frame.funded & known.decided, known.state, ~np.isnat(_latest(frame, batches)[1])
    window = f"the {manifest.outcome_window_days}-day window"
    mature, young = loans & known.mature, loans & ~known.mature
    if frame.decided_at is None:
        bad = [(known.bad, "have an outcome listed under `bad`")]
        waiting, unknown = "have no outcome yet", "have no outcome listed under `bad` or `good`"
    else:
        bad = [
            (known.bad & dated, f"defaulted inside {window}"),
            (known.bad & ~dated, f"defaulted on no stated day, which counts as inside {window}"),
        ]
        waiting = f"have not passed {window} and the reporting lag"
        unknown = "have no outcome, or were last called good before they were mature"
    groups = [
        *(("bad", rows, why) for rows, why in bad),
        ("good", mature & (state == GOOD) & ~dated, "have an outcome that was read as good"),
        ("good", mature & (state == GOOD) & dated, f"defaulted only after {window}"),
        ("open", young & (state != BAD), waiting),
        ("open", young & (state == BAD), "have defaulted, and count once they are mature"),
        ("open", frame.funded & ~known.decided, "were decided after the as-of day"),
        ("unresolved", mature & (state == UNRESOLVED), f"{unknown}. They count as bad in every bound"),
        ("declined", ~frame.funded, "were not funded, and have no label"),
    ]
    reasons = [
        LabelReason.model_validate({"counts_as": kind, "rows": rows.sum(), "why": why})
        for kind, rows, why in groups
        if rows.any()
    ]
    kinds = ("bad", "good", "open", "unresolved")
    return LabelCounts(
        **{k: sum(r.rows for r in reasons if r.counts_as == k) for k in kinds}, reasons=reasons
    )


def label_problems(
    frame: Frame, manifest: Manifest, batches: Sequence[Events], as_of: date | None
) -> Iterator[BadInput]:
    found = {"confirm_outcome_values": _misread_values(manifest)}
    state, event_at, known_at = _latest(frame, batches)
    found["confirm_cured_loans"] = _defaults_withdrawn(batches, state)
    if frame.decided_at is not None:
        closes = frame.decided_at + np.timedelta64(manifest.outcome_window_days or 0, "D")
        found |= {
            "confirm_outcome_window": _window_in_months(manifest)
            or _late_defaults(manifest, frame.decided_at, state, event_at),
            "confirm_as_of": _stale_file(
                manifest, frame.decided_at, state, event_at, np.datetime64(as_of, "D")
            )
            or _quiet_vintages(frame, manifest, state, np.datetime64(as_of, "D")),
            "confirm_early_repayment": _early_goods(int(((state == GOOD) & (known_at < closes)).sum())),
        }
    for key, problem in found.items():
        if problem and not getattr(manifest, key):
            yield to_confirm(key, *problem)


def _latest(frame: Frame, batches: Sequence[Events]) -> tuple[States, Days, Days]:
    state, (event_at, known_at) = np.zeros(len(frame), np.int8), np.full((2, len(frame)), NO_DAY)
    for batch in batches:
        state[batch.row], event_at[batch.row], known_at[batch.row] = (
            batch.state,
            batch.event_at,
            batch.known_at,
        )
    return state, event_at, known_at


def _misread_values(manifest: Manifest) -> tuple[str, str] | None:
    def among(values: Sequence[str], words: re.Pattern[str]) -> list[str]:
        return [value for value in values if words.fullmatch(label_key(value))]

    remedy = "Check `bad`, `good` and `unresolved`."
    if values := among(manifest.good, READS_BAD):
        return f"`good` lists {listed(values)}, which reads like a default.", remedy
    if values := among(manifest.good, READS_UNFUNDED):
        return f"`good` lists {listed(values)}, which reads like an application that was no loan.", remedy
    if values := among(manifest.bad, READS_GOOD):
        return f"`bad` lists {listed(values)}, which reads like a good loan.", remedy
    if not manifest.columns.decided_at and (values := among(manifest.good, READS_OPEN)):
        return (
            f"`good` lists {listed(values)}, and with no dates nothing shows that those loans are mature.",
            remedy,
        )
    return None


def _defaults_withdrawn(batches: Sequence[Events], state: States) -> tuple[str, str] | None:
    was_bad = np.zeros(len(state), bool)
    for batch in batches:
        was_bad[batch.row[batch.state == BAD]] = True
    withdrawn, defaults = int((was_bad & (state == GOOD)).sum()), int(was_bad.sum())
    if not too_many_cured(withdrawn, defaults):
        return None
    return (
        f"{withdrawn:,} of the {defaults:,} loans that were bad would now count as good.",
        "A loan that defaulted and was then cured, sold or charged off keeps its first default and its date.",
    )


def _window_in_months(manifest: Manifest) -> tuple[str, str] | None:
    if (window := manifest.outcome_window_days) not in MONTHS:
        return None
    return (
        f"`outcome_window_days` is {window}, which reads like months.",
        f"{window} months are {round(window * 365.25 / 12)} days.",
    )


def _late_defaults(
    manifest: Manifest, decided_at: Days, state: States, event_at: Days
) -> tuple[str, str] | None:
    late = (state == GOOD) & ~np.isnat(event_at)
    count, defaults = int(late.sum()), int((late | (state == BAD)).sum())
    usual_share = 0.2 if _NAMES_A_CHARGE_OFF.search(name_key(manifest.columns.event_at or "")) else 0.5
    if count < FEWEST_LATE_DEFAULTS or count <= usual_share * defaults:
        return None
    usual = np.median((event_at - decided_at)[~np.isnat(event_at)].astype(float))
    return (
        f"{count:,} of the {defaults:,} defaults are dated after the "
        f"{manifest.outcome_window_days}-day window, "
        f"and would count as good. Half are dated over {usual:,.0f} days after the decision.",
        "A charge-off comes long after the default. Name the day of the default under `columns.event_at`, "
        "or lengthen `outcome_window_days`.",
    )


def _stale_file(
    manifest: Manifest, decided_at: Days, state: States, event_at: Days, as_of: np.datetime64
) -> tuple[str, str] | None:
    """An extract older than `as_of` shows young loans as good. Its defaults stop where the extract ends."""
    inside = (state == BAD) & ~np.isnat(event_at)
    if not inside.any():
        return None
    recent = np.unique(event_at[~np.isnat(event_at)])[-12:]
    # Defaults may be dated by the month or the quarter, so the next could not have come at once.
    last, slack = recent[-1], 2 * np.append(np.diff(recent), np.timedelta64(3, "D")).max()
    ages = (event_at - decided_at)[inside]
    resolved, good = np.sort(decided_at[state != UNRESOLVED]), np.sort(decided_at[state == GOOD])
    # Each default seen at some age stands for more among the good loans that reached that age later.
    had_reached = np.searchsorted(resolved, last - ages, "right")
    since = np.searchsorted(good, as_of - ages, "right") - np.searchsorted(good, last + slack - ages, "right")
    due = np.maximum(since, 0) / had_reached
    if np.exp(-np.log1p(due).sum()) > FALSE_ALARM:  # the chance that each fell before `last`, given its age
        return None
    return (
        f"The last default is dated {last}. At the earlier pace, "
        f"about {due.sum():,.0f} more would have come by {as_of}, "
        "so loans that were still open may count as good.",
        "Set `as_of` to the day on which the outcomes were extracted.",
    )


def _quiet_vintages(
    frame: Frame, manifest: Manifest, state: States, as_of: np.datetime64
) -> tuple[str, str] | None:
    """An old extract, or missing outcomes filled in as good, leaves vintages short of defaults."""
    assert frame.decided_at is not None
    window = np.timedelta64(manifest.outcome_window_days or 0, "D")
    rows = (state != UNRESOLVED) & (frame.decided_at + window <= as_of)
    day, days = pd.factorize(frame.decided_at[rows], sort=True)
    loans, bads = (np.r_[0, np.bincount(day, each).cumsum()] for each in (None, state[rows] == BAD))
    if not bads[-1]:
        return None
    edges = np.unique(np.searchsorted(loans, np.linspace(0, loans[-1], 21)))
    for first, last in combinations(edges[1:], 2):
        inside, seen = loans[last] - loans[first], int(bads[last] - bads[first])
        # Risk moves with the cycle, so only the latest loans are suspect for having merely fewer defaults,
        # and any are compared with the safer of two other periods.
        latest = last == edges[-1]
        if inside > 0.6 * loans[-1] or (seen and not latest):
            continue
        middle = min(int(np.searchsorted(loans, loans[first] / 2)), first - 1)
        periods = [(0, middle), (middle, first)] if latest else [(0, first), (last, edges[-1])]
        counts = [(bads[b] - bads[a], loans[b] - loans[a]) for a, b in periods if b > a]
        rate, others = min(bad / count for bad, count in counts), sum(count for _, count in counts)
        if bdtr(seen, seen + int(rate * others), inside / (inside + 2 * others)) < 10 * FALSE_ALARM:
            return (
                f"The {inside:,} loans decided from {days[first]} to {days[last - 1]} have {seen:,} "
                f"defaults, where the rate of the others would give {rate * inside:,.0f}.",
                "Check that their outcomes were extracted on `as_of`, and that none was filled in as good.",
            )
    return None


def _early_goods(count: int) -> tuple[str, str] | None:
    """Only in labels stored under the first metric revision. Since then such loans stay unresolved."""
    if not count:
        return None
    return (
        f"{count:,} loans count as good because their `known_at`, inside the window, was taken as the day of "
        "repayment.",
        "If that column says only when a row was last updated, freeze a successor.",
    )
