"""Reading a frame's features and outcomes. Each read is recorded in the ledger first."""

from datetime import date

from cldd_core.errors import BadInput
from cldd_core.frames.spec import FrameMaturity, Scope
from cldd_core.registry.access import Caller, Permission
from cldd_core.registry.frames import frame_records
from cldd_core.registry.frames.frame_records import Record
from cldd_core.store import ledger
from cldd_core.store.database import Database


def features(db: Database, caller: Caller, frame_id: str, policy_digest: str | None = None) -> bytes:
    # Imported here so that commands that read no table do not wait for pandas.
    from cldd_core.frames.ids import features_csv
    from cldd_core.registry.frames.rows import rows_of

    caller.require(Permission.SUBMIT)
    record = _opened(
        db, caller, frame_id, "features", policy_digests=[policy_digest] if policy_digest else []
    )
    return features_csv(rows_of(db, record), record.frozen.manifest)


def maturity(db: Database, caller: Caller, frame_id: str, as_of: date | None = None) -> FrameMaturity:
    from cldd_core.frames.labels import standing
    from cldd_core.frames.maturity import report
    from cldd_core.registry.frames.rows import load

    caller.require(Permission.GOVERN)
    with db.read() as tx:
        day = day_of(frame_records.find(tx, frame_id), as_of)
    record = _opened(db, caller, frame_id, "provisional", as_of=day, policy_digests=[])
    manifest, (frame, batches) = record.frozen.manifest, load(db, record)
    known = standing(frame, manifest, batches, day, record.labels.outcomes_final)
    return report(frame, manifest, batches, known, frame.incumbent_pd)


def day_of(record: Record, as_of: date | None) -> date | None:
    """The day to rebuild figures for: by default the latest."""
    known_to = record.labels.maturity.as_of
    if as_of and not record.frozen.manifest.columns.decided_at:
        raise BadInput("The frame is undated.", field="as_of", remedy="Leave `as_of` out.")
    if as_of and known_to and as_of > known_to:
        raise BadInput(
            f"The labels run only to {known_to}.", field="as_of", remedy="Give that day or an earlier one."
        )
    return as_of or known_to


def _opened(db: Database, caller: Caller, frame_id: str, scope: Scope, **facts: object) -> Record:
    with ledger.locked(db) as tx:
        record = frame_records.find(tx, frame_id)
        frame_records.record_read(tx, caller, record.frozen, scope, **facts)
    return record
