"""Counts of the whole service, for its operators."""

from dataclasses import dataclass
from typing import Any, get_args

import sqlalchemy as sa

from cldd_core.monitors.spec import Status
from cldd_core.records.job import State
from cldd_core.store import ledger, outbox, queue, tables
from cldd_core.store.database import Now
from cldd_core.store.monitor_tables import RETIRED, monitor_updates, monitors
from cldd_core.store.tables import jobs


@dataclass(frozen=True)
class Counts:
    jobs: dict[str, int]
    units: dict[str, int]
    oldest_running_seconds: float
    ledger_entries: int
    monitors: dict[str, int]
    stalest_monitor_seconds: float
    webhook_messages: dict[str, int]


def take(tx: sa.Connection) -> Counts:
    by_state = dict(tx.execute(sa.select(jobs.c.state, sa.func.count()).group_by(jobs.c.state)).all())
    waiting, running = queue.count_queued(tx)
    oldest = tx.scalar(sa.select(sa.func.max(Now() - jobs.c.created_at)).where(jobs.c.state == "running"))
    watching = tx.execute(_latest_updates()).all()
    return Counts(
        jobs={state: by_state.get(state, 0) for state in get_args(State)},
        units={"waiting": waiting, "running": running},
        oldest_running_seconds=oldest or 0.0,
        ledger_entries=ledger.head(tx).seq,
        monitors={status: sum(each.status == status for each in watching) for status in get_args(Status)},
        stalest_monitor_seconds=max((each.age for each in watching), default=0.0),
        webhook_messages=outbox.count(tx),
    )


def _latest_updates() -> sa.Select[Any, Any]:
    """The status and age of the last update of each monitor that is not retired."""
    updates, others, chain = monitor_updates.c, monitor_updates.alias().c, tables.ledger.c
    last = sa.select(sa.func.max(others.number)).where(others.monitor_id == monitors.c.id).scalar_subquery()
    retired = sa.exists().where(chain.subject == monitors.c.id, chain.action == RETIRED)
    latest = sa.select(updates.status, (Now() - updates.created_at).label("age")).join(monitors)
    return latest.where(updates.number == last, ~retired)
