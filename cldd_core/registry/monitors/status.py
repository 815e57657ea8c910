"""Listing monitors, and a validator's decisions about them."""

from datetime import date, timedelta

import sqlalchemy as sa

from cldd_core.errors import BadInput, Conflict, NotFound
from cldd_core.frames.spec import Retirement
from cldd_core.monitors.spec import Clearance, RecordedClearance, StoredMonitor, UpdateSummary
from cldd_core.registry.access import Caller, Permission
from cldd_core.registry.frames import monitored
from cldd_core.registry.monitors import holds, monitor_records
from cldd_core.registry.monitors.monitor_records import CLEARED, Record
from cldd_core.store import ledger
from cldd_core.store.database import Database, as_datetime, now
from cldd_core.store.monitor_tables import RETIRED, monitor_updates, monitors

UPDATES_LISTED = 100
LONGEST_CLEARANCE = timedelta(366)


def get(db: Database, caller: Caller, monitor_id: str, as_of: date | None = None) -> StoredMonitor:
    """With `as_of`, its status and updates are those that it had on that day."""
    with db.read() as tx:
        found = _shown(tx, caller, monitor_records.find(tx, caller, monitor_id), UPDATES_LISTED, as_of)
    if as_of and not found.updates and not found.withheld:
        raise NotFound(f"It has no update up to {as_of}.", field="as_of", remedy="Give a later day.")
    return found


def list_monitors(db: Database, caller: Caller, limit: int, offset: int) -> list[StoredMonitor]:
    """Each with its latest update alone."""
    with db.read() as tx:
        rows = caller.newest(tx, sa.select(monitors), limit, offset)
        return [_shown(tx, caller, monitor_records.checked(tx, row), 1) for row in rows]


def clear(db: Database, caller: Caller, monitor_id: str, clearance: Clearance) -> StoredMonitor:
    """Record why the policy may go on. The monitor's status and reports stay as they are."""
    caller.require(Permission.GOVERN)
    with ledger.locked(db) as tx:
        record = monitor_records.find(tx, caller, monitor_id)
        policy, last = monitor_records.policy_of(tx, record), record.cleared
        held = policy is not None and record.id in holds.holding(tx, policy)
        if held or not last or (last.reason, last.until) != (clearance.reason, clearance.until):
            _check(record, clearance, held)
            recorded = RecordedClearance(**dict(clearance), actor=caller.actor, at=as_datetime(now(tx)))
            caller.record(tx, CLEARED, record.id, None, clearance=recorded, report_id=record.latest.id)
            if policy:
                holds.lift(tx, caller, policy, record.id)
    return get(db, caller, monitor_id)


def retire(db: Database, caller: Caller, monitor_id: str, retirement: Retirement) -> StoredMonitor:
    """It takes no more updates, and leaves the gauges. Any hold stays until it is cleared."""
    caller.require(Permission.GOVERN)
    with ledger.locked(db) as tx:
        if not monitor_records.find(tx, caller, monitor_id).retired:
            caller.record(tx, RETIRED, monitor_id, None, reason=retirement.reason)
    return get(db, caller, monitor_id)


def _check(record: Record, clearance: Clearance, held: bool) -> None:
    if not held and not (record.latest and record.latest.status == "red"):
        remedy = "Nothing is left to do."
        raise Conflict("The monitor is not red, and holds no policy.", remedy=remedy, code="nothing-to-clear")
    latest = date.fromisoformat(record.latest.as_of)
    if clearance.until and not latest <= clearance.until <= latest + LONGEST_CLEARANCE:
        remedy = f"Give a day from {latest} to {latest + LONGEST_CLEARANCE}."
        raise BadInput("A clearance lasts up to a year from the last update.", field="until", remedy=remedy)


def _shown(
    tx: sa.Connection, caller: Caller, record: Record, most: int, as_of: date | None = None
) -> StoredMonitor:
    withheld, policy = monitored.withheld(tx, record.id), monitor_records.policy_of(tx, record)
    hidden = withheld and not caller.oversees
    until = monitor_updates.c.as_of <= (as_of or date.max).isoformat()
    updates = [
        UpdateSummary(report_id=row.id, as_of=row.as_of, status=row.status, alarms=row.alarms.split())
        for row in ([] if hidden else monitor_records.updates(tx, record.id, most, until))
    ]
    latest = updates[0] if updates else None
    return StoredMonitor(
        id=record.id,
        name=record.watch.spec.name,
        team=record.team,
        watch=record.watch,
        status=latest.status if latest else None,
        as_of=latest.as_of if latest else None,
        report_id=latest.report_id if latest else None,
        alarms=latest.alarms if latest else [],
        holding=policy is not None and record.id in holds.holding(tx, policy),
        cleared=None if hidden else record.cleared,
        retired=record.retired,
        withheld=withheld,
        updates=updates,
    )
