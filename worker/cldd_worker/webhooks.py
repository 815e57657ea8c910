"""Telling the operator's address what has happened."""

from collections.abc import Iterator
from contextlib import contextmanager

from cldd_core.store.database import Database


@contextmanager
def delivering(db: Database) -> Iterator[None]:
    yield
