"""Label events, and what they showed on any day."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from cldd_core.books.cells import Table
from cldd_core.books.dates import dates
from cldd_core.books.day_numbers import LENDING, LIFETIME, Era
from cldd_core.books.labels import Labels, outcomes
from cldd_core.frames import file_checks
from cldd_core.frames.frame import Days, Frame
from cldd_core.frames.manifest import Manifest
from cldd_core.frames.spec import MaturityCounts
from cldd_core.stats.arrays import Flags, Index

UNRESOLVED, GOOD, BAD = 0, 1, 2
NO_DAY = np.datetime64("NaT", "D")

States = NDArray[np.int8]


@dataclass(frozen=True)
class Events:
    """One batch, with at most one event for a row. An undated frame's events have no days."""

    row: Index
    state: States
    event_at: Days
    known_at: Days

    def take(self, chosen: Flags | Index) -> Events:
        return Events(**{name: values[chosen] for name, values in vars(self).items()})

    def to_bytes(self) -> bytes:
        content = io.BytesIO()
        for values in (self.row.astype("<i4"), self.state, self.event_at, self.known_at):
            np.save(content, values)
        return content.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> Events:
        stream = io.BytesIO(content)
        return cls(*(np.load(stream) for _ in range(4)))


@dataclass(frozen=True)
class Standing:
    """Every row of a frame as it was known on one day."""

    as_of: date | None
    state: States
    known_at: Days
    decided: Flags
    mature: Flags
    counts: MaturityCounts

    @property
    def all_mature(self) -> bool:
        return self.counts.mature == len(self.state)

    @cached_property
    def bad(self) -> Flags:
        """Early defaults are left out: with the good loans still open, they would bias any rate."""
        return np.where(self.mature, self.state == BAD, False)

    @cached_property
    def resolved(self) -> Flags:
        return np.where(self.mature, self.state != UNRESOLVED, False)


def standing(
    frame: Frame, manifest: Manifest, batches: Sequence[Events], as_of: date | None, final: bool = False
) -> Standing:
    state, known_at = latest(len(frame), batches, as_of)
    matures_on = None
    if frame.decided_at is None:
        decided = np.ones(len(frame), bool)
        mature = decided if final else state != UNRESOLVED
        # How many are resolved depends on the labels, so the open counts wait for the attestation.
        counted = len(frame) if final else 0
    else:
        due = frame.decided_at + _days((manifest.outcome_window_days or 0) + manifest.reporting_lag_days)
        decided, mature = frame.decided_at <= np.datetime64(as_of), due <= np.datetime64(as_of)
        counted, matures_on = int(mature.sum()), due.max().item()
    seen = int(decided.sum())
    counts = MaturityCounts(
        as_of=as_of, decided=seen, mature=counted, open=seen - counted, matures_on=matures_on
    )
    return Standing(as_of, state, known_at, decided, mature, counts)


def latest(rows: int, batches: Sequence[Events], as_of: date | None = None) -> tuple[States, Days]:
    """Each row's state in the last batch that was known by `as_of`, or ever, and when it became known."""
    state, known_at = np.zeros(rows, np.int8), np.full(rows, NO_DAY)
    for batch in batches:
        seen = batch if as_of is None else batch.take(~(batch.known_at > np.datetime64(as_of)))
        state[seen.row], known_at[seen.row] = seen.state, seen.known_at
    return state, known_at


def read_outcomes(table: Table, manifest: Manifest, funded: Flags) -> States:
    """What the outcome column says, whatever the window and the dates."""
    name = table.find(manifest.columns.outcome, "columns.outcome")
    resolved, bad = outcomes(
        table, name, funded, bad=manifest.bad, good=manifest.good, unresolved=manifest.unresolved
    )
    return np.select([bad, resolved], [BAD, GOOD], UNRESOLVED).astype(np.int8)


def good_values(table: Table, manifest: Manifest, written: States) -> list[str]:
    """What was read as good where the manifest lists nothing. Later files are held to the same."""
    name = table.find(manifest.columns.outcome, "columns.outcome")
    return [] if manifest.good else list(Labels(table, name, written == GOOD).seen.values())


def read_events(
    table: Table, manifest: Manifest, written: States, decided_at: Days | None, as_of: date | None
) -> Events:
    """One event for each row of a table, numbered in the table's order."""
    columns, state, resolved, bad = manifest.columns, written.copy(), written != UNRESOLVED, written == BAD
    rows, undated = np.arange(len(table)), np.full(len(table), NO_DAY)
    if decided_at is None:
        return Events(rows, state, undated, undated)

    today, closes = np.datetime64(as_of, "D"), decided_at + _days(manifest.outcome_window_days or 0)
    event_at: Days = undated
    stated: Days = undated
    if columns.event_at:
        name = table.find(columns.event_at, "columns.event_at")
        event_at = days(table, name, LENDING)
        dated_good = (written == GOOD) & (event_at >= decided_at)
        file_checks.check_default_dates(table, manifest, name, event_at, closes, dated_good, bad)
        if ignored := int((~np.isnat(event_at) & resolved & ~bad).sum()):
            table.notes.append(f"Ignored the default date on loans whose outcome is good ({ignored:,}).")
        event_at = np.where(bad, event_at, NO_DAY)
        table.refuse(name, event_at < decided_at, "which is before the decision", "Correct it.")
    if columns.known_at:
        name = table.find(columns.known_at, "columns.known_at")
        stated = days(table, name, LENDING)
        early = resolved & ((stated < decided_at) | (stated < event_at))
        table.refuse(name, early, "which is before the decision or the default", "Correct it.")

    # Where defaults are dated, a good loan was known to be good on the day that its window closed.
    implied = np.where(state == GOOD, closes, event_at) if columns.event_at else undated
    known_at = np.where(np.isnat(stated), np.where(np.isnat(implied), today, implied), stated)
    # Until maturity, good may mean only "no default reported yet". It must not ripen unless sent again.
    young = np.fmax(stated, today) < closes + _days(manifest.reporting_lag_days)
    if manifest.confirm_early_repayment:
        premature = (state == GOOD) & young & np.isnat(stated)
    else:
        premature = (state == GOOD) & (young | (stated < closes))
    if premature.any():
        table.notes.append(
            f"Good outcomes from before their loans were mature ({premature.sum():,}) stay unresolved "
            "until they are sent again after the window and the reporting lag have passed."
        )
    if (premature & ~np.isnat(stated)).any():
        table.notes.append(
            "`known_at` may be only when a row was last updated. If it is the day on which a good loan was "
            "repaid and closed, set `confirm_early_repayment: true`."
        )
    state[premature], known_at[premature] = UNRESOLVED, today
    late = event_at > closes
    state[late], known_at[late] = GOOD, closes[late]
    return Events(rows, state, event_at, known_at)


def days(table: Table, name: str, era: Era = LIFETIME) -> Days:
    return dates(table, name, era).astype("datetime64[D]")


def _days(count: int) -> np.timedelta64:
    return np.timedelta64(count, "D")
