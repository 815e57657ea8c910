"""Sending a monitor a file or a batch. Importing this loads pandas."""

import hashlib
from collections.abc import Callable
from datetime import date
from functools import cache, partial
from io import BufferedIOBase
from typing import IO, cast

import pandas as pd
import pyarrow as pa
import sqlalchemy as sa

from cldd_core.books.spec import TableOptions
from cldd_core.books.table import Table, from_frame, read_table
from cldd_core.canonical import content_id, digest, digest_of
from cldd_core.errors import BadInput, Conflict
from cldd_core.monitors.alarms import alarms
from cldd_core.monitors.intake import Intake, take_in
from cldd_core.monitors.portfolio import Portfolio
from cldd_core.monitors.report import UpdatePlan, UpdateRequest, status_of
from cldd_core.monitors.spec import Batch, Monitor, Update
from cldd_core.records.job import Job
from cldd_core.registry import jobs
from cldd_core.registry.access import Caller, Permission
from cldd_core.registry.frames import monitored
from cldd_core.registry.frames.freezing import require_past
from cldd_core.registry.frames.screening import UpdateScreen
from cldd_core.registry.inputs import StoredInputs
from cldd_core.registry.monitors import holds, monitor_records
from cldd_core.registry.monitors.monitor_records import UPDATED, Record
from cldd_core.store import blobs, ledger, state_digests
from cldd_core.store.database import Database, Now
from cldd_core.store.monitor_tables import monitor_updates

KIND = "monitor"


def send_file(db: Database, caller: Caller, monitor_id: str, file: IO[bytes], update: Update) -> Job:
    """The job that seals the update's report. A file that brings nothing new gets the report that it had."""
    options = update.model_dump(include=set(TableOptions.model_fields), exclude_defaults=True)
    sent = digest_of([hashlib.file_digest(cast("BufferedIOBase", file), "sha256").hexdigest(), options])
    file.seek(0)

    def read(spec: Monitor) -> Table:
        return read_table(file, spec.model_copy(update=options), expect=[n for _, n in spec.columns if n])

    try:
        return _update(db, caller, monitor_id, update.as_of, sent, read)
    finally:
        pa.default_memory_pool().release_unused()


def send_batch(db: Database, caller: Caller, monitor_id: str, batch: Batch) -> Job:
    read = partial(from_frame, pd.DataFrame(batch.rows, dtype=object))
    return _update(db, caller, monitor_id, batch.as_of, digest_of(batch.rows), read)


def _update(
    db: Database, caller: Caller, monitor_id: str, as_of: date, sent: str, read: Callable[[Monitor], Table]
) -> Job:
    caller.require(Permission.SUBMIT)
    require_past(as_of)
    fetch, table = StoredInputs(db).blob, cache(lambda: read(record.watch.spec))
    while True:  # until no other update or frame has arrived meanwhile
        with db.read() as tx:
            record = monitor_records.find(tx, caller, monitor_id)
            monitored.require_open(tx, caller, monitor_id)
            if earlier := _already_sent(tx, record, as_of, sent):
                return jobs.find(tx, caller, earlier)
            before = Portfolio.from_bytes(blobs.get(tx, record.portfolio))
        intake = take_in(record.watch, before, table(), as_of, fetch)
        if intake.portfolio == before:
            return jobs.get(db, caller, record.latest.id)
        screen = UpdateScreen(db, caller, record.id, record.team, intake.applications)
        totals = intake.portfolio.to_bytes()
        plan = UpdatePlan(
            request=UpdateRequest(monitor_id=record.id, as_of=as_of, watch=record.watch),
            portfolio=digest(totals),
            changes=intake.changes,
            alarms=alarms(record.watch, intake.portfolio, intake.changes),
            notes=intake.notes,
        )
        units, contents = jobs.split(db, KIND, plan), [totals, *intake.blobs.values()]
        for content in contents:
            if len(content) > blobs.PART_BYTES:
                blobs.stage(db, content)
        with ledger.locked(db) as tx:
            if monitor_records.find(tx, caller, monitor_id) == record and screen.is_current(tx):
                monitored.require_open(tx, caller, monitor_id)
                for content in contents:
                    blobs.put(tx, content)
                # From the ledger's head, so that the ID says nothing of the outcomes.
                report_id = content_id("report", record.id, ledger.head(tx))
                job = jobs.start(tx, caller, report_id, record.team, KIND, plan, units)
                screen.record(tx, _store(tx, caller, record, report_id, plan, sent, intake))
                return job


def _already_sent(tx: sa.Connection, record: Record, as_of: date, sent: str) -> str | None:
    """The report of this file on this day. It refuses an update that would turn the clock back."""
    same_file, day, latest = monitor_updates.c.sent == sent, as_of.isoformat(), record.latest
    if found := monitor_records.updates(tx, record.id, 1, same_file, monitor_updates.c.as_of == day):
        return str(found[0].id)
    if record.retired:
        raise Conflict(
            "The monitor is retired.", remedy="Add one under another name.", code="monitor-retired"
        )
    if latest and day < latest.as_of:
        detail = f"The monitor's files already run to {latest.as_of}."
        raise BadInput(detail, field="as_of", remedy="Send corrections as of that day or a later one.")
    if (found := monitor_records.updates(tx, record.id, 1, same_file)) and found[0].as_of < latest.as_of:
        detail = f"This is the file of {found[0].as_of}, and it would undo the outcomes sent since."
        raise Conflict(detail, field="file", remedy="Send the latest extract.", code="stale-file")
    return None


def _store(
    tx: sa.Connection,
    caller: Caller,
    record: Record,
    report_id: str,
    plan: UpdatePlan,
    sent: str,
    intake: Intake,
) -> int:
    """Returns the update's number."""
    as_of, status, latest = plan.request.as_of, status_of(plan.alarms), record.latest
    number = latest.number + 1 if latest else 1
    facts = {
        "monitor_id": record.id,
        "number": number,
        "as_of": as_of.isoformat(),
        "status": status,
        "alarms": " ".join(alarm.code for alarm in plan.alarms),
        "sent": sent,
        "portfolio": plan.portfolio,
        "applications": intake.applications_blob,
    }
    tx.execute(monitor_updates.insert().values(id=report_id, created_at=Now(), **facts))
    # Filed under no team, since a frame may later make the status secret.
    caller.record(tx, UPDATED, report_id, None, **facts, previous_status=latest.status if latest else None)
    state_digests.note(tx, caller.actor, record.id, report_id)
    excused = record.cleared and record.cleared.until and as_of <= record.cleared.until
    if status == "red" and not excused and (policy := monitor_records.policy_of(tx, record)):
        holds.hold(tx, caller, policy, record.id, as_of.isoformat())
    return number
