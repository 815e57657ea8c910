"""Storing loan books and finding them again."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from cldd_core.canonical import canonical_bytes, content_id
from cldd_core.registry.access import Caller, Permission
from cldd_core.specs.book import BookSpec, BookSummary
from cldd_core.specs.stored_book import StoredBook
from cldd_core.store import blobs, ledger
from cldd_core.store.database import Database, Now
from cldd_core.store.tables import books


def add(db: Database, caller: Caller, file: Path, spec: BookSpec) -> StoredBook:
    # Imported here so that commands that read no table do not wait for pandas.
    from cldd_core.books import build, storage

    caller.require(Permission.SUBMIT)
    book, summary = build.read_book(file, spec)
    values = storage.book_digest(book)
    book_id, content = content_id("book", caller.team, values), storage.to_bytes(book)
    with ledger.locked(db) as tx:
        if tx.scalar(sa.select(books.c.id).where(books.c.id == book_id)) is None:
            blob, body = blobs.put(tx, content), canonical_bytes(summary)
            tx.execute(
                books.insert().values(id=book_id, team=caller.team, created_at=Now(), body=body, blob=blob)
            )
            caller.record(tx, "book.added", book_id, caller.team, digest=values, blob=blob, rows=len(book))
    return StoredBook(**dict(summary), id=book_id, team=caller.team)


def get(db: Database, caller: Caller, book_id: str) -> StoredBook:
    with db.read() as tx:
        return _shown(caller.fetch(tx, sa.select(books), "book", book_id))


def list_books(db: Database, caller: Caller, limit: int, offset: int) -> list[StoredBook]:
    with db.read() as tx:
        return [_shown(row) for row in caller.newest(tx, sa.select(books), limit, offset)]


def require_visible(db: Database, caller: Caller, book_ids: Iterable[str]) -> None:
    with db.read() as tx:
        for book_id in book_ids:
            caller.fetch(tx, sa.select(books.c.id), "book", book_id)


def _shown(row: Any) -> StoredBook:
    return StoredBook(**dict(BookSummary.model_validate_json(row.body)), id=row.id, team=row.team)
