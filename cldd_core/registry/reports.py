"""Serving sealed reports to those who may read them, and recording each reading of an evaluation."""

from typing import Any

from cldd_core.errors import Conflict, Forbidden, JobFailed, NotFound
from cldd_core.frames.spec import Scope
from cldd_core.records.job import Job
from cldd_core.registry import jobs
from cldd_core.registry.access import Caller
from cldd_core.registry.frames import frame_records, monitored
from cldd_core.store import events, ledger
from cldd_core.store.database import Database
from cldd_core.store.sealed import Sealed, load_report

RELEASED = "report.released"


def read(db: Database, caller: Caller, report_id: str) -> Sealed | Job:
    """The report, or its job while that is still running."""
    job = _alive(jobs.get(db, caller, report_id))
    return job if job.state == "running" else _served(db, caller, job, "body")


def read_sealed(db: Database, caller: Caller, report_id: str) -> Sealed:
    return _served(db, caller, jobs.get(db, caller, report_id), "body")


def read_rows(db: Database, caller: Caller, report_id: str) -> Sealed:
    return _served(db, caller, jobs.get(db, caller, report_id), "rows_csv")


def read_detail(db: Database, caller: Caller, report_id: str) -> Sealed:
    """An evaluation's figures: for validators, and for its team once a validator has released them."""
    with db.read() as tx:
        job = jobs.find(tx, caller, report_id)
        if not caller.oversees and events.last(tx, report_id, RELEASED) is None:
            remedy = "A validator can release it with `cldd release`, which ends the frame's blindness."
            raise Forbidden("Only validators may read a report's detail.", remedy=remedy)
    require_detail(job)
    return _served(db, caller, job, "detail")


def record_read(db: Database, caller: Caller, evaluation: dict[str, Any], scope: Scope) -> None:
    with ledger.locked(db) as tx:
        frame = frame_records.find(tx, evaluation["frame_id"]).frozen
        frame_records.record_read(tx, caller, frame, scope, **read_facts(evaluation))


def read_facts(evaluation: dict[str, Any]) -> dict[str, object]:
    return {
        "report_id": evaluation["id"],
        "policy_digests": [c["policy_digest"] for c in evaluation["candidates"]],
    }


def _served(db: Database, caller: Caller, job: Job, part: str) -> Sealed:
    require_sealed(job)
    if job.kind == "monitor":
        monitored.admit(db, caller, job.report_id)
    with db.read() as tx:
        sealed = load_report(tx, job.report_id, part)
        evaluation = load_report(tx, job.report_id).document() if job.kind == "evaluation" else None
    if evaluation:
        record_read(db, caller, evaluation, "detail" if part == "detail" else "verdict")
    return sealed


def require_detail(job: Job) -> None:
    if job.kind != "evaluation":
        raise NotFound(f"A {job.kind} has no detail.", field="report_id", remedy="Read the report itself.")
    require_sealed(job)


def require_sealed(job: Job) -> None:
    if _alive(job).state == "running":
        remedy = f"Wait for it with `cldd report {job.report_id}`."
        raise Conflict(f"Report {job.report_id} is not sealed yet.", remedy=remedy, code="not-sealed")


def _alive(job: Job) -> Job:
    if job.state in ("failed", "cancelled"):
        remedy = f"`cldd retry {job.report_id}` carries on with the same draws and no new charge."
        raise JobFailed(
            f"Report {job.report_id} was not sealed. {job.cause}", remedy=remedy, code=f"job-{job.state}"
        )
    return job
