"""What people call each record. A name plays no part in an ID or a verdict."""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import sqlalchemy as sa

from cldd_core.books.spelling import tidy
from cldd_core.errors import NotFound, Tampered
from cldd_core.registry.access import Caller, Permission
from cldd_core.registry.frames import frame_records
from cldd_core.render import words
from cldd_core.render.naming import RECORD_ID
from cldd_core.store import events, ledger, tables
from cldd_core.store.database import Database, as_datetime

NAMED = "record.named"
_NAMEABLE = {"book": tables.books, "report": tables.jobs}


def give(db: Database, caller: Caller, record_id: str, name: str) -> None:
    """Name a book or a report. The others carry their names in their specs."""
    caller.require(Permission.SUBMIT)
    what = "book" if record_id.startswith("book_") else "report"
    with ledger.locked(db) as tx:
        team = caller.fetch(tx, sa.select(_NAMEABLE[what].c.team), what, record_id).team
        if _given(tx, record_id) != name:
            caller.record(tx, NAMED, record_id, team, name=name)


def after_file(db: Database, caller: Caller, book_id: str, file_name: str | None) -> None:
    """Name a new book after its file. A client that sends a table from memory gives no real file name."""
    if (name := of_file(file_name)) and Names(db, caller).given(book_id) is None:
        give(db, caller, book_id, name)


def of_file(file_name: str | None) -> str | None:
    stem, dot, _ = (file_name or "").removesuffix(".gz").rpartition(".")
    return tidy(stem)[:200] if dot else None


class Names:
    """Looks names up for one caller, once each. A record that the caller may not see has none."""

    def __init__(self, db: Database, caller: Caller) -> None:
        self._db, self._caller = db, caller
        self._found: dict[str, str | None] = {}

    def __call__(self, record_id: str) -> str | None:
        with self._db.read() as tx:
            return self.within(tx, record_id)

    def given(self, record_id: str) -> str | None:
        """Only a name that somebody chose."""
        with self._db.read() as tx:
            return _given(tx, record_id) and self.within(tx, record_id)

    def in_report(self, sealed: bytes) -> dict[str, str]:
        """By ID, for the records that a report mentions."""
        with self._db.read() as tx:
            mentioned = sorted(set(RECORD_ID.findall(sealed.decode())))
            return {each: name for each in mentioned if (name := self.within(tx, each))}

    def within(self, tx: sa.Connection, record_id: str) -> str | None:
        if record_id not in self._found:
            self._found[record_id] = None
            readers: dict[str, Callable[[sa.Connection, str], str | None]] = {
                "book": self._book,
                "frame": self._frame,
                "report": self._report,
            }
            # The record's own page says so if it was altered.
            with suppress(NotFound, Tampered):
                read = readers.get(record_id.partition("_")[0], self._as_recorded)
                self._found[record_id] = read(tx, record_id)
        return self._found[record_id]

    def _as_recorded(self, tx: sa.Connection, record_id: str) -> str | None:
        """The name in a record's first ledger entry."""
        chain = tables.ledger
        visible = sa.true() if record_id.startswith("standard_") else self._caller.sees(chain)
        first = sa.select(chain.c.body).where(chain.c.subject == record_id, visible).order_by(chain.c.seq)
        body = tx.scalar(first.limit(1))
        return json.loads(body)["facts"].get("name") if body else None

    def _book(self, tx: sa.Connection, book_id: str) -> str | None:
        row = self._caller.fetch(tx, sa.select(tables.books.c.created_at), "book", book_id)
        added = events.first(tx, book_id, "book.added") or {}
        unnamed = (
            f"{words.plural(added.get('rows', 0), 'row')} added {words.day(as_datetime(row.created_at))}"
        )
        return _given(tx, book_id) or unnamed

    def _frame(self, tx: sa.Connection, frame_id: str) -> str:
        frame = frame_records.find(tx, frame_id).frozen
        if frame.first_decision and frame.last_decision:
            return f"{frame.series}, {words.period(frame.first_decision, frame.last_decision)}"
        return f"{frame.series}, {words.plural(frame.rows, 'row')}"

    def _report(self, tx: sa.Connection, report_id: str) -> str:
        job = self._caller.fetch(tx, sa.select(tables.jobs.c.kind, tables.jobs.c.plan), "report", report_id)
        if given := _given(tx, report_id):
            return given
        plan = json.loads(job.plan)
        asked = plan.get("request", plan)

        def named(*keys: str) -> list[str]:
            ids = (asked[key] for key in keys if asked.get(key))
            return [name for each in ids if (name := self.within(tx, each))]

        subjects = named("policy_id", "monitor_id", "experiment_id") or _recipe(asked)
        subjects += filter(None, (self.within(tx, each) for each in asked.get("together_with", [])))
        worlds = asked.get("worlds") or [asked.get("world") or {}]
        books = [self.within(tx, world["book_id"]) for world in worlds if "book_id" in world]
        places = named("frame_id", "book_id") or list(filter(None, books))
        kind = words.kind(job.kind)
        return words.sentences(
            f"Provisional {kind.lower()}" if asked.get("provisional") else kind,
            f"of {words.listed(subjects)}" if subjects else None,
            f"on {words.listed(places)}" if places else None,
            f"as of {asked['as_of']}" if asked.get("as_of") else None,
            f"under {asked['standard']}" if asked.get("standard") else None,
        )


def _recipe(asked: dict[str, Any]) -> list[str]:
    recipe = asked.get("recipe")
    return [f"{recipe['learner']['kind']} with {recipe['lever']['kind']}"] if recipe else []


def _given(tx: sa.Connection, record_id: str) -> str | None:
    return (events.last(tx, record_id, NAMED) or {}).get("name")
