"""Freezing a frame, and adding the labels that arrive later. Importing this loads pandas."""

import hmac
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta

import pyarrow as pa
import sqlalchemy as sa

from cldd_core.books import storage
from cldd_core.books.spec import TableFile
from cldd_core.books.table import read_table
from cldd_core.canonical import canonical_bytes, content_id, digest
from cldd_core.errors import BadInput, CLDDError, Conflict
from cldd_core.frames import frame_checks, freezing, integrity
from cldd_core.frames.file_checks import to_confirm
from cldd_core.frames.frame import Frame
from cldd_core.frames.ids import id_column
from cldd_core.frames.label_checks import label_counts, label_problems
from cldd_core.frames.labels import Events, latest, standing
from cldd_core.frames.manifest import FIRST_REVISION, Manifest
from cldd_core.frames.relabelling import read_changes
from cldd_core.frames.spec import FramePreview, FrameProblem, FrozenFrame, LabelUpdate, StoredFrame
from cldd_core.registry.access import Caller, Permission
from cldd_core.registry.frames import frame_records, looks, status
from cldd_core.registry.frames.frame_records import ADDED, LABELLED, Labelling, Record
from cldd_core.registry.frames.rows import load, rows_of
from cldd_core.registry.frames.screening import FrameScreen
from cldd_core.store import blobs, holdout_tables, ledger
from cldd_core.store.database import Database
from cldd_core.store.secret import read_secret


@dataclass(frozen=True)
class _Draft:
    id: str
    frame: Frame
    first_labels: Events
    rows_digest: str
    labels: Labelling
    problems: list[BadInput]
    obstacles: list[str]


def preview(db: Database, caller: Caller, file: TableFile, manifest: Manifest) -> FramePreview:
    """How the file's loans would count, and all that would stop it being frozen."""
    caller.require(Permission.GOVERN)
    draft = _read(db, file, manifest, None)
    problems: list[CLDDError] = [*draft.problems]
    (screen := FrameScreen(db, draft.frame, manifest)).check()
    with db.read() as tx:
        stored, monitored = frame_records.every_id(tx), screen.notes(tx)
    try:
        require_new_loans(db, draft.frame, manifest, [] if draft.id in stored else stored)
    except Conflict as reused:
        problems.append(reused)
    assert draft.labels.outcomes
    return FramePreview(
        rows=len(draft.frame),
        outcomes=draft.labels.outcomes,
        problems=[
            FrameProblem(field=each.field, detail=each.detail, remedy=each.remedy) for each in problems
        ],
        notes=[*draft.labels.notes, *draft.obstacles, *monitored],
    )


def add(
    db: Database, caller: Caller, file: TableFile, manifest: Manifest, replacing: Record | None = None
) -> StoredFrame:
    """`replacing` is a frame that nobody has looked at, whose loans may therefore be frozen again."""
    caller.require(Permission.GOVERN)
    replaced = replacing.frozen.id if replacing else None
    draft = _read(db, file, manifest, replaced)
    checked, content, screen = {replaced}, b"", FrameScreen(db, draft.frame, manifest)
    while True:  # until no frame or monitor's update has been added during the checks
        with ledger.locked(db) as tx:
            if draft.id in (stored := frame_records.every_id(tx)):
                break
            if replaced:
                _require_replaceable(tx, replaced)
            unchecked = [each for each in stored if each not in checked]
            if content and not unchecked and screen.is_current(tx):
                _store(tx, caller, draft, manifest, content, replaced)
                screen.record(tx, caller, draft.id)
                break
        frame_checks.refuse(draft.problems)
        require_new_loans(db, draft.frame, manifest, unchecked)
        checked.update(unchecked)
        screen.check()
        if not content:
            blobs.stage(db, content := storage.to_bytes(draft.frame.as_book()))
    return status.get(db, caller, draft.id)


def require_new_loans(db: Database, frame: Frame, manifest: Manifest, earlier_ids: Sequence[str]) -> None:
    for earlier_id in earlier_ids:
        with db.read() as tx:
            earlier = frame_records.find(tx, earlier_id)
        if earlier.replaced_by:
            continue
        if shared := integrity.reused(frame, manifest, rows_of(db, earlier), earlier.frozen.manifest):
            raise Conflict(
                f"It shares {shared} with {earlier_id}, "
                f"an earlier frame in the series {earlier.frozen.series!r}.",
                field="file",
                remedy="A frame needs new loans and IDs. To update that one's outcomes, "
                "use `cldd frame labels`. "
                "To correct it before any look, use `cldd frame amend`.",
                code="rows-reused",
            )


def _read(db: Database, file: TableFile, manifest: Manifest, replaced: str | None) -> _Draft:
    require_past(manifest.as_of)
    secret = _secret(db)
    table = read_table(file, manifest, expect=[name for _, name in manifest.columns if name])
    (frame, first, written, good), notes = freezing.freeze(table, manifest, secret), table.notes
    del table
    pa.default_memory_pool().release_unused()
    rows_digest = _keyed(secret, storage.book_digest(frame.as_book()))
    # The metric revision can be amended, so it is left out of the ID.
    unpinned = manifest.model_copy(update={"metric_revision": FIRST_REVISION})
    parts = [rows_digest, digest(first.to_bytes()), unpinned, *filter(None, [replaced])]
    frame_id = content_id("frame", _keyed(secret, *parts))
    labels = _labelling(
        secret, frame_id, frame, manifest, [first], manifest.as_of, manifest.outcomes_final, notes, good
    )
    problems, obstacles = (
        freezing.problems(frame, manifest, first, written),
        frame_checks.obstacles(frame, manifest),
    )
    return _Draft(frame_id, frame, first, rows_digest, labels, problems, obstacles)


