"""Large content under its digest. Workers share no disk, so books travel through the database.

Content is stored in parts: no statement then holds a lock for long, or nears a database's limit on a value.
"""

from collections.abc import Iterator

import sqlalchemy as sa

from cldd_core.canonical import digest
from cldd_core.errors import Tampered
from cldd_core.store import ledger
from cldd_core.store.database import Database
from cldd_core.store.tables import blob_parts, blobs

PART_BYTES = 8 * 2**20


def stage(db: Database, content: bytes) -> None:
    """Write all but the first part ahead of `put`, letting other writers in between. No reader sees them."""
    with db.read() as tx:
        missing = _missing_parts(tx, digest(content), content)
    for part in missing:
        with ledger.locked(db) as tx:
            same = (blob_parts.c.digest == part["digest"]) & (blob_parts.c.start == part["start"])
            if not tx.scalar(sa.select(sa.exists().where(same))):
                tx.execute(blob_parts.insert(), part)


def put(tx: sa.Connection, content: bytes) -> str:
    """Store content once. The caller holds the ledger's lock, so the check cannot race."""
    key = digest(content)
    if tx.scalar(sa.select(blobs.c.digest).where(blobs.c.digest == key)) is None:
        for part in _missing_parts(tx, key, content):
            tx.execute(blob_parts.insert(), part)
        tx.execute(blobs.insert(), {"digest": key, "content": content[:PART_BYTES]})
    return key


def get(tx: sa.Connection, key: str) -> bytes:
    first = tx.scalar(sa.select(blobs.c.content).where(blobs.c.digest == key))
    if first is not None:
        part = sa.select(blob_parts.c.content).where(blob_parts.c.digest == key)
        rest = (tx.execute(part.where(blob_parts.c.start == at)).scalar_one() for at in _starts(tx, key))
        content = b"".join([first, *rest])
        if digest(content) == key:
            return content
    raise Tampered.of(f"Stored content {key}")


def _starts(tx: sa.Connection, key: str) -> list[int]:
    return sorted(tx.scalars(sa.select(blob_parts.c.start).where(blob_parts.c.digest == key)))


def _missing_parts(tx: sa.Connection, key: str, content: bytes) -> Iterator[dict[str, object]]:
    starts = sorted(set(range(PART_BYTES, len(content), PART_BYTES)) - set(_starts(tx, key)))
    return ({"digest": key, "start": at, "content": content[at : at + PART_BYTES]} for at in starts)
