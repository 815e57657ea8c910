"""The queue of units. The database is its truth; a message to a worker is only a wake-up.

A claim is a lease with a fencing number. Every later write checks the fence, so a worker that
lost its lease can change nothing. Locks are taken in one order: ledger head, job, units.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from cldd_core.store.database import Now
from cldd_core.store.tables import jobs, units

SEALING_TURN = -1  # sealing goes first, since it finishes a job

_QUEUED = units.c.turn.is_not(None)
_CLAIMABLE = _QUEUED & (units.c.lease_until < Now())
_SEALING_STEP = units.c.spec.is_(None)


@dataclass(frozen=True)
class Claim:
    job_id: str
    position: int
    fence: int
    lapses: int
    """Earlier claims whose worker was never heard from again."""
    crashes: int
    """Earlier claims whose process died while it ran the unit."""
    spec: bytes | None
    """None for the step that seals the report."""

    def __str__(self) -> str:
        return "The sealing step" if self.spec is None else f"Unit {self.position}"


def enqueue(
    tx: sa.Connection, job_id: str, team: str, specs: Sequence[bytes], first: int | None = None
) -> None:
    """With `first`, only so many are queued. The sealing step then asks for more if it needs them."""
    rows = [{"job_id": job_id, "position": i, "spec": spec} for i, spec in enumerate([*specs, None])]
    tx.execute(units.insert(), rows)
    _queue_unfinished(tx, job_id, team, first)


def go_on(tx: sa.Connection, held: Claim, team: str, needed: int) -> None:
    if lock_job_of(tx, held):
        _queue_unfinished(tx, held.job_id, team, needed)


def _queue_unfinished(tx: sa.Connection, job_id: str, team: str, first: int | None = None) -> None:
    own = units.c.job_id == job_id
    fresh = {"fence": units.c.fence + 1, "attempts": 0, "crashes": 0, "lease_until": 0.0}
    tx.execute(units.update().where(own).values(turn=None, **fresh))
    unfinished = units.update().where(own, units.c.result.is_(None), ~_SEALING_STEP)
    if first is not None:
        unfinished = unfinished.where(units.c.position < first)
    if not tx.execute(unfinished.values(turn=units.c.position + _next_turn(tx, team))).rowcount:
        _queue_sealing(tx, job_id)


def _queue_sealing(tx: sa.Connection, job_id: str) -> None:
    tx.execute(units.update().where(units.c.job_id == job_id, _SEALING_STEP).values(turn=SEALING_TURN))


def _next_turn(tx: sa.Connection, team: str) -> int:
    """Queue behind the team's own units, or at the front if it has none, so that teams take turns."""
    queued = units.c.turn > SEALING_TURN
    own = sa.select(sa.func.max(units.c.turn) + 1).join(jobs).where(queued, _running_for(team))
    return tx.scalar(own) or tx.scalar(sa.select(sa.func.min(units.c.turn)).where(queued)) or 0


def _running_for(team: str) -> sa.ColumnElement[bool]:
    return (jobs.c.state == "running") & (jobs.c.team == team)


def backlog(tx: sa.Connection, team: str) -> tuple[int, int]:
    """A team's running jobs, and their unfinished units."""
    left = sa.func.coalesce(sa.func.sum(jobs.c.total - jobs.c.done), 0)
    running, unfinished = tx.execute(sa.select(sa.func.count(), left).where(_running_for(team))).one()
    return running, unfinished


def count_claimable(tx: sa.Connection, at_most: int, among: Sequence[str] | None = None) -> int:
    claimable = sa.select(units.c.position).where(_CLAIMABLE, _of(among))
    return len(tx.execute(claimable.limit(at_most)).all())


def _of(job_ids: Sequence[str] | None) -> sa.ColumnElement[bool]:
    return sa.true() if job_ids is None else units.c.job_id.in_(job_ids)


def count_queued(tx: sa.Connection) -> tuple[int, int]:
    """The units that wait for a worker, and those that a worker holds."""
    counts = sa.select(sa.func.count().filter(_CLAIMABLE), sa.func.count()).where(_QUEUED)
    waiting, queued = tx.execute(counts).one()
    return waiting, queued - waiting


def _open_to(runtime: str) -> sa.ColumnElement[bool]:
    return sa.func.coalesce(jobs.c.runtime, runtime) == runtime


