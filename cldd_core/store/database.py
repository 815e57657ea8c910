"""Connections, transactions and the one clock that every process agrees on."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import FunctionElement

from cldd_core.errors import BadInput, Unavailable
from cldd_core.store.failures import as_outage

SQLITE_BUSY_SECONDS = 60
OLDEST_SQLITE = (3, 35)  # the first with RETURNING
# Postgres ends a frozen process's transaction before others time out waiting for its locks.
_POSTGRES_TIMEOUTS = "SET LOCAL idle_in_transaction_session_timeout = '15s'; SET LOCAL lock_timeout = '60s'"
# Drop the connection if the server stops responding without closing it.
_POSTGRES_CONNECTION = {
    "connect_timeout": 5,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "prepare_threshold": None,  # behind PgBouncer, the next transaction may get another server connection
}
# With the overflow, one connection for each of the API's forty threads.
_POOL = {"pool_size": 10, "max_overflow": 30, "hide_parameters": True}


class Database:
    """Its transactions raise `Outage` if the database is down, busy or full."""

    def __init__(self, url: str) -> None:
        self.engine = _engine(url)

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        with _naming_outages(), self.engine.connect() as tx:
            yield tx

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        """One transaction, committed when the block ends without an error."""
        with _naming_outages(), self.engine.begin() as tx:
            if tx.dialect.name == "sqlite":
                # SQLite has no row locks, so a writer takes the file's lock before it reads.
                tx.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                tx.exec_driver_sql(_POSTGRES_TIMEOUTS)
            yield tx

    def close(self) -> None:
        self.engine.dispose()


def sqlite_url(file: Path) -> str:
    return sa.URL.create("sqlite", database=str(file)).render_as_string()


@contextmanager
def _naming_outages() -> Iterator[None]:
    try:
        yield
    except sa.exc.SQLAlchemyError as error:
        if outage := as_outage(error):
            raise outage from error
        raise


def _engine(url: str) -> sa.Engine:
    try:
        parsed = sa.make_url(url)
        backend = parsed.drivername if parsed.database not in (None, "", ":memory:") else None
    except sa.exc.ArgumentError, ValueError:
        backend = None
    if backend in ("postgres", "postgresql", "postgresql+psycopg"):
        return sa.create_engine(
            parsed.set(drivername="postgresql+psycopg"),
            isolation_level="READ COMMITTED",  # whoever waited for a lock must then see what its holder wrote
            pool_pre_ping=True,
            connect_args=_POSTGRES_CONNECTION,
            **_POOL,
        )
    if backend in ("sqlite", "sqlite+pysqlite"):
        if sqlite3.sqlite_version_info < OLDEST_SQLITE:
            raise Unavailable(
                f"This Python has SQLite {sqlite3.sqlite_version}, and 3.35 or later is needed.",
                remedy="Use a Python with a newer SQLite, or point CLDD_DATABASE_URL at Postgres.",
                code="sqlite-too-old",
            )
        engine = sa.create_engine(url, connect_args={"timeout": SQLITE_BUSY_SECONDS}, **_POOL)
        sa.event.listen(engine, "connect", _prepare_sqlite)
        return engine
    raise BadInput(
        "This is not the URL of a SQLite file or a Postgres database.",
        field="CLDD_DATABASE_URL",
        remedy="Write it as postgresql://user:password@host/name or sqlite:///path.",
    )


def _prepare_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None  # `Database.write` begins transactions itself
    connection.execute("PRAGMA foreign_keys = ON")


class Now(FunctionElement[float]):
    """Seconds since 1970 on the database's clock. Leases use it, since workers' clocks may differ."""

    type = sa.Double()
    inherit_cache = True


@compiles(Now, "postgresql")
def _postgres_now(*_: Any, **__: Any) -> str:
    return "date_part('epoch', clock_timestamp())"


@compiles(Now, "sqlite")
def _sqlite_now(*_: Any, **__: Any) -> str:
    return "((julianday('now') - 2440587.5) * 86400.0)"


def now(tx: sa.Connection) -> float:
    return tx.execute(sa.select(Now())).scalar_one()


def as_datetime(seconds: float) -> datetime:
    return datetime.fromtimestamp(round(seconds, 3), UTC)
