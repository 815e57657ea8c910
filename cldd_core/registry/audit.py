"""Reading the ledger, and checking everything stored against it."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from cldd_core.canonical import content_id, digest
from cldd_core.errors import Tampered
from cldd_core.records.ledger import Head, LedgerEntry, LedgerPage, Verification
from cldd_core.registry import live, standards
from cldd_core.registry.access import Caller, Permission
from cldd_core.registry.experiments import assigning, plans
from cldd_core.registry.frames import candidates, frame_records
from cldd_core.registry.monitors import monitor_records
from cldd_core.store import blobs, events, holdout_tables, ledger, monitor_tables, tables
from cldd_core.store.database import Database
from cldd_core.store.experiment_tables import experiments
from cldd_core.store.sealed import PARTS, SEALED

FAULTS_LISTED = 100
ROWS_AT_ONCE = 500
CLOCK_SLACK_SECONDS = 60

Recorded = dict[str, dict[str, Any]]
"""The facts of one action's entries, by subject."""


def _report_matches(row: Any, facts: dict[str, Any]) -> bool:
    stored = {key: getattr(row, part) for part, key in PARTS.items()}
    return all(facts.get(key) == (content and digest(content)) for key, content in stored.items())


def _policy_matches(row: Any, facts: dict[str, Any]) -> bool:
    return bool(digest(row.body) == facts["digest"])


def _book_matches(row: Any, facts: dict[str, Any]) -> bool:
    stored = (row.id, row.blob, digest(row.body))
    return stored == (content_id("book", row.team, facts["digest"]), facts["blob"], facts["summary_digest"])


# For each table of evidence: the action that records a row, and whether a row still matches that record.
EVIDENCE: list[tuple[sa.Table, str, Callable[[Any, dict[str, Any]], bool]]] = [
    (tables.reports, SEALED, _report_matches),
    (tables.policies, "policy.added", _policy_matches),
    (tables.standards, standards.ADDED, standards.matches),
    (tables.books, "book.added", _book_matches),
    (holdout_tables.artifacts, "artifact.added", lambda row, facts: row.blob == facts["blob"]),
    (holdout_tables.frames, frame_records.ADDED, frame_records.matches),
    (holdout_tables.candidates, candidates.REGISTERED, candidates.matches),
    (holdout_tables.promotions, live.RECORDED, live.matches),
    (experiments, plans.ADDED, plans.matches),
    (monitor_tables.monitors, monitor_records.ADDED, monitor_records.matches),
    (monitor_tables.monitor_updates, monitor_records.UPDATED, monitor_records.update_matches),
]


def entries(db: Database, caller: Caller, after: int, limit: int, subject: str | None = None) -> LedgerPage:
    query = _visible(caller, subject).where(tables.ledger.c.seq > after).order_by(tables.ledger.c.seq)
    with db.read() as tx:
        rows = tx.execute(query.limit(limit + 1)).all()
    page = [_shown(row) for row in rows[:limit]]
    return LedgerPage(entries=page, next=page[-1].seq if len(rows) > limit else None)


def latest(
    db: Database, caller: Caller, limit: int, offset: int, subject: str | None = None
) -> list[LedgerEntry]:
    with db.read() as tx:
        rows = tx.execute(
            _visible(caller, subject).order_by(tables.ledger.c.seq.desc()).limit(limit).offset(offset)
        )
        return [_shown(row) for row in rows]


def _visible(caller: Caller, subject: str | None) -> sa.Select[Any]:
    visible = caller.sees(tables.ledger)
    if caller.role == "auditor":
        visible |= tables.ledger.c.action.in_([standards.ADDED, frame_records.LOOK, frame_records.READ])
    query = sa.select(tables.ledger).where(visible)
    return query if subject is None else query.where(tables.ledger.c.subject == subject)


def _shown(row: Any) -> LedgerEntry:
    return LedgerEntry(**json.loads(row.body), hash=row.hash)


def verify(db: Database, caller: Caller, exported: Head | None = None) -> Verification:
    """Check the chain, every document that it records, and that it still holds a head kept elsewhere."""
    caller.require(Permission.AUDIT)
    recorded: dict[str, Recorded] = defaultdict(dict)
    checked: Counter[str] = Counter()
    with db.read() as tx:
        head = ledger.head(tx)
        faults = list(_chain_faults(tx, head, exported, recorded))
        for table, action, matches in EVIDENCE:
            for row in _batched(tx, table.c.id):
                facts = recorded[action].pop(row.id, None) or _recorded_since(tx, row.id, action)
                checked[table.name] += 1
                if facts is None or not matches(row, facts):
                    faults.append(f"{row.id} does not match its ledger entry.")
            faults += [f"{subject} is in the ledger but no longer stored." for subject in recorded[action]]
        faults += [*_filing_faults(tx), *_attempt_faults(tx), *assigning.faults(tx)]
        for key in _blob_keys(tx):
            checked["blobs"] += 1
            try:
                blobs.get(tx, key)
            except Tampered as error:
                faults.append(error.detail)
    counts = {"entries": head.seq, **checked}
    return Verification(ok=not faults, head=head, checked=counts, faults=faults[:FAULTS_LISTED])


