"""Releasing an evaluation's figures to its team."""

from cldd_core.frames.spec import StoredFrame
from cldd_core.registry import jobs, reports
from cldd_core.registry.access import Caller, Permission
from cldd_core.registry.frames import frame_records, status
from cldd_core.store import events, ledger
from cldd_core.store.database import Database
from cldd_core.store.sealed import load_report


def release(db: Database, caller: Caller, report_id: str) -> StoredFrame:
    """Let a report's team read its detail. The frame is never blind again."""
    caller.require(Permission.GOVERN)
    with ledger.locked(db) as tx:
        job = jobs.find(tx, caller, report_id)
        reports.require_detail(job)
        frame_id = load_report(tx, report_id).document()["frame_id"]
        if events.last(tx, report_id, reports.RELEASED) is None:
            caller.record(tx, reports.RELEASED, report_id, job.team, frame_id=frame_id)
            caller.record(tx, "frame.released", frame_id, job.team, scope="detail", report_id=report_id)
        frame_records.unblind(tx, caller, frame_id, f"The detail of {report_id} was released to its team.")
    return status.get(db, caller, frame_id)
