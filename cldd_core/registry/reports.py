"""Reading sealed reports. Nothing is served or believed until it matches the ledger's digest."""

import json
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from cldd_core.canonical import digest
from cldd_core.errors import Conflict, JobFailed, Tampered
from cldd_core.registry import jobs
from cldd_core.registry.access import Caller
from cldd_core.specs.job import Job
from cldd_core.store import ledger
from cldd_core.store.database import Database
from cldd_core.store.tables import reports

SEALED = "report.sealed"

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
    with db.read() as tx:
        job = _alive(jobs.find(tx, caller, report_id))
        return job if job.state == "running" else load(tx, report_id)


def read_rows(db: Database, caller: Caller, report_id: str) -> Sealed:
    with db.read() as tx:
        require_sealed(jobs.find(tx, caller, report_id))
        return load(tx, report_id, "rows_csv")


def require_sealed(job: Job) -> None:
    if _alive(job).state == "running":
        remedy = f"Wait for it with `cldd report {job.report_id}`."
        raise Conflict(f"Report {job.report_id} is not sealed yet.", remedy=remedy, code="not-sealed")


def load(tx: sa.Connection, report_id: str, part: str = "body") -> Sealed:
    content = tx.scalar(sa.select(reports.c[part]).where(reports.c.id == report_id))
    sealing = ledger.facts_of(tx, report_id, SEALED) or {}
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
