"""What is stored about a frame, checked against the ledger. Nothing here reads its rows or checks a role."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from cldd_core.canonical import content_id, digest
from cldd_core.errors import Conflict, NotFound, Tampered
from cldd_core.frames.manifest import FIRST_REVISION, Manifest
from cldd_core.frames.spec import FrozenFrame, LabelCounts, LabelState, Scope
from cldd_core.registry.access import Caller
from cldd_core.spec import Digest, omitted_at
from cldd_core.store import events, state_digests
from cldd_core.store.holdout_tables import frames

ADDED, LABELLED, UNBLINDED = "frame.added", "frame.labelled", "frame.unblinded"
LOOK, READ, OVERLAPPED = "frame.look", "frame.read", "frame.overlapped"
AMENDED = "frame.amended"

_BY_ID = sa.select(frames).where(frames.c.id == sa.bindparam("id"))
_NEWEST = (
    sa.select(frames).where(frames.c.series == sa.bindparam("series")).order_by(frames.c.seq.desc()).limit(1)
)


class Labelling(LabelState):
    """The facts of a `frame.labelled` entry, which no team can read."""

    outcomes_final: bool
    blobs: list[Digest]
    notes: list[str]
    outcomes: LabelCounts | None = None
    read_as_good: list[str] = omitted_at([])
    """The outcome that the first file's good loans had, where the manifest lists none."""


@dataclass(frozen=True)
class Record:
    frozen: FrozenFrame
    """With its manifest as last amended."""
    rows_blob: str
    labels: Labelling
    unblinded: str | None
    """Why it is a regression frame."""
    replaced_by: str | None
    obstacles: list[str]
    """Why no policy could pass on it. They name slices, so they are for validators."""


@dataclass(frozen=True)
class Counting:
    """The frame of a series that counts at the gate."""

    record: Record
    overlaps: list[events.Facts]
    successor: str | None
    """The series' newest frame, if that is another and is still immature."""

    def summary(self) -> object:
        record = self.record
        state = [record.frozen.id, record.labels.label_snapshot, record.unblinded, self.overlaps]
        return [*state, self.successor] if self.successor else state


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


def every_id(tx: sa.Connection) -> list[str]:
    """Of all series, in the order in which they were frozen."""
    return list(tx.scalars(sa.select(frames.c.id).order_by(frames.c.seq)))


def in_force(tx: sa.Connection, latest: Record) -> Record:
    """The series' newest frame, unless that is immature and the last mature one is still blind."""
    record = latest
    while not record.labels.mature and record.frozen.predecessor:
        if (earlier := lookup(tx, record.frozen.predecessor)) is None:
            raise Tampered.of(f"Frame {record.frozen.predecessor}")
        record = earlier
    # Never fall back to a first-revision frame: nothing passes on it, and stored summaries omit it.
    usable = (
        record.labels.mature
        and not record.unblinded
        and record.frozen.manifest.metric_revision != FIRST_REVISION
    )
    return record if usable else latest


def counts_at_gate(tx: sa.Connection, record: Record) -> bool:
    latest = newest(tx, record.frozen.series)
    return latest is not None and in_force(tx, latest).frozen.id == record.frozen.id


def require_blind(record: Record) -> None:
    require_not_replaced(record)
    if record.unblinded:
        detail = f"Frame {record.frozen.id} was exposed or retired, so nothing can pass on it."
        raise Conflict(detail, field="frame_id", remedy="Use a successor with new loans.", code="not-blind")


def require_not_replaced(record: Record) -> None:
    """Refuse a replaced frame. Free evaluations on it would expose its blind replacement's loans."""
    if record.replaced_by:
        detail = f"Frame {record.frozen.id} was amended, and is now {record.replaced_by}."
        raise Conflict(detail, field="frame_id", remedy="Use that ID.", code="frame-replaced")


def counting(tx: sa.Connection, series: str) -> Counting | None:
    """Raises `Tampered` if a successor, a revision, an exposure or an overlap has gone missing."""
    subject = content_id("series", series)
    return state_digests.confirmed(
        tx, subject, lambda: _counting(tx, series), Counting.summary, f"Series {series!r}"
    )


@contextmanager
def changing(tx: sa.Connection, caller: Caller, series: str) -> Iterator[None]:
    """Wrap a write that affects `counting`: verify the series before it, and record its state after."""
    counting(tx, series)
    yield
    if after := _counting(tx, series):
        state_digests.note(tx, caller.actor, content_id("series", series), after.summary())


def _counting(tx: sa.Connection, series: str) -> Counting | None:
    if (latest := newest(tx, series)) is None:
        return None
    record = in_force(tx, latest)
    successor = None if record is latest else latest.frozen.id
    return Counting(record, events.every(tx, record.frozen.id, OVERLAPPED), successor)


def checked(tx: sa.Connection, row: Any) -> Record:
    added, labelled = events.last(tx, row.id, ADDED), events.last(tx, row.id, LABELLED)
    if added is None or labelled is None or not matches(row, added):
        raise Tampered.of(f"Frame {row.id}")
    unblinded, frozen = events.last(tx, row.id, UNBLINDED) or {}, FrozenFrame.model_validate_json(row.body)
    if amended := events.last(tx, row.id, AMENDED):
        frozen = frozen.model_copy(update={"manifest": Manifest.model_validate(amended["manifest"])})
    return Record(
        frozen,
        row.blob,
        Labelling.model_validate(labelled["labels"]),
        unblinded.get("reason"),
        unblinded.get("replaced_by"),
        (amended or added).get("obstacles", []),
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


def unblind(tx: sa.Connection, caller: Caller, frame_id: str, reason: str, **facts: object) -> None:
    """Mark a frame as no longer blind, permanently. Only the first reason is recorded."""
    if (record := find(tx, frame_id)).unblinded is None:
        with changing(tx, caller, record.frozen.series):
            caller.record(tx, UNBLINDED, frame_id, None, reason=reason, **facts)


def record_overlap(tx: sa.Connection, caller: Caller, frame_id: str, fault: str) -> None:
    with changing(tx, caller, find(tx, frame_id).frozen.series):
        caller.record(tx, OVERLAPPED, frame_id, caller.team, of=caller.team, fault=fault)
