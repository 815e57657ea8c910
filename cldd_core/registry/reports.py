"""Reading sealed reports. Nothing is served or believed until it matches the ledger's digest."""

import json
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from cldd_core.canonical import digest
from cldd_core.errors import Conflict, Forbidden, JobFailed, NotFound, Tampered
from cldd_core.registry import frame_records, jobs
from cldd_core.registry.access import Caller
from cldd_core.specs.frame import Scope
from cldd_core.specs.job import Job
from cldd_core.store import events, ledger
from cldd_core.store.database import Database
from cldd_core.store.tables import reports

SEALED, RELEASED = "report.sealed", "report.released"

# Each stored part of a report, and the key of its digest in the sealing entry.
PARTS = {"body": "digest", "rows_csv": "rows_digest", "detail": "detail_digest"}


@dataclass(frozen=True)
class Sealed:
    content: bytes
    digest: str

    def document(self) -> dict[str, Any]:
        parsed: dict[str, Any] = json.loads(self.content)
        return parsed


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
    with db.read() as tx:
        sealed = load(tx, job.report_id, part)
        evaluation = load(tx, job.report_id).document() if job.kind == "evaluation" else None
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


def load(tx: sa.Connection, report_id: str, part: str = "body") -> Sealed:
    content = tx.scalar(sa.select(reports.c[part]).where(reports.c.id == report_id))
    sealing = events.first(tx, report_id, SEALED) or {}
    if content is None or digest(content) != sealing.get(PARTS[part]):
        raise Tampered.of(f"Report {report_id}")
    return Sealed(content, sealing[PARTS[part]])


def _alive(job: Job) -> Job:
    if job.state in ("failed", "cancelled"):
        remedy = f"`cldd retry {job.report_id}` carries on with the same draws and no new charge."
        raise JobFailed(
            f"Report {job.report_id} was not sealed. {job.cause}", remedy=remedy, code=f"job-{job.state}"
        )
    return job
