"""Reading the ledger, and checking everything stored against it."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from typing import Any

import sqlalchemy as sa

from cldd_core.canonical import digest
from cldd_core.registry.access import Caller, Permission
from cldd_core.registry.reports import PARTS, SEALED
from cldd_core.specs.ledger import Head, LedgerEntry, LedgerPage, Verification
from cldd_core.store import ledger, tables
from cldd_core.store.database import Database

FAULTS_LISTED = 100

Recorded = dict[str, dict[str, Any]]
"""The facts of one action's entries, by subject."""


def _report_matches(row: Any, facts: dict[str, Any]) -> bool:
    stored = {key: getattr(row, part) for part, key in PARTS.items()}
    return all(facts.get(key) == (content and digest(content)) for key, content in stored.items())


def _body_matches(row: Any, facts: dict[str, Any]) -> bool:
    return bool(digest(row.body) == facts["digest"])


# For each table of evidence: the action that records a row, and whether a row still matches that record.
EVIDENCE: list[tuple[sa.Table, str, Callable[[Any, dict[str, Any]], bool]]] = [
    (tables.reports, SEALED, _report_matches),
    (tables.policies, "policy.added", _body_matches),
    (tables.standards, "standard.added", _body_matches),
    (tables.books, "book.added", lambda row, facts: row.blob == facts["blob"]),
]


def entries(db: Database, caller: Caller, after: int, limit: int, subject: str | None = None) -> LedgerPage:
    table = tables.ledger
    query = sa.select(table).where(table.c.seq > after, caller.sees(table)).order_by(table.c.seq)
    if subject is not None:
        query = query.where(table.c.subject == subject)
    with db.read() as tx:
        rows = tx.execute(query.limit(limit + 1)).all()
    page = [LedgerEntry(**json.loads(row.body), hash=row.hash) for row in rows[:limit]]
    return LedgerPage(entries=page, next=page[-1].seq if len(rows) > limit else None)


def verify(db: Database, caller: Caller, exported: Head | None = None) -> Verification:
    """Check the chain, every document that it records, and that it still holds a head kept elsewhere."""
    caller.require(Permission.GOVERN)
    recorded: dict[str, Recorded] = defaultdict(dict)
    checked: Counter[str] = Counter()
    with db.read() as tx:
        head = ledger.head(tx)
        faults = list(_chain_faults(tx, head, exported, recorded))
        for table, action, matches in EVIDENCE:
            for row in _batched(tx, table.c.id):
                # A row may have been added, with its entry, since the chain was read.
                facts = recorded[action].pop(row.id, None) or ledger.facts_of(tx, row.id, action)
                checked[table.name] += 1
                if facts is None or not matches(row, facts):
                    faults.append(f"{row.id} does not match its ledger entry.")
            faults += [f"{subject} is in the ledger but no longer stored." for subject in recorded[action]]
    counts = {"entries": head.seq, **checked}
    return Verification(ok=not faults, head=head, checked=counts, faults=faults[:FAULTS_LISTED])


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
        if not ledger.is_intact(row):
            yield f"Ledger entry {row.seq} was edited."
        else:
            entry = json.loads(row.body)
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


def _batched(tx: sa.Connection, key: sa.Column[Any], size: int = 500) -> Iterator[Any]:
    """Every row of a table, in short reads that keep no writer waiting."""
    query = sa.select(key.table).order_by(key).limit(size)
    rows = tx.execute(query).all()
    while rows:
        yield from rows
        rows = tx.execute(query.where(key > getattr(rows[-1], key.name))).all()
