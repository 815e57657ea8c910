"""Starting, watching, cancelling and retrying jobs of any kind."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

import sqlalchemy as sa

from cldd_core.canonical import canonical_bytes, content_id
from cldd_core.errors import Busy, Conflict
from cldd_core.kinds import job_kind
from cldd_core.records.job import Job, Progress
from cldd_core.registry import books
from cldd_core.registry.access import Caller, Permission
from cldd_core.registry.inputs import StoredInputs
from cldd_core.spec import Spec
from cldd_core.store import ledger, queue
from cldd_core.store.database import Database, Now, as_datetime
from cldd_core.store.tables import jobs

MAX_RUNNING_JOBS = 200
MAX_UNFINISHED_UNITS = 100_000

# The plan is left out: a qualification's holds seeds that stay hidden until it is sealed.
_STATUS = sa.select(*(column for column in jobs.c if column.name != "plan"))


class QueueFull(Busy):
    default_code = "queue-full"


def explore(
    db: Database,
    caller: Caller,
    kind: str,
    plan: Spec,
    book_ids: Iterable[str],
    drawing_on: Job | None = None,
) -> Job:
    """Start a job that costs no budget and never counts at the gate, such as a sweep."""
    caller.require(Permission.SUBMIT)
    owners = books.require_visible(db, caller, book_ids)
    team = caller.team_for([*owners, drawing_on.team] if drawing_on else owners)
    report_id = content_id("report", team, kind, plan)
    units = split(db, kind, plan)
    with ledger.locked(db) as tx:
        return lookup(tx, report_id) or start(tx, caller, report_id, team, kind, plan, units)


def split(db: Database, kind: str, plan: Spec, inputs: StoredInputs | None = None) -> list[bytes]:
    """Check a plan and cut it into units. Call it before taking the lock: it may read a large book."""
    return [canonical_bytes(unit) for unit in job_kind(kind).split(plan, inputs or StoredInputs(db))]


def start(
    tx: sa.Connection,
    caller: Caller,
    report_id: str,
    team: str,
    kind: str,
    plan: Spec,
    units: Sequence[bytes],
    first_units: int | None = None,
    /,
    **facts: object,
) -> Job:
    """Queue a new job inside `ledger.locked`. `facts` go into its ledger entry."""
    identity = {"id": report_id, "team": team, "kind": kind, "plan": canonical_bytes(plan)}
    tx.execute(jobs.insert().values(**identity, state="running", created_at=Now(), total=len(units), done=0))
    _require_room(tx, team)
    queue.enqueue(tx, report_id, team, units, first_units)
    caller.record(tx, f"{kind}.submitted", report_id, team, **facts)
    return find(tx, caller, report_id)


def lookup(tx: sa.Connection, report_id: str) -> Job | None:
    """Find a job with no access check. For an ID that a user supplied, use `find`."""
    row = tx.execute(_STATUS.where(jobs.c.id == report_id)).first()
    return None if row is None else _shown(row)


def find(tx: sa.Connection, caller: Caller, report_id: str) -> Job:
    return _shown(caller.fetch(tx, _STATUS, "report", report_id))


def get(db: Database, caller: Caller, report_id: str) -> Job:
    with db.read() as tx:
        return find(tx, caller, report_id)


def still_running(db: Database, report_ids: Collection[str]) -> set[str]:
    """With no access check."""
    with db.read() as tx:
        return set(
            tx.scalars(sa.select(jobs.c.id).where(jobs.c.id.in_(report_ids), jobs.c.state == "running"))
        )


def list_jobs(
    db: Database, caller: Caller, limit: int, offset: int, states: Collection[str] | None = None
) -> list[Job]:
    query = _STATUS if states is None else _STATUS.where(jobs.c.state.in_(states))
    with db.read() as tx:
        return [_shown(row) for row in caller.newest(tx, query, limit, offset)]


def cancel(db: Database, caller: Caller, report_id: str) -> Job:
    """Stop a job. Whatever it was charged stays spent."""
    caller.require(Permission.SUBMIT)
    with ledger.locked(db) as tx:
        job = find(tx, caller, report_id)
        if job.state == "sealed":
            remedy = "Nothing is left to stop: read the report."
            raise Conflict(f"Report {report_id} is already sealed.", remedy=remedy, code="already-sealed")
        if queue.stop(tx, report_id, "cancelled", f"It was cancelled by {caller.actor}."):
            caller.record(tx, "job.cancelled", report_id, job.team)
        return find(tx, caller, report_id)


def retry(db: Database, caller: Caller, report_id: str) -> Job:
    """Carry on with a failed or cancelled job, on the same draws and with no new charge."""
    caller.require(Permission.SUBMIT)
    with ledger.locked(db) as tx:
        job = find(tx, caller, report_id)
        if queue.resume(tx, report_id, job.team):
            _require_room(tx, job.team)
            caller.record(tx, "job.retried", report_id, job.team)
        return find(tx, caller, report_id)


def _require_room(tx: sa.Connection, team: str) -> None:
    """Enforce the team's queue limits, counting the new job. A refusal rolls back any charge."""
    running, unfinished = queue.backlog(tx, team)
    if running > MAX_RUNNING_JOBS or unfinished > MAX_UNFINISHED_UNITS:
        raise QueueFull(
            f"This would give your team {running:,} running jobs with {unfinished:,} unfinished units, "
            f"and the limits are {MAX_RUNNING_JOBS:,} and {MAX_UNFINISHED_UNITS:,}. Nothing was charged.",
            remedy="Wait for some to finish, or stop some with `cldd cancel`.",
        )


def _shown(row: Any) -> Job:
    return Job(
        report_id=row.id,
        kind=row.kind,
        team=row.team,
        state=row.state,
        progress=Progress(done=row.done, total=row.total),
        submitted_at=as_datetime(row.created_at),
        cause=row.cause,
    )
