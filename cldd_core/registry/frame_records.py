"""What is stored about a frame, checked against the ledger. Nothing here reads its rows or checks a role."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from cldd_core.canonical import content_id, digest
from cldd_core.errors import NotFound, Tampered
from cldd_core.registry.access import Caller
from cldd_core.specs.base import Digest
from cldd_core.specs.frame import FrozenFrame, LabelState, Scope
from cldd_core.store import events, witness
from cldd_core.store.holdout_tables import frames

ADDED, LABELLED, UNBLINDED = "frame.added", "frame.labelled", "frame.unblinded"
LOOK, READ, OVERLAPPED = "frame.look", "frame.read", "frame.overlapped"

_BY_ID = sa.select(frames).where(frames.c.id == sa.bindparam("id"))
_NEWEST = (
    sa.select(frames).where(frames.c.series == sa.bindparam("series")).order_by(frames.c.seq.desc()).limit(1)
)


class Labelling(LabelState):
    """The facts of a `frame.labelled` entry, which no team can read."""

    outcomes_final: bool
    blobs: list[Digest]
    notes: list[str]


@dataclass(frozen=True)
class Record:
    frozen: FrozenFrame
    rows_blob: str
    labels: Labelling
    unblinded: str | None
    """Why it is a regression frame."""


@dataclass(frozen=True)
class Counting:
    """The frame of a series that counts at the gate."""

    record: Record
    overlaps: list[events.Facts]

    def summary(self) -> object:
        record = self.record
        return [record.frozen.id, record.labels.label_snapshot, record.unblinded, self.overlaps]


def find(tx: sa.Connection, frame_id: str) -> Record:
    if record := lookup(tx, frame_id):
        return record
    raise NotFound(f"There is no frame {frame_id}.", field="frame_id", remedy="See `cldd frame list`.")


def lookup(tx: sa.Connection, frame_id: str) -> Record | None:
    row = tx.execute(_BY_ID, {"id": frame_id}).first()
    return None if row is None else checked(tx, row)


def newest(tx: sa.Connection, series: str) -> Record | None:
    row = tx.execute(_NEWEST, {"series": series}).first()
    return None if row is None else checked(tx, row)


def counting(tx: sa.Connection, series: str) -> Counting | None:
    """Raises `Tampered` if a successor, a revision, an exposure or an overlap has gone missing."""
    subject = content_id("series", series)
    return witness.confirmed(
        tx, subject, lambda: _counting(tx, series), Counting.summary, f"Series {series!r}"
    )


@contextmanager
def changing(tx: sa.Connection, caller: Caller, series: str) -> Iterator[None]:
    """Goes around every write that `counting` would see."""
    counting(tx, series)
    yield
    if after := _counting(tx, series):
        witness.note(tx, caller.actor, content_id("series", series), after.summary())


def _counting(tx: sa.Connection, series: str) -> Counting | None:
    record = newest(tx, series)
    return Counting(record, events.every(tx, record.frozen.id, OVERLAPPED)) if record else None


def checked(tx: sa.Connection, row: Any) -> Record:
    added, labelled = events.last(tx, row.id, ADDED), events.last(tx, row.id, LABELLED)
    if added is None or labelled is None or not matches(row, added):
        raise Tampered.of(f"Frame {row.id}")
    unblinded = events.last(tx, row.id, UNBLINDED)
    return Record(
        FrozenFrame.model_validate_json(row.body),
        row.blob,
        Labelling.model_validate(labelled["labels"]),
        unblinded["reason"] if unblinded else None,
    )


def matches(row: Any, facts: events.Facts) -> bool:
    stored = {"digest": digest(row.body), "blob": row.blob, "series": row.series, "after": row.seq}
    return all(facts.get(key) == value for key, value in stored.items())


def record_read(tx: sa.Connection, caller: Caller, frame: FrozenFrame, scope: Scope, **facts: object) -> None:
    """A team sees its own reads. Those of validators are filed under no team."""
    team = None if caller.oversees else caller.team
    caller.record(
        tx, READ, frame.id, team, scope=scope, metric_revision=frame.manifest.metric_revision, **facts
    )


def unblind(tx: sa.Connection, caller: Caller, frame_id: str, reason: str) -> None:
    """For good: the first reason stands."""
    if (record := find(tx, frame_id)).unblinded is None:
        with changing(tx, caller, record.frozen.series):
            caller.record(tx, UNBLINDED, frame_id, None, reason=reason)


def record_overlap(tx: sa.Connection, caller: Caller, frame_id: str, fault: str) -> None:
    with changing(tx, caller, find(tx, frame_id).frozen.series):
        caller.record(tx, OVERLAPPED, frame_id, caller.team, of=caller.team, fault=fault)
