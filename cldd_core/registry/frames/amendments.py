"""Amending a frame's manifest, with a ledger entry. Loads pandas."""

import sqlalchemy as sa

from cldd_core.books.spec import TableFile
from cldd_core.books.spelling import listed
from cldd_core.errors import Conflict
from cldd_core.frames import frame_checks
from cldd_core.frames.labels import latest
from cldd_core.frames.manifest import FIRST_REVISION, METRIC_REVISION, Manifest
from cldd_core.frames.spec import Amendment, StoredFrame
from cldd_core.registry.access import Caller, Permission
from cldd_core.registry.frames import frame_records, freezing, looks, status
from cldd_core.registry.frames.frame_records import AMENDED, Record
from cldd_core.registry.frames.rows import load
from cldd_core.store import ledger
from cldd_core.store.database import Database

# These keys cannot change a verdict already given, so they may be amended after a look.
ANY_TIME = {key for key in Manifest.model_fields if key.startswith(("confirm_", "accept_"))} | {
    "metric_revision"
}
UNASKED_AT_FIRST = {"explore_probability", "max_loans_per_borrower"}
"""Facts that a frame of the first metric revision had no way to state."""
WITHOUT_THE_FILE = (
    ANY_TIME | UNASKED_AT_FIRST | {"criteria", "looks", "alpha", "stress_multiple", "economics"}
)


def amend(
    db: Database, caller: Caller, frame_id: str, amendment: Amendment, file: TableFile | None
) -> StoredFrame:
    """With a file, the rows are frozen again as a new frame, which takes this one's place."""
    caller.require(Permission.GOVERN)
    with db.read() as tx:
        record = frame_records.find(tx, frame_id)
    manifest = Manifest.parse(record.frozen.manifest.model_dump(mode="json") | amendment.changes)
    if file:
        return freezing.add(db, caller, file, manifest, replacing=record)
    change(db, caller, record, manifest)
    return status.get(db, caller, frame_id)


def change(db: Database, caller: Caller, record: Record, manifest: Manifest) -> None:
    """Apply a new manifest. No role is checked, since a team's rejudging updates the metric revision."""
    before = record.frozen.manifest
    changed = {key for key, value in manifest if value != getattr(before, key)}
    if not changed:
        return
    with db.read() as tx:
        _require_allowed(tx, record, manifest, changed)
    frame, batches = load(db, record)
    problems = list(frame_checks.problems(frame, manifest, batches, record.labels.maturity.as_of))
    if changed & {"metric_revision", "confirm_features"}:
        problems += filter(None, [frame_checks.leaks(frame, manifest, latest(len(frame), batches)[0])])
    if problems and not caller.oversees:  # the problems could reveal outcomes
        command = f"cldd frame amend {record.frozen.id} --set metric_revision={METRIC_REVISION}"
        raise Conflict(
            f"Frame {record.frozen.id} has something that a validator must confirm first.",
            remedy=f"Ask one to run `{command}`, which says what. Then send this again.",
            code="unconfirmed",
        )
    frame_checks.refuse(problems)
    if "metric_revision" in changed:  # the first revision checked reuse only by ID, within a series
        freezing.require_new_loans(db, frame, manifest, _frozen_before(db, record.frozen.id))
    obstacles = frame_checks.obstacles(frame, manifest)
    with ledger.locked(db) as tx:
        if (now := frame_records.find(tx, record.frozen.id)).frozen.manifest == manifest:
            return
        if now != record:
            raise Conflict("The frame changed meanwhile.", remedy="Send this again.", code="frame-changed")
        _require_allowed(tx, record, manifest, changed)
        with frame_records.changing(tx, caller, manifest.series):
            facts = {"manifest": manifest, "changed": sorted(changed), "obstacles": obstacles}
            caller.record(tx, AMENDED, record.frozen.id, None, **facts)


def _frozen_before(db: Database, frame_id: str) -> list[str]:
    with db.read() as tx:
        every = frame_records.every_id(tx)
    return every[: every.index(frame_id)]


def _require_allowed(tx: sa.Connection, record: Record, manifest: Manifest, changed: set[str]) -> None:
    frame_records.require_blind(record)
    if "metric_revision" in changed and manifest.metric_revision != METRIC_REVISION:
        detail = f"A pin can move only to this release's revision, {METRIC_REVISION}."
        raise Conflict(detail, field="metric_revision", remedy="Give that one.", code="not-amendable")
    free = ANY_TIME | (
        UNASKED_AT_FIRST if record.frozen.manifest.metric_revision == FIRST_REVISION else set()
    )
    if changed - free:
        looks.require_unseen(tx, record.frozen)
    if needs_file := sorted(changed - WITHOUT_THE_FILE):
        detail = f"A change to {listed(needs_file)} means reading the frame's file again."
        raise Conflict(detail, field=needs_file[0], remedy="Send it too, with --file.", code="not-amendable")
