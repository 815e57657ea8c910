"""Large content under its digest. Workers share no disk, so books travel through the database."""

import sqlalchemy as sa

from cldd_core.canonical import digest
from cldd_core.errors import Tampered
from cldd_core.store.tables import blobs


def put(tx: sa.Connection, content: bytes) -> str:
    """Store content once. The caller holds the ledger's lock, so the check cannot race."""
    key = digest(content)
    if tx.scalar(sa.select(blobs.c.digest).where(blobs.c.digest == key)) is None:
        tx.execute(blobs.insert().values(digest=key, content=content))
    return key


def get(tx: sa.Connection, key: str) -> bytes:
    content: bytes | None = tx.scalar(sa.select(blobs.c.content).where(blobs.c.digest == key))
    if content is None or digest(content) != key:
        raise Tampered.of(f"Stored content {key}")
    return content
