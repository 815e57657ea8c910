"""Keeping a monitor from its team while a blind frame has some of its loans. `screening` finds those."""

import sqlalchemy as sa

from cldd_core.errors import Forbidden
from cldd_core.registry.access import Caller
from cldd_core.registry.frames import frame_records
from cldd_core.store import events, ledger
from cldd_core.store.database import Database
from cldd_core.store.monitor_tables import monitor_updates

WITHHELD, SEEN, MONITORED = "monitor.withheld", "monitor.seen", "frame.monitored"


def withheld(tx: sa.Connection, monitor_id: str) -> str | None:
    for facts in events.every(tx, monitor_id, WITHHELD):
        if not frame_records.find(tx, facts["frame_id"]).unblinded:
            return f"It holds loans of the blind frame {facts['frame_id']}, so only validators may use it."
    return None


def require_open(tx: sa.Connection, caller: Caller, monitor_id: str) -> None:
    if not caller.oversees and (why := withheld(tx, monitor_id)):
        remedy = "Ask a validator, or add a monitor without those loans. It opens when the frame is retired."
        raise Forbidden(f"Monitor {monitor_id} is withheld. {why}", remedy=remedy, code="blind-frame")


def admit(db: Database, caller: Caller, report_id: str) -> None:
    """Let a team read an update's report, and record how far it has now seen."""
    if not caller.oversees:
        with ledger.locked(db) as tx:
            update = tx.execute(sa.select(monitor_updates).where(monitor_updates.c.id == report_id)).one()
            require_open(tx, caller, update.monitor_id)
            record_seen(tx, caller, update.monitor_id, update.number)


def record_seen(tx: sa.Connection, caller: Caller, monitor_id: str, number: int) -> None:
    if not caller.oversees and caller.role != "auditor" and number > seen_up_to(tx, monitor_id):
        caller.record(tx, SEEN, monitor_id, caller.team, number=number)


def seen_up_to(tx: sa.Connection, monitor_id: str) -> int:
    """The number of the last update that its team has sent or read."""
    return int((events.last(tx, monitor_id, SEEN) or {}).get("number", 0))


def notes(tx: sa.Connection, frame_id: str) -> list[str]:
    return [facts["note"] for facts in events.every(tx, frame_id, MONITORED)]
