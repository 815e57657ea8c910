"""Bringing a database to this release's schema, and refusing to run on any other."""

from pathlib import Path

import sqlalchemy as sa

from cldd_core.errors import Unavailable
from cldd_core.store.database import Database

FOLDER = Path(__file__).parent
# Read from the file names, because importing Alembic would slow the start of every command.
REVISIONS = sorted(path.name[:4] for path in FOLDER.glob("versions/[0-9]*.py"))
_UPGRADE_LOCK = 0x636C6464


def revision(db: Database) -> str | None:
    with db.read() as tx:
        if not sa.inspect(tx).has_table("alembic_version"):
            return None
        found: str | None = tx.scalar(sa.text("SELECT version_num FROM alembic_version"))
        return found


def upgrade(db: Database) -> None:
    """All pending migrations in one transaction. Safe to run twice, or twice at once."""
    refuse_newer(revision(db))
    with db.write() as tx:
        migrate(tx, "head")


def migrate(tx: sa.Connection, target: str, *, seeded: bool = True) -> None:
    if tx.dialect.name == "postgresql":
        tx.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")  # it may have much to do
        tx.execute(sa.select(sa.func.pg_advisory_xact_lock(_UPGRADE_LOCK)))
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": tx, "seeded": seeded})
    config.set_main_option("script_location", str(FOLDER).replace("%", "%%"))
    command.upgrade(config, target)


def require_current(db: Database) -> None:
    """Create a new SQLite database. Any other change of schema is the operator's to ask for."""
    found = revision(db)
    refuse_newer(found)
    if found is None and db.engine.dialect.name == "sqlite":
        upgrade(db)
    elif found != REVISIONS[-1]:
        raise Unavailable(
            f"The database has schema {found or 'none'}, and this release needs {REVISIONS[-1]}.",
            remedy="Run `cldd db upgrade`.",
            code="schema-mismatch",
        )


def refuse_newer(found: str | None) -> None:
    if found is not None and found not in REVISIONS:
        raise Unavailable(
            f"The database has schema {found}, from a later release than this one.",
            remedy="Install that release of cldd-service.",
            code="schema-mismatch",
        )
