"""The hash chain. Each entry's bytes hold the hash of the entry before it."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sa

from cldd_core.canonical import canonical_bytes, digest
from cldd_core.records.ledger import Head
from cldd_core.store.database import Database, as_datetime, now
from cldd_core.store.tables import ledger, ledger_head

GENESIS = digest(b"")


@contextmanager
def locked(db: Database) -> Iterator[sa.Connection]:
    """Open a transaction that may append. It locks the head row first, which excludes other appenders."""
    with db.write() as tx:
        tx.execute(ledger_head.update().values(seq=ledger_head.c.seq))
        yield tx


def head(tx: sa.Connection) -> Head:
    row = tx.execute(sa.select(ledger_head)).one()
    return Head(seq=row.seq, hash=row.hash)


def append(
    tx: sa.Connection, actor: str, action: str, subject: str, team: str | None, facts: Mapping[str, object]
) -> None:
    """Add an entry inside `locked`. Only `team` and those who oversee every team may read it."""
    last = head(tx)
    indexed = {"seq": last.seq + 1, "team": team, "action": action, "subject": subject}
    at = as_datetime(now(tx))
    body = canonical_bytes({**indexed, "at": at, "actor": actor, "facts": facts, "previous": last.hash})
    tx.execute(ledger.insert().values(**indexed, hash=digest(body), body=body))
    tx.execute(ledger_head.update().values(seq=last.seq + 1, hash=digest(body)))


def intact_entry(row: sa.Row[Any]) -> dict[str, Any] | None:
    """The row's entry, or None unless its bytes match its hash and its indexed columns match its bytes."""
    if digest(row.body) != row.hash:
        return None
    try:
        entry: dict[str, Any] = json.loads(row.body)
        indexed = (entry["seq"], entry["team"], entry["action"], entry["subject"])
    except ValueError, KeyError, TypeError:
        return None
    return entry if indexed == (row.seq, row.team, row.action, row.subject) else None
