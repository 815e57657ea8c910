"""Listing frames, and ending their blindness."""

import sqlalchemy as sa

from cldd_core.canonical import digest_of
from cldd_core.frames.spec import Exposures, Retirement, StoredFrame
from cldd_core.registry.access import Caller, Permission
from cldd_core.registry.frames import frame_records, looks, monitored
from cldd_core.registry.frames.frame_records import Record
from cldd_core.store import events, ledger
from cldd_core.store.database import Database
from cldd_core.store.holdout_tables import frames

EXPOSED = "frame.exposed"


def get(db: Database, caller: Caller, frame_id: str) -> StoredFrame:
    with db.read() as tx:
        return shown(tx, caller, frame_records.find(tx, frame_id))


def list_frames(db: Database, caller: Caller, limit: int, offset: int) -> list[StoredFrame]:
    with db.read() as tx:
        rows = tx.execute(sa.select(frames).order_by(frames.c.seq.desc()).limit(limit).offset(offset)).all()
        return [shown(tx, caller, frame_records.checked(tx, row)) for row in rows]


def retire(db: Database, caller: Caller, frame_id: str, retirement: Retirement) -> StoredFrame:
    caller.require(Permission.GOVERN)
    with ledger.locked(db) as tx:
        frame_records.require_not_replaced(frame_records.find(tx, frame_id))
        if events.last(tx, frame_id, "frame.retired") != {"role": caller.role, "reason": retirement.reason}:
            caller.record(tx, "frame.retired", frame_id, None, reason=retirement.reason)
        frame_records.unblind(tx, caller, frame_id, f"Retired: {retirement.reason}")
    return get(db, caller, frame_id)


def import_exposures(db: Database, caller: Caller, frame_id: str, given: Exposures) -> StoredFrame:
    """Record disclosures made elsewhere. Sending one again adds nothing."""
    caller.require(Permission.GOVERN)
    with ledger.locked(db) as tx:
        frame_records.require_not_replaced(frame_records.find(tx, frame_id))
        recorded = {facts["digest"] for facts in events.every(tx, frame_id, EXPOSED)}
        for key, exposure in {digest_of(each): each for each in given.exposures}.items():
            if key not in recorded:
                caller.record(tx, EXPOSED, frame_id, None, digest=key, **exposure.model_dump())
        frame_records.unblind(tx, caller, frame_id, "It was exposed outside the service.")
    return get(db, caller, frame_id)


def shown(tx: sa.Connection, caller: Caller, record: Record) -> StoredFrame:
    """Describe a frame for the caller. Teams get no notes or reasons, which could reveal outcomes."""
    frozen, labels = record.frozen, record.labels
    spent, left = looks.spent_and_left(tx, frozen)
    later = sa.select(frames.c.id).where(frames.c.series == frozen.series).order_by(frames.c.seq.desc())
    return StoredFrame(
        **dict(frozen),
        mature=labels.mature,
        maturity=labels.maturity,
        label_snapshot=labels.label_snapshot,
        status="regression" if record.unblinded else "blind",
        status_reason=record.unblinded if caller.oversees else None,
        newest=tx.scalar(later.limit(1)) == frozen.id,
        counts_at_gate=frame_records.counts_at_gate(tx, record),
        replaced_by=record.replaced_by,
        outcomes=labels.outcomes if caller.oversees else None,
        looks=frozen.manifest.looks,
        looks_spent=spent,
        looks_left=0 if record.unblinded else left,
        notes=[*labels.notes, *record.obstacles, *_unaccepted(record), *monitored.notes(tx, frozen.id)]
        if caller.oversees
        else [],
    )


def _unaccepted(record: Record) -> list[str]:
    counts = record.labels.outcomes
    if not (record.labels.mature and counts and counts.too_many_unresolved(record.frozen.manifest)):
        return []
    return [
        f"{counts.unresolved:,} mature loans have no outcome, so evaluations are refused. "
        "Send those outcomes, or "
        "count them as bad: "
        f"`cldd frame amend {record.frozen.id} --set accept_unresolved={counts.unresolved}`."
    ]
