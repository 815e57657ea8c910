"""The stored data that jobs read."""

from functools import lru_cache
from typing import TYPE_CHECKING

import sqlalchemy as sa

from cldd_core.store import blobs
from cldd_core.store.database import Database
from cldd_core.store.tables import books

if TYPE_CHECKING:
    from cldd_core.books.book import Book

BOOKS_KEPT_PARSED = 4


class StoredInputs:
    """Checks no permission: the use case that made the plan has done that."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._parsed = lru_cache(BOOKS_KEPT_PARSED)(self._parse)

    def book(self, book_id: str, /) -> Book:
        return self._parsed(book_id)

    def blob(self, digest: str, /) -> bytes:
        with self._db.read() as tx:
            return blobs.get(tx, digest)

    def _parse(self, book_id: str) -> Book:
        from cldd_core.books.storage import from_bytes

        with self._db.read() as tx:
            key = tx.execute(sa.select(books.c.blob).where(books.c.id == book_id)).scalar_one()
        return from_bytes(self.blob(key))
