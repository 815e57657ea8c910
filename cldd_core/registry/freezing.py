"""Freezing a frame, and adding the labels that arrive later. Importing this loads pandas."""

import hmac
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import pyarrow as pa
import sqlalchemy as sa

from cldd_core.books import storage
from cldd_core.books.table import read_table
from cldd_core.canonical import canonical_bytes, content_id, digest
from cldd_core.errors import BadInput, Conflict
from cldd_core.holdout import freezing, integrity
from cldd_core.holdout.frame import Frame
from cldd_core.holdout.ids import id_column
from cldd_core.holdout.labels import Events, latest, standing
from cldd_core.holdout.relabelling import read_changes
from cldd_core.registry import frame_records, frames
from cldd_core.registry.access import Caller, Permission
from cldd_core.registry.frame_records import ADDED, LABELLED, Labelling, Record
from cldd_core.registry.inputs import StoredInputs
from cldd_core.specs.frame import FrozenFrame, LabelUpdate, StoredFrame
from cldd_core.specs.manifest import METRIC_REVISION, Manifest
from cldd_core.store import blobs, holdout_tables, ledger
from cldd_core.store.database import Database
from cldd_core.store.secret import read_secret


def add(db: Database, caller: Caller, file: Path, manifest: Manifest) -> StoredFrame:
    caller.require(Permission.GOVERN)
    _require_past(manifest.as_of)
    secret = _secret(db)
    table = read_table(file, manifest, expect=[name for _, name in manifest.columns if name])
    (frame, first), notes = freezing.freeze(table, manifest, secret), table.notes
    del table
    pa.default_memory_pool().release_unused()
    if manifest.metric_revision != METRIC_REVISION:
        notes.append(
            f"This release computes the metric revision {METRIC_REVISION}, so nothing can pass here."
        )

    book = frame.as_book()
    rows_digest = _keyed(secret, storage.book_digest(book))
    frame_id = content_id("frame", _keyed(secret, rows_digest, digest(first.to_bytes()), manifest))
    labels = _labelling(
        secret, frame_id, frame, manifest, [first], manifest.as_of, manifest.outcomes_final, notes
    )
    content, decided = storage.to_bytes(book), frame.decided_at
    while (earlier := _earlier_frames(db, frame_id, frame, manifest)) is not None:
        frozen = FrozenFrame(
            id=frame_id,
            series=manifest.series,
            digest=rows_digest,
            rows=len(frame),
            entities=int(frame.entity_codes.max()) + 1,
            first_decision=None if decided is None else decided.min().item(),
            last_decision=None if decided is None else decided.max().item(),
            predecessor=earlier[-1] if earlier else None,
            manifest=manifest,
        )
        blobs.stage(db, content)
        with ledger.locked(db) as tx, frame_records.changing(tx, caller, manifest.series):
            # Should another frame have joined the series meanwhile, it is checked on the next round.
            if _ids_in(tx, manifest.series) == earlier:
                body, blob, after = canonical_bytes(frozen), blobs.put(tx, content), ledger.head(tx).seq
                row = {"id": frame_id, "series": manifest.series, "seq": after, "body": body, "blob": blob}
                tx.execute(holdout_tables.frames.insert(), row)
                facts = {"digest": digest(body), "blob": blob, "series": manifest.series, "after": after}
                caller.record(tx, ADDED, frame_id, None, **facts)
                blobs.put(tx, first.to_bytes())
                caller.record(tx, LABELLED, frame_id, None, labels=labels, events=len(first.row))
    return frames.get(db, caller, frame_id)


