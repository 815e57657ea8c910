"""Counts of the whole service, for its operators."""

from dataclasses import dataclass
from typing import get_args

import sqlalchemy as sa

from cldd_core.records.job import State
from cldd_core.store import ledger, queue
from cldd_core.store.database import Now
from cldd_core.store.tables import jobs


@dataclass(frozen=True)
class Counts:
    jobs: dict[str, int]
    units: dict[str, int]
    oldest_running_seconds: float
    ledger_entries: int


def take(tx: sa.Connection) -> Counts:
    by_state = dict(tx.execute(sa.select(jobs.c.state, sa.func.count()).group_by(jobs.c.state)).all())
    waiting, running = queue.count_queued(tx)
    oldest = tx.scalar(sa.select(sa.func.max(Now() - jobs.c.created_at)).where(jobs.c.state == "running"))
    return Counts(
        jobs={state: by_state.get(state, 0) for state in get_args(State)},
        units={"waiting": waiting, "running": running},
        oldest_running_seconds=oldest or 0.0,
        ledger_entries=ledger.head(tx).seq,
    )
