"""Backups. Whatever the database, a backup is one SQLite file, which restores into either kind."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import sqlalchemy as sa

from cldd_core.errors import BadInput, Conflict
from cldd_core.store.database import Database, sqlite_url
from cldd_core.store.failures import Outage
from cldd_migrations import schema

ROWS_AT_ONCE = 20  # a row may be a whole report, or 8 MiB of a book


def write(db: Database, file: Path) -> None:
    """Copy the database at one instant, while it is in use. The file appears only once it is whole."""
    if file.exists():
        raise BadInput(f"{file} exists.", field="file", remedy="Name a new file: a backup replaces none.")
    revision = schema.revision(db)
    if revision is None:
        raise BadInput("The database is empty.", remedy="Check CLDD_DATABASE_URL and CLDD_HOME.")
    with tempfile.TemporaryDirectory(prefix=".cldd-backup-", dir=file.parent) as folder:
        partial = Path(folder, "backup")
        partial.touch(mode=0o600)
        if db.engine.dialect.name == "sqlite":
            with db.read() as tx:
                tx.exec_driver_sql("VACUUM INTO ?", (str(partial),))
        else:
            schema.refuse_newer(revision)
            with closing(Database(sqlite_url(partial))) as copy, copy.write() as target:
                _copy(db, target, revision)
        with partial.open("r+b") as written:
            os.fsync(written.fileno())
        partial.rename(file)


@contextmanager
def opened(file: Path) -> Iterator[Database]:
    """A backup, to be read and not changed."""
    with closing(Database(sqlite_url(file))) as db:
        try:
            with db.read() as tx:
                whole = tx.exec_driver_sql("PRAGMA quick_check(1)").scalar() == "ok"
            usable = whole and schema.revision(db) is not None
        except Outage:
            usable = False
        if not usable:
            remedy = "Name a file that `cldd db backup` wrote."
            raise BadInput(f"{file} is not a backup, or is damaged.", field="file", remedy=remedy)
        yield db


def restore(file: Path, db: Database) -> None:
    """Fill an empty database and bring it to this release's schema, all or nothing."""
    with opened(file) as source:
        revision = schema.revision(source)
        assert revision
        schema.refuse_newer(revision)
        with db.write() as target:
            if sa.inspect(target).has_table("alembic_version"):
                remedy = "Point CLDD_DATABASE_URL at a new, empty database, or CLDD_HOME at a new folder."
                raise Conflict("The database is in use, and a restore replaces nothing.", remedy=remedy)
            _copy(source, target, revision)
            schema.migrate(target, "head")


def _copy(db: Database, target: sa.Connection, revision: str) -> None:
    schema.migrate(target, revision, seeded=False)
    tables = sa.MetaData()
    tables.reflect(target)  # not the code's tables: the source may be of an earlier release
    with db.read() as source:
        if source.dialect.name == "postgresql":
            source.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        for table in tables.sorted_tables:
            if table.name != "alembic_version":
                rows = source.execute(table.select().execution_options(yield_per=ROWS_AT_ONCE))
                for batch in rows.partitions():
                    target.execute(table.insert(), [row._asdict() for row in batch])