def _recorded_since(tx: sa.Connection, subject: str, action: str) -> events.Facts | None:
    """Find a ledger entry that may have been added since the chain was read."""
    with suppress(Tampered):
        return events.first(tx, subject, action)
    return None


def _filing_faults(tx: sa.Connection) -> Iterator[str]:
    """Check the columns that control access to records and reports, which no digest covers."""
    chain, jobs = tables.ledger, tables.jobs
    for table, action, _ in EVIDENCE:
        filed = jobs if table is tables.reports else table
        if "team" in filed.c:
            recording = (chain.c.subject == filed.c.id) & (chain.c.action == action)
            moved = sa.select(filed.c.id).join(chain, recording).where(filed.c.team != chain.c.team)
            yield from (f"{key} was moved to another team." for key in tx.scalars(moved).all())
    submitted = (chain.c.subject == tables.reports.c.id) & (chain.c.action == jobs.c.kind + ".submitted")
    served = sa.exists().where(jobs.c.id == tables.reports.c.id, jobs.c.state == "sealed", submitted)
    for key in tx.scalars(sa.select(tables.reports.c.id).where(~served)).all():
        yield f"The job that sealed {key} was removed or edited."


def _attempt_faults(tx: sa.Connection) -> Iterator[str]:
    """Each qualification is still charged to its team and standard, and no earlier than it was submitted."""
    chain, charges = tables.ledger, tables.attempts
    charge = (charges.c.team.label("charged_team"), charges.c.standard, charges.c.created_at)
    submissions = sa.select(chain, *charge).outerjoin(charges, charges.c.report_id == chain.c.subject)
    for row in _batched(tx, chain.c.seq, submissions.where(chain.c.action == "qualification.submitted")):
        # The chain check reports a broken entry.
        if (entry := ledger.intact_entry(row)) and not entry["facts"].get("free"):
            earliest = datetime.fromisoformat(entry["at"]).timestamp() - CLOCK_SLACK_SECONDS
            same = (row.charged_team, row.standard) == (row.team, entry["facts"]["standard"])
            if not same or row.created_at < earliest:
                yield f"The attempt that {row.subject} spent was removed or edited."


def _blob_keys(tx: sa.Connection) -> list[str]:
    """List the digests of all stored blobs, and of those that evidence refers to."""
    held = holdout_tables
    columns = (
        tables.blobs.c.digest,
        tables.books.c.blob,
        held.frames.c.blob,
        held.artifacts.c.blob,
        held.promotions.c.packet,
    )
    keys = {key for column in columns for key in tx.scalars(sa.select(column)) if key}
    for frame_id in tx.scalars(sa.select(held.frames.c.id)).all():
        with suppress(Tampered):  # The chain check reports the altered entry.
            labelled = events.last(tx, frame_id, frame_records.LABELLED)
            keys.update(labelled["labels"]["blobs"] if labelled else [])
    for experiment_id in tx.scalars(sa.select(experiments.c.id)).all():
        with suppress(Tampered):
            keys.update(facts["blob"] for facts in events.every(tx, experiment_id, plans.OUTCOMES))
    return sorted(keys | monitor_records.blob_keys(tx))


def _chain_faults(
    tx: sa.Connection, head: Head, exported: Head | None, recorded: dict[str, Recorded]
) -> Iterator[str]:
    wanted = {action for _, action, _ in EVIDENCE}
    anchors = {"The ledger's own head": head, **({"The exported head": exported} if exported else {})}
    hashes = {0: ledger.GENESIS}
    seq, previous = 0, ledger.GENESIS
    for row in _batched(tx, tables.ledger.c.seq):
        if row.seq != seq + 1:
            yield f"Ledger entries {seq + 1} to {row.seq - 1} are missing."
        if (entry := ledger.intact_entry(row)) is None:
            yield f"Ledger entry {row.seq} was edited."
        else:
            if row.seq == seq + 1 and entry["previous"] != previous:
                yield f"Ledger entry {row.seq} does not follow from entry {seq}."
            if row.action in wanted:
                recorded[row.action].setdefault(row.subject, entry["facts"])
        seq, previous = row.seq, row.hash
        if any(anchor.seq == seq for anchor in anchors.values()):
            hashes[seq] = row.hash
    for name, anchor in anchors.items():
        if hashes.get(anchor.seq) != anchor.hash:
            yield f"{name} (entry {anchor.seq}) is not in the chain: its tail was cut or rewritten."


def _batched(tx: sa.Connection, key: sa.Column[Any], rows_of: sa.Select[Any] | None = None) -> Iterator[Any]:
    """Every row of a table, in short reads that keep no writer waiting."""
    query = (sa.select(key.table) if rows_of is None else rows_of).order_by(key).limit(ROWS_AT_ONCE)
    rows = tx.execute(query).all()
    while rows:
        yield from rows
        rows = tx.execute(query.where(key > getattr(rows[-1], key.name))).all()
