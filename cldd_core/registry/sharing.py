"""Which other teams may qualify a recipe on a book.

Such a report gives its columns' names and its figures.
"""

from collections.abc import Iterable

import sqlalchemy as sa

from cldd_core.errors import Forbidden
from cldd_core.records.sharing import Sharing
from cldd_core.registry.access import Caller, Permission
from cldd_core.store import events, ledger
from cldd_core.store.database import Database
from cldd_core.store.tables import books

SHARED = "book.shared"


def share(db: Database, caller: Caller, book_id: str, sharing: Sharing) -> Sharing:
    """Replace the book's sharing. Reports that teams already have stay theirs."""
    caller.require(Permission.SUBMIT)
    with ledger.locked(db) as tx:
        owner = caller.fetch(tx, sa.select(books.c.team), "book", book_id).team
        if _sharing(tx, book_id) != sharing:
            caller.record(tx, SHARED, book_id, owner, **sharing.model_dump())
    return sharing


def get(db: Database, caller: Caller, book_id: str) -> Sharing:
    with db.read() as tx:
        caller.fetch(tx, sa.select(books.c.team), "book", book_id)
        return _sharing(tx, book_id)


def is_open_to(tx: sa.Connection, book_id: str, team: str) -> bool:
    owner, sharing = tx.scalar(sa.select(books.c.team).where(books.c.id == book_id)), _sharing(tx, book_id)
    return team == owner or sharing.everyone or team in sharing.teams


def require_open_to(tx: sa.Connection, book_ids: Iterable[str], team: str) -> None:
    for book_id in book_ids:
        if not is_open_to(tx, book_id, team):
            raise Forbidden(
                f"The standard names {book_id}, another team's book, which is not shared with {team!r}.",
                field="standard",
                remedy="Its owner or a validator can share it with `cldd book share`. Nothing was charged.",
                code="book-not-shared",
            )


def _sharing(tx: sa.Connection, book_id: str) -> Sharing:
    if shared := events.last(tx, book_id, SHARED):
        return Sharing(teams=shared["teams"], everyone=shared["everyone"])
    # It takes a standard to reach a book, so a validator who names a validator's book is sharing it.
    return Sharing(everyone=(events.first(tx, book_id, "book.added") or {}).get("role") == "validator")
