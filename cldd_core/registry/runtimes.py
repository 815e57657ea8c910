"""Which versions of the product are at work, and what becomes of a job whose version has gone.

A job's results all come from one runtime. If that runtime's workers fall silent, as after an upgrade,
another runtime starts the job again from its first unit, on the same draws and with no new charge.
"""

from contextlib import suppress

import sqlalchemy as sa

from cldd_core.registry.sealing import ACTOR
from cldd_core.store import ledger, queue
from cldd_core.store.database import Database, Now
from cldd_core.store.tables import jobs, runtimes


def announce(db: Database, runtime: str) -> None:
    # A conflict only means that another worker has just announced the same runtime.
    with suppress(sa.exc.IntegrityError), db.write() as tx:
        if not tx.execute(runtimes.update().where(runtimes.c.id == runtime).values(seen_at=Now())).rowcount:
            tx.execute(runtimes.insert().values(id=runtime, seen_at=Now()))


def adopt_abandoned(db: Database, runtime: str, silent_seconds: float) -> list[str]:
    """Restart the jobs of runtimes that have been silent for so long, and return their IDs."""
    at_work = sa.select(runtimes.c.id).where(runtimes.c.seen_at > Now() - silent_seconds)
    abandoned = sa.select(jobs.c.id, jobs.c.team, jobs.c.done).where(
        jobs.c.state == "running", jobs.c.runtime != runtime, jobs.c.runtime.not_in(at_work)
    )
    with db.read() as tx:
        if not tx.execute(abandoned.limit(1)).first():
            return []
    with ledger.locked(db) as tx:
        adopted = tx.execute(abandoned.order_by(jobs.c.created_at)).all()
        for job in adopted:
            queue.restart(tx, job.id, job.team, runtime)
            facts = {"cause": "The version that began it has no worker left.", "units_dropped": job.done}
            ledger.append(tx, ACTOR, "job.restarted", job.id, job.team, facts)
    return [job.id for job in adopted]
