"""The stored data that jobs read."""

import io
from dataclasses import replace
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa

from cldd_core.store import blobs, shared_work
from cldd_core.store.database import Database
from cldd_core.store.tables import books

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from cldd_core.books.book import Book, Work

BOOKS_KEPT_PARSED = 4


class StoredInputs:
    """Checks no permission: the use case that made the plan has done that."""

    def __init__(self, db: Database, runtime: str | None = None) -> None:
        """With a worker's `runtime`, work on books is shared with others of that version."""
        self._db, self._runtime = db, runtime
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
        book = from_bytes(self.blob(key))
        return (
            replace(book, shared=partial(_shared, self._db, book_id, self._runtime))
            if self._runtime
            else book
        )


def _shared(db: Database, book_id: str, runtime: str, name: str, work: Work) -> NDArray[Any]:
    import numpy as np

    if content := shared_work.get(db, book_id, name, runtime):
        return np.asarray(np.load(io.BytesIO(content), allow_pickle=False))
    np.save(file := io.BytesIO(), found := work())
    shared_work.put(db, book_id, name, runtime, file.getvalue())
    return found
