"""Finding a blind frame's loans in teams' monitors, whichever came first. Importing this loads pandas.

The comparing is done outside the ledger's lock. Inside it, each screen says whether it has seen everything.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import sqlalchemy as sa

from cldd_core.books import storage
from cldd_core.books.book import Book
from cldd_core.errors import Conflict
from cldd_core.frames.frame import Frame
from cldd_core.frames.integrity import KeyedRows, in_common
from cldd_core.frames.manifest import Manifest
from cldd_core.registry.access import NO_TEAM, Caller
from cldd_core.registry.frames import frame_records, monitored
from cldd_core.registry.frames.rows import rows_of
from cldd_core.registry.inputs import StoredInputs
from cldd_core.store import events, ledger
from cldd_core.store.database import Database
from cldd_core.store.monitor_tables import monitor_updates, monitors

_OPEN_TO_TEAMS = (
    sa.select(monitor_updates, monitors.c.team)
    .join(monitors)
    .where(monitors.c.team != NO_TEAM, monitor_updates.c.applications.is_not(None))
    .order_by(monitor_updates.c.number)
)


class FrameScreen:
    """A new frame, against the loans that monitors already have."""

    def __init__(self, db: Database, frame: Frame, manifest: Manifest) -> None:
        self._db, self._frame, self._manifest = db, frame, manifest
        self._checked: set[str] = set()
        self._first_shared: dict[str, Any] = {}

    def check(self) -> None:
        with self._db.read() as tx:
            updates = self._unchecked(tx)
        for update in updates:
            if update.monitor_id not in self._first_shared:
                book = storage.from_bytes(StoredInputs(self._db).blob(update.applications))
                if _shares_loans(self._frame, self._manifest, book):
                    self._first_shared[update.monitor_id] = update
            self._checked.add(update.id)

    def is_current(self, tx: sa.Connection) -> bool:
        return not self._unchecked(tx)

    def notes(self, tx: sa.Connection) -> list[str]:
        return [
            _note(each.monitor_id, each.team, _was_seen(tx, each)) for each in self._first_shared.values()
        ]

    def record(self, tx: sa.Connection, caller: Caller, frame_id: str) -> None:
        for update in self._first_shared.values():
            _withhold(tx, caller, update.monitor_id, update.team, frame_id, _was_seen(tx, update))

    def _unchecked(self, tx: sa.Connection) -> list[Any]:
        return [update for update in tx.execute(_OPEN_TO_TEAMS) if update.id not in self._checked]


class UpdateScreen:
    """An update's new loans, against the blind frames. It refuses a team that sends a frame's loans."""

    def __init__(self, db: Database, caller: Caller, monitor_id: str, team: str, new: Book | None) -> None:
        self._caller, self._monitor_id, self._team = caller, monitor_id, team
        self._shared: list[str] = []
        with db.read() as tx:
            self._frames = frame_records.every_id(tx)
            done = {facts["frame_id"] for facts in events.every(tx, monitor_id, monitored.WITHHELD)}
            records = [frame_records.find(tx, each) for each in self._frames if each not in done]
        if new is None or team == NO_TEAM:
            return
        for record in (each for each in records if not each.unblinded):
            frame, frozen = rows_of(db, record), record.frozen
            if _shares_loans(frame, frozen.manifest, new):
                if not caller.oversees:
                    resolved = new.take(np.flatnonzero(new.known))
                    raise self._refusal(db, frozen.id, _shares_loans(frame, frozen.manifest, resolved))
                self._shared.append(frozen.id)

    def is_current(self, tx: sa.Connection) -> bool:
        return frame_records.every_id(tx) == self._frames

    def record(self, tx: sa.Connection, number: int) -> None:
        monitored.record_seen(tx, self._caller, self._monitor_id, number)
        for frame_id in self._shared:
            _withhold(tx, self._caller, self._monitor_id, self._team, frame_id, seen=False)

    def _refusal(self, db: Database, frame_id: str, with_outcomes: bool) -> Conflict:
        detail = f"The file holds loans of the blind frame {frame_id}."
        if with_outcomes:
            fault = f"The team sent outcomes of the frame's loans to its monitor {self._monitor_id}."
            detail += " Your team has their outcomes, so its policies can no longer pass on that frame."
            with ledger.locked(db) as tx:
                if fault not in (
                    facts["fault"] for facts in events.every(tx, frame_id, frame_records.OVERLAPPED)
                ):
                    frame_records.record_overlap(tx, self._caller, frame_id, fault)
        remedy = "Leave those loans out, or have a validator send the file. Nothing in it was stored."
        return Conflict(detail, field="file", remedy=remedy, code="frame-integrity")


def _shares_loans(frame: Frame, manifest: Manifest, book: Book) -> bool:
    """Loans, and not borrowers: a frame's borrower may well come back for another."""
    if not len(book):
        return False
    sides = [
        replace(rows, entities=None) for rows in (KeyedRows.of_frame(frame, manifest), KeyedRows.of(book))
    ]
    if frame.decided_at is not None:
        days = (np.asarray(each.decided_at, "datetime64[D]").astype(float) for each in (frame, book))
        dated = zip(sides, days, strict=True)
        sides = [replace(rows, features=rows.features.assign(**{"(decided at)": day})) for rows, day in dated]
    return in_common(sides[0], sides[1]) is not None


def _was_seen(tx: sa.Connection, update: Any) -> bool:
    return bool(monitored.seen_up_to(tx, update.monitor_id) >= update.number)


def _withhold(
    tx: sa.Connection, caller: Caller, monitor_id: str, team: str, frame_id: str, seen: bool
) -> None:
    caller.record(tx, monitored.WITHHELD, monitor_id, team, frame_id=frame_id)
    caller.record(tx, monitored.MONITORED, frame_id, None, note=_note(monitor_id, team, seen))
    if seen:
        fault = f"The team has seen the frame's loans in its monitor {monitor_id}."
        frame_records.record_overlap(tx, replace(caller, team=team), frame_id, fault)


def _note(monitor_id: str, team: str, seen: bool) -> str:
    spoiled = " That team has already sent or read it, so its policies cannot pass on this frame."
    return f"It shares loans with {monitor_id}, which is withheld from the team {team!r}.{spoiled * seen}"