def _require_replaceable(tx: sa.Connection, frame_id: str) -> None:
    record = frame_records.find(tx, frame_id)
    frame_records.require_blind(record)
    looks.require_unseen(tx, record.frozen)
    if frame_records.newest(tx, record.frozen.series) != record:
        detail = f"Frame {frame_id} has a successor, which its replacement would displace."
        raise Conflict(detail, field="frame_id", remedy="Amend it without a file.", code="not-amendable")


def _store(
    tx: sa.Connection, caller: Caller, draft: _Draft, manifest: Manifest, content: bytes, replaced: str | None
) -> None:
    latest, frame, decided = frame_records.newest(tx, manifest.series), draft.frame, draft.frame.decided_at
    predecessor = latest and (latest.frozen.predecessor if latest.frozen.id == replaced else latest.frozen.id)
    if predecessor and decided is not None and not manifest.confirm_older_loans:
        began = frame_records.find(tx, predecessor).frozen.first_decision
        if began and decided.max().item() < began:
            raise to_confirm(
                "confirm_older_loans",
                f"Its loans are all older than those of {predecessor}, which it would replace at the gate.",
                "Freeze a back-test in a series of its own.",
            )
    frozen = FrozenFrame(
        id=draft.id,
        series=manifest.series,
        digest=draft.rows_digest,
        rows=len(frame),
        entities=int(frame.entity_codes.max()) + 1,
        first_decision=None if decided is None else decided.min().item(),
        last_decision=None if decided is None else decided.max().item(),
        predecessor=predecessor,
        manifest=manifest,
    )
    if replaced:
        frame_records.unblind(tx, caller, replaced, f"It was amended, as {draft.id}.", replaced_by=draft.id)
    with frame_records.changing(tx, caller, manifest.series):
        body, blob, after = canonical_bytes(frozen), blobs.put(tx, content), ledger.head(tx).seq
        row = {"id": draft.id, "series": manifest.series, "seq": after, "body": body, "blob": blob}
        tx.execute(holdout_tables.frames.insert(), row)
        facts = {"digest": digest(body), "blob": blob, "series": manifest.series, "after": after}
        caller.record(tx, ADDED, draft.id, None, **facts, obstacles=draft.obstacles, replaces=replaced)
        blobs.put(tx, draft.first_labels.to_bytes())
        caller.record(tx, LABELLED, draft.id, None, labels=draft.labels, events=len(draft.first_labels.row))


def add_labels(
    db: Database, caller: Caller, frame_id: str, file: TableFile | None, update: LabelUpdate
) -> StoredFrame:
    """Append what is new in a file of outcomes, and move the frame's as-of day forward."""
    caller.require(Permission.GOVERN)
    with db.read() as tx:
        record = frame_records.find(tx, frame_id)
    manifest, before = record.frozen.manifest, record.labels
    frame_records.require_not_replaced(record)
    _check_update(update, manifest, before)
    frame, batches = load(db, record)
    as_of, final = update.as_of or before.maturity.as_of, before.outcomes_final or update.outcomes_final
    notes, changes, leak = list(before.notes), None, None
    if file:
        table = read_table(file, manifest, expect=[id_column(manifest), manifest.columns.outcome])
        spelled = manifest.model_copy(update={"good": manifest.good or before.read_as_good})
        changes = read_changes(table, frame, spelled, batches, before.maturity.as_of, as_of)
        if len(changes.row) and changes.to_bytes() != batches[-1].to_bytes():
            batches.append(changes)
            notes += table.notes
            frame_checks.refuse(list(label_problems(frame, manifest, batches, as_of)))
            leak = frame_checks.leaks(frame, manifest, latest(len(frame), batches)[0])
    labels = _labelling(
        _secret(db), frame_id, frame, manifest, batches, as_of, final, notes, before.read_as_good
    )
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
            frame_records.unblind(tx, caller, frame_id, f"Its later labels show a leak. {leak.detail}")
    return status.get(db, caller, frame_id)


def _labelling(
    secret: bytes,
    frame_id: str,
    frame: Frame,
    manifest: Manifest,
    batches: Sequence[Events],
    as_of: date | None,
    final: bool,
    notes: list[str],
    read_as_good: list[str],
) -> Labelling:
    known = standing(frame, manifest, batches, as_of, final)
    # Hash the outcomes only once all are mature, so that earlier snapshots tell a team nothing.
    outcomes = digest(known.state.tobytes()) if known.all_mature else None
    return Labelling(
        mature=known.all_mature,
        maturity=known.counts,
        label_snapshot=_keyed(secret, frame_id, outcomes),
        outcomes_final=final,
        outcomes=label_counts(frame, manifest, batches, known),
        blobs=[digest(batch.to_bytes()) for batch in batches],
        notes=list(dict.fromkeys(notes))[-50:],
        read_as_good=read_as_good,
    )


def _check_update(update: LabelUpdate, manifest: Manifest, before: Labelling) -> None:
    require_past(update.as_of)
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


def require_past(as_of: date | None) -> None:
    if as_of and as_of > datetime.now(UTC).date() + timedelta(days=1):  # allow for time zones
        raise BadInput(f"{as_of} is in the future.", field="as_of", remedy="Give the day of the extract.")


def _secret(db: Database) -> bytes:
    with db.read() as tx:
        return read_secret(tx)


def _keyed(secret: bytes, *parts: object) -> str:
    """Make a keyed digest, so that a team cannot test guesses at the labels against it."""
    return "sha256:" + hmac.new(secret, canonical_bytes(parts), "sha256").hexdigest()