def add_labels(
    db: Database, caller: Caller, frame_id: str, file: Path | None, update: LabelUpdate
) -> StoredFrame:
    """Append what is new in a file of outcomes, and move the frame's as-of day forward."""
    caller.require(Permission.GOVERN)
    with db.read() as tx:
        record = frame_records.find(tx, frame_id)
    manifest, before = record.frozen.manifest, record.labels
    _check_update(update, manifest, before)
    frame, batches = load(db, record)
    as_of, final = update.as_of or before.maturity.as_of, before.outcomes_final or update.outcomes_final
    notes, changes, leak = list(before.notes), None, None
    if file:
        table = read_table(file, manifest, expect=[id_column(manifest), manifest.columns.outcome])
        changes = read_changes(table, frame, manifest, batches, before.maturity.as_of, as_of)
        if len(changes.row) and changes.to_bytes() != batches[-1].to_bytes():
            batches.append(changes)
            notes += table.notes
            leak = freezing.find_leak(frame, latest(len(frame), batches)[0])
    labels = _labelling(_secret(db), frame_id, frame, manifest, batches, as_of, final, notes)
    with ledger.locked(db) as tx:
        if frame_records.find(tx, frame_id).labels not in (before, labels):
            remedy = "Send the file again."
            raise Conflict("Other labels reached this frame meanwhile.", remedy=remedy, code="labels-changed")
        if labels != before:
            blobs.put(tx, batches[-1].to_bytes())
            with frame_records.changing(tx, caller, manifest.series):
                count = len(changes.row) if changes else 0
                caller.record(tx, LABELLED, frame_id, None, labels=labels, events=count)
        if leak:
            frame_records.unblind(tx, caller, frame_id, f"Its later labels show a leak. {leak}")
    return frames.get(db, caller, frame_id)


def load(db: Database, record: Record) -> tuple[Frame, list[Events]]:
    inputs = StoredInputs(db)
    return rows_of(db, record), [Events.from_bytes(inputs.blob(blob)) for blob in record.labels.blobs]


def rows_of(db: Database, record: Record) -> Frame:
    return Frame.from_bytes(StoredInputs(db).blob(record.rows_blob))


def _earlier_frames(db: Database, frame_id: str, frame: Frame, manifest: Manifest) -> list[str] | None:
    """The series so far, once none of it is found in the new frame. None if the frame is already stored."""
    with db.read() as tx:
        records = [frame_records.find(tx, each) for each in _ids_in(tx, manifest.series)]
    earlier = [record.frozen.id for record in records]
    if frame_id in earlier:
        return None
    for record in records:
        keyed = bool(manifest.columns.id and record.frozen.manifest.columns.id)
        if integrity.reuses_rows(frame, rows_of(db, record), keyed):
            raise Conflict(
                f"The file reuses rows of {record.frozen.id}, an earlier frame of this series.",
                field="file",
                remedy="A successor needs new loans and IDs. To update outcomes, use `cldd frame labels`.",
                code="rows-reused",
            )
    return earlier


def _ids_in(tx: sa.Connection, series: str) -> list[str]:
    table = holdout_tables.frames
    return list(tx.scalars(sa.select(table.c.id).where(table.c.series == series).order_by(table.c.seq)))


def _labelling(
    secret: bytes,
    frame_id: str,
    frame: Frame,
    manifest: Manifest,
    batches: Sequence[Events],
    as_of: date | None,
    final: bool,
    notes: list[str],
) -> Labelling:
    known = standing(frame, manifest, batches, as_of, final)
    # Only what a verdict can depend on, and only once there can be one: until then it tells a team nothing.
    outcomes = digest(known.state.tobytes()) if known.all_mature else None
    return Labelling(
        mature=known.all_mature,
        maturity=known.counts,
        label_snapshot=_keyed(secret, frame_id, outcomes),
        outcomes_final=final,
        blobs=[digest(batch.to_bytes()) for batch in batches],
        notes=list(dict.fromkeys(notes))[-50:],
    )


def _check_update(update: LabelUpdate, manifest: Manifest, before: Labelling) -> None:
    _require_past(update.as_of)
    if manifest.columns.decided_at and update.outcomes_final:
        raise BadInput(
            "This frame matures by its dates.", field="outcomes_final", remedy="Give `as_of` instead."
        )
    if manifest.columns.decided_at and update.as_of is None:
        raise BadInput(
            "The labels have no date.", field="as_of", remedy="Give the day on which they were known."
        )
    if update.as_of and before.maturity.as_of and update.as_of < before.maturity.as_of:
        detail = f"The frame's labels already run to {before.maturity.as_of}."
        raise BadInput(detail, field="as_of", remedy="Give that day or a later one.")


def _require_past(as_of: date | None) -> None:
    if as_of and as_of > datetime.now(UTC).date() + timedelta(days=1):  # it may be tomorrow somewhere
        raise BadInput(f"{as_of} is in the future.", field="as_of", remedy="Give the day of the extract.")


def _secret(db: Database) -> bytes:
    with db.read() as tx:
        return read_secret(tx)


def _keyed(secret: bytes, *parts: object) -> str:
    """A digest that a team can compare with another, but not with a guess at the labels."""
    return "sha256:" + hmac.new(secret, canonical_bytes(parts), "sha256").hexdigest()
