"""Storing loan books and finding them again."""

from collections.abc import Iterable
from typing import Any

import sqlalchemy as sa

from cldd_core.books.spec import BookSpec, BookSummary, StoredBook, TableFile
from cldd_core.canonical import canonical_bytes, content_id, digest
from cldd_core.registry.access import Caller, Permission
from cldd_core.registry.frames import candidates, frame_records
from cldd_core.store import blobs, ledger
from cldd_core.store.database import Database, Now
from cldd_core.store.tables import books


def add(db: Database, caller: Caller, file: TableFile, spec: BookSpec) -> StoredBook:
    # Imported here so that commands that read no table do not wait for pandas.
    from cldd_core.books import build, storage

    caller.require(Permission.SUBMIT)
    book, summary = build.read_book(file, spec)
    values = storage.book_digest(book)
    book_id, content = content_id("book", caller.team, values), storage.to_bytes(book)
    blobs.stage(db, content)
    # An evaluation checks the books that its team has then. A later book is checked here, outside the lock.
    checked: set[str] = set()
    faults: dict[str, str] = {}
    while True:
        with ledger.locked(db) as tx:
            if tx.scalar(sa.select(books.c.id).where(books.c.id == book_id)):
                break
            if not (unchecked := candidates.frames_tested_on(tx, caller.team) - checked):
                blob, body = blobs.put(tx, content), canonical_bytes(summary)
                row = {"id": book_id, "team": caller.team, "body": body, "blob": blob}
                tx.execute(books.insert().values(**row, created_at=Now()))
                facts = {"digest": values, "summary_digest": digest(body), "blob": blob, "rows": len(book)}
                caller.record(tx, "book.added", book_id, caller.team, **facts)
                for frame_id, fault in faults.items():
                    frame_records.record_overlap(tx, caller, frame_id, fault)
                break
        faults |= candidates.overlaps(db, unchecked, book_id, book)
        checked |= unchecked
    return StoredBook(**dict(summary), id=book_id, team=caller.team)


def get(db: Database, caller: Caller, book_id: str) -> StoredBook:
    with db.read() as tx:
        return _shown(caller.fetch(tx, sa.select(books), "book", book_id))


def list_books(db: Database, caller: Caller, limit: int, offset: int) -> list[StoredBook]:
    with db.read() as tx:
        return [_shown(row) for row in caller.newest(tx, sa.select(books), limit, offset)]


def require_visible(db: Database, caller: Caller, book_ids: Iterable[str]) -> set[str]:
    """Check that the caller may see these books, and return the teams that own them."""
    with db.read() as tx:
        return {caller.fetch(tx, sa.select(books.c.team), "book", book_id).team for book_id in book_ids}


def _shown(row: Any) -> StoredBook:
    return StoredBook(**dict(BookSummary.model_validate_json(row.body)), id=row.id, team=row.team)
