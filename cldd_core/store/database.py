"""Connections, transactions and the one clock that every process agrees on."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import FunctionElement

from cldd_core.errors import BadInput

SQLITE_BUSY_SECONDS = 60


class Database:
    def __init__(self, url: str) -> None:
        self.engine = _engine(url)

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        with self.engine.connect() as tx:
            yield tx

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        """One transaction, committed when the block ends without an error."""
        with self.engine.begin() as tx:
            if tx.dialect.name == "sqlite":
                # SQLite has no row locks, so a writer takes the file's lock before it reads.
                tx.exec_driver_sql("BEGIN IMMEDIATE")
            yield tx

    def close(self) -> None:
        self.engine.dispose()


def _engine(url: str) -> sa.Engine:
    try:
        backend = sa.make_url(url).get_backend_name()
    except (sa.exc.ArgumentError, ValueError):
        backend = None
    if backend == "postgresql":
        return sa.create_engine(
            url, pool_pre_ping=True, hide_parameters=True, connect_args={"connect_timeout": 5}
        )
    if backend == "sqlite":
        engine = sa.create_engine(url, hide_parameters=True, connect_args={"timeout": SQLITE_BUSY_SECONDS})
        sa.event.listen(engine, "connect", _prepare_sqlite)
        return engine
    raise BadInput(
        "This is not a SQLite or Postgres URL.",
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
