"""Reading state directly from ledger entries, so that no second copy can disagree with them."""

from collections.abc import Iterable
from typing import Any

import sqlalchemy as sa

from cldd_core.errors import Tampered
from cldd_core.store.ledger import intact_entry
from cldd_core.store.tables import ledger

Facts = dict[str, Any]

_OF = sa.select(ledger).where(ledger.c.subject == sa.bindparam("of"), ledger.c.action == sa.bindparam("what"))
_IN_ORDER = _OF.order_by(ledger.c.seq)
_FIRST, _LAST = _IN_ORDER.limit(1), _OF.order_by(ledger.c.seq.desc()).limit(1)


def every(tx: sa.Connection, subject: str, action: str) -> list[Facts]:
    return _facts(tx.execute(_IN_ORDER, {"of": subject, "what": action}))


def first(tx: sa.Connection, subject: str, action: str) -> Facts | None:
    return next(iter(_facts(tx.execute(_FIRST, {"of": subject, "what": action}))), None)


def last(tx: sa.Connection, subject: str, action: str) -> Facts | None:
    return next(iter(_facts(tx.execute(_LAST, {"of": subject, "what": action}))), None)


def _facts(rows: Iterable[sa.Row[Any]]) -> list[Facts]:
    found = []
    for row in rows:
        if (entry := intact_entry(row)) is None:
            raise Tampered.of(f"Ledger entry {row.seq}")
        found.append(entry["facts"])
    return found