def claim(
    tx: sa.Connection, runtime: str, lease_seconds: float, among: Sequence[str] | None = None
) -> Claim | None:
    """Lease the next unit of a job that no other version of the product has begun.

    With `among`, only those jobs are run, and the first of them ahead of the rest.
    """
    precedence = [units.c.job_id != among[0]] if among else []
    row = tx.execute(
        sa.select(units)
        .join(jobs)
        .where(_CLAIMABLE, _open_to(runtime), _of(among))
        .order_by(*precedence, units.c.turn)
        .limit(1)
        .with_for_update(of=units, skip_locked=True)
    ).first()
    if row is None:
        return None
    tx.execute(
        units.update()
        .where(units.c.job_id == row.job_id, units.c.position == row.position)
        .values(fence=row.fence + 1, attempts=row.attempts + 1, lease_until=Now() + lease_seconds)
    )
    return Claim(row.job_id, row.position, row.fence + 1, row.attempts - row.crashes, row.crashes, row.spec)


def _update_held(tx: sa.Connection, held: Claim, **values: object) -> bool:
    unit = (units.c.job_id == held.job_id) & (units.c.position == held.position)
    still_held = (units.c.fence == held.fence) & _QUEUED
    return tx.execute(units.update().where(unit, still_held).values(**values)).rowcount == 1


def renew(tx: sa.Connection, held: Claim, lease_seconds: float) -> bool:
    return _update_held(tx, held, lease_until=Now() + lease_seconds)


def release(tx: sa.Connection, held: Claim) -> None:
    """Return an interrupted unit to the queue without counting an attempt."""
    _update_held(tx, held, lease_until=0.0, fence=held.fence + 1, attempts=units.c.attempts - 1)


def release_crashed(tx: sa.Connection, held: Claim) -> None:
    _update_held(tx, held, lease_until=0.0, fence=held.fence + 1, crashes=units.c.crashes + 1)


def lock_job_of(tx: sa.Connection, held: Claim) -> bool:
    """Lock the claim's job and unit, and say whether the claim still stands."""
    tx.execute(jobs.update().where(jobs.c.id == held.job_id).values(done=jobs.c.done))
    return _update_held(tx, held, fence=held.fence)


def commit(tx: sa.Connection, held: Claim, runtime: str, result: bytes) -> bool:
    """Store a result if the claim stands. The last one queues the sealing step."""
    if not lock_job_of(tx, held):
        return False
    job = tx.execute(
        jobs.update()
        .where(jobs.c.id == held.job_id, _open_to(runtime))
        .values(done=jobs.c.done + 1, runtime=runtime)
        .returning(jobs.c.done)
    ).first()
    if job is None:  # another version committed first
        release(tx, held)
        return False
    _update_held(tx, held, result=result, turn=None)
    left = sa.exists().where(units.c.job_id == held.job_id, _QUEUED)
    if not tx.scalar(sa.select(left)):
        _queue_sealing(tx, held.job_id)
    return True


def results(tx: sa.Connection, job_id: str) -> Sequence[bytes]:
    done = sa.select(units.c.result).where(units.c.job_id == job_id, units.c.result.is_not(None))
    return tx.scalars(done.order_by(units.c.position)).all()


def finish(tx: sa.Connection, job_id: str) -> None:
    tx.execute(jobs.update().where(jobs.c.id == job_id).values(state="sealed", done=jobs.c.total))
    tx.execute(units.delete().where(units.c.job_id == job_id))


def stop(tx: sa.Connection, job_id: str, state: str, cause: str) -> bool:
    """Take a running job off the queue. Its finished units are kept for a retry."""
    running = (jobs.c.id == job_id) & (jobs.c.state == "running")
    if not tx.execute(jobs.update().where(running).values(state=state, cause=cause)).rowcount:
        return False
    tx.execute(units.update().where(units.c.job_id == job_id).values(turn=None, fence=units.c.fence + 1))
    return True


def resume(tx: sa.Connection, job_id: str, team: str) -> bool:
    stopped = (jobs.c.id == job_id) & jobs.c.state.in_(["failed", "cancelled"])
    if not tx.execute(jobs.update().where(stopped).values(state="running", cause=None)).rowcount:
        return False
    _queue_unfinished(tx, job_id, team)
    return True


def restart(tx: sa.Connection, job_id: str, team: str, runtime: str) -> None:
    """Drop a running job's results, and queue all of it for another version."""
    tx.execute(jobs.update().where(jobs.c.id == job_id).values(done=0, runtime=runtime))
    tx.execute(units.update().where(units.c.job_id == job_id).values(result=None))
    _queue_unfinished(tx, job_id, team)
