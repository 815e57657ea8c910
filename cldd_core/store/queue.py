"""The queue of units. The database is its truth; a message to a worker is only a wake-up.

A claim is a lease with a fencing number. Every later write checks the fence, so a worker that
lost its lease can change nothing. Locks are taken in one order: ledger head, job, units.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from cldd_core.store.database import Now
from cldd_core.store.tables import jobs, units

SEALING_TURN = -1  # ahead of every unit: its job is all but finished


@dataclass(frozen=True)
class Claim:
    job_id: str
    position: int
    fence: int
    attempts: int
    spec: bytes | None
    """None for the step that seals the report."""


def enqueue(tx: sa.Connection, job_id: str, team: str, specs: Sequence[bytes]) -> None:
    start = _next_turn(tx, team)
    rows = [{"job_id": job_id, "position": i, "turn": start + i, "spec": s} for i, s in enumerate(specs)]
    tx.execute(units.insert(), rows)


def _next_turn(tx: sa.Connection, team: str) -> int:
    """Behind the team's own units but level with the front of the queue, so that teams take turns."""
    queued = units.c.turn > SEALING_TURN
    own = sa.select(sa.func.max(units.c.turn) + 1).join(jobs).where(queued, jobs.c.team == team)
    return tx.scalar(own) or tx.scalar(sa.select(sa.func.min(units.c.turn)).where(queued)) or 0


def _claimable() -> sa.ColumnElement[bool]:
    return units.c.turn.is_not(None) & (units.c.lease_until < Now())


def count_claimable(tx: sa.Connection, at_most: int) -> int:
    return len(tx.execute(sa.select(units.c.position).where(_claimable()).limit(at_most)).all())


def claim(tx: sa.Connection, runtime: str, lease_seconds: float) -> Claim | None:
    """Lease the next unit of a job that no other version of the product has begun."""
    row = tx.execute(
        sa.select(units.c.job_id, units.c.position, units.c.fence, units.c.attempts, units.c.spec)
        .join(jobs)
        .where(_claimable(), sa.func.coalesce(jobs.c.runtime, runtime) == runtime)
        .order_by(units.c.turn)
        .limit(1)
        .with_for_update(of=units, skip_locked=True)
    ).first()
    if row is None:
        return None
    taken = Claim(row.job_id, row.position, row.fence + 1, row.attempts + 1, row.spec)
    tx.execute(
        units.update()
        .where(units.c.job_id == row.job_id, units.c.position == row.position)
        .values(fence=taken.fence, attempts=taken.attempts, lease_until=Now() + lease_seconds)
    )
    return taken


def _update_held(tx: sa.Connection, held: Claim, **values: object) -> bool:
    unit = (units.c.job_id == held.job_id) & (units.c.position == held.position)
    still_held = (units.c.fence == held.fence) & units.c.turn.is_not(None)
    return tx.execute(units.update().where(unit, still_held).values(**values)).rowcount == 1


def renew(tx: sa.Connection, held: Claim, lease_seconds: float) -> bool:
    return _update_held(tx, held, lease_until=Now() + lease_seconds)


def release(tx: sa.Connection, held: Claim) -> None:
    """Hand a unit back untried: it costs no attempt."""
    _update_held(tx, held, lease_until=0.0, fence=held.fence + 1, attempts=held.attempts - 1)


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
        .where(jobs.c.id == held.job_id, sa.func.coalesce(jobs.c.runtime, runtime) == runtime)
        .values(done=jobs.c.done + 1, runtime=runtime)
        .returning(jobs.c.done, jobs.c.total)
    ).first()
    if job is None:  # another version committed first
        release(tx, held)
        return False
    _update_held(tx, held, result=result, turn=None)
    if job.done == job.total:
        tx.execute(units.insert().values(job_id=held.job_id, position=job.total, turn=SEALING_TURN))
    return True


def results(tx: sa.Connection, job_id: str) -> Sequence[bytes]:
    done = sa.select(units.c.result).where(units.c.job_id == job_id, units.c.result.is_not(None))
    return tx.scalars(done.order_by(units.c.position)).all()


def finish(tx: sa.Connection, job_id: str) -> None:
    tx.execute(jobs.update().where(jobs.c.id == job_id).values(state="sealed"))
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
    tx.execute(
        units.update()
        .where(units.c.job_id == job_id, units.c.result.is_(None))
        .values(turn=units.c.position + _next_turn(tx, team), attempts=0, lease_until=0.0)
    )
    return True
