"""What is stored about a monitor, checked against the ledger."""

from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from cldd_core.canonical import digest
from cldd_core.errors import Tampered
from cldd_core.monitors.portfolio import Portfolio
from cldd_core.monitors.spec import RecordedClearance, Watch
from cldd_core.policies.spec import StoredPolicy
from cldd_core.registry import policies
from cldd_core.registry.access import LOCAL_ADMIN, Caller
from cldd_core.store import blobs, events, state_digests
from cldd_core.store.monitor_tables import RETIRED, monitor_updates, monitors

ADDED, UPDATED, CLEARED = "monitor.added", "monitor.updated", "monitor.cleared"
UPDATE_FACTS = tuple(name for name in monitor_updates.c.keys() if name not in ("id", "created_at"))  # noqa: SIM118


@dataclass(frozen=True)
class Record:
    id: str
    team: str
    watch: Watch
    portfolio: str
    """The blob of what it knows now."""
    latest: Any
    """The row of its last update, or None."""
    cleared: RecordedClearance | None
    retired: bool


def find(tx: sa.Connection, caller: Caller, monitor_id: str) -> Record:
    return checked(tx, caller.fetch(tx, sa.select(monitors), "monitor", monitor_id))


def checked(tx: sa.Connection, row: Any) -> Record:
    if not matches(row, events.first(tx, row.id, ADDED) or {}):
        raise Tampered.of(f"Monitor {row.id}")
    latest = state_digests.confirmed(
        tx,
        row.id,
        lambda: next(iter(updates(tx, row.id, 1)), None),
        lambda last: last.id,
        f"Monitor {row.id}",
    )
    if latest and not update_matches(latest, events.first(tx, latest.id, UPDATED) or {}):
        raise Tampered.of(f"Update {latest.id}")
    cleared = events.last(tx, row.id, CLEARED)
    return Record(
        row.id,
        row.team,
        Watch.model_validate_json(row.body),
        (latest or row).portfolio,
        latest,
        RecordedClearance.model_validate(cleared["clearance"]) if cleared else None,
        events.last(tx, row.id, RETIRED) is not None,
    )


def updates(tx: sa.Connection, monitor_id: str, limit: int, *conditions: sa.ColumnElement[bool]) -> list[Any]:
    """Newest first."""
    own = sa.select(monitor_updates).where(monitor_updates.c.monitor_id == monitor_id, *conditions)
    return list(tx.execute(own.order_by(monitor_updates.c.number.desc()).limit(limit)))


def policy_of(tx: sa.Connection, record: Record) -> StoredPolicy | None:
    """Whoever added the monitor could see it."""
    policy_id = record.watch.spec.policy_id
    return policies.find(tx, LOCAL_ADMIN, policy_id) if policy_id else None


def matches(row: Any, facts: events.Facts) -> bool:
    return bool((digest(row.body), row.portfolio) == (facts.get("digest"), facts.get("portfolio")))


def update_matches(row: Any, facts: events.Facts) -> bool:
    return all(getattr(row, name) == facts.get(name) for name in UPDATE_FACTS)


def blob_keys(tx: sa.Connection) -> set[str]:
    """All the stored content that monitors rest on."""
    keys = {*tx.scalars(sa.select(monitors.c.portfolio))}
    for row in tx.execute(sa.select(monitor_updates.c.portfolio, monitor_updates.c.applications)).all():
        keys.update(filter(None, row))
        try:
            vintages = Portfolio.from_bytes(blobs.get(tx, row.portfolio)).vintages
        except Tampered:
            continue  # the caller checks that blob too
        keys.update(key for each in vintages for key in (each.terms, each.standing))
    return keys
