"""Reading state from the ledger's own entries, which cannot then disagree with it."""

import json
from collections.abc import Iterable
from typing import Any

import sqlalchemy as sa

from cldd_core.errors import Tampered
from cldd_core.store.ledger import is_intact
from cldd_core.store.tables import ledger

Facts = dict[str, Any]

_OF = sa.select(ledger).where(ledger.c.subject == sa.bindparam("of"), ledger.c.action == sa.bindparam("what"))
_IN_ORDER, _LAST = _OF.order_by(ledger.c.seq), _OF.order_by(ledger.c.seq.desc()).limit(1)


def every(tx: sa.Connection, subject: str, action: str) -> list[Facts]:
    return _facts(tx.execute(_IN_ORDER, {"of": subject, "what": action}))


def last(tx: sa.Connection, subject: str, action: str) -> Facts | None:
    return next(iter(_facts(tx.execute(_LAST, {"of": subject, "what": action}))), None)


def _facts(rows: Iterable[sa.Row[Any]]) -> list[Facts]:
    found = []
    for row in rows:
        if not is_intact(row):
            raise Tampered.of(f"Ledger entry {row.seq}")
        found.append(json.loads(row.body)["facts"])
    return found
