"""What workers have worked out from a book, so that no other does it again. It can be emptied at any time."""

from contextlib import suppress

import sqlalchemy as sa

from cldd_core.store.database import Database
from cldd_core.store.failures import Outage
from cldd_core.store.tables import metadata, required

shared_work = sa.Table(
    "shared_work",
    metadata,
    sa.Column("book_id", sa.Text, primary_key=True),
    sa.Column("name", sa.Text, primary_key=True),
    required("runtime", sa.Text),
    required("content", sa.LargeBinary),
)


def _of(book_id: str, name: str) -> sa.ColumnElement[bool]:
    return (shared_work.c.book_id == book_id) & (shared_work.c.name == name)


def get(db: Database, book_id: str, name: str, runtime: str) -> bytes | None:
    with db.read() as tx:
        query = sa.select(shared_work.c.content).where(_of(book_id, name), shared_work.c.runtime == runtime)
        content: bytes | None = tx.scalar(query)
        return content


def put(db: Database, book_id: str, name: str, runtime: str, content: bytes) -> None:
    """It replaces another version's. If it cannot be kept, or another worker was first, nothing is lost."""
    with suppress(Outage, sa.exc.IntegrityError), db.write() as tx:
        tx.execute(shared_work.delete().where(_of(book_id, name)))
        tx.execute(shared_work.insert().values(book_id=book_id, name=name, runtime=runtime, content=content))
