"""Telling a database that is down, busy or full from a fault in our own statements."""

import sqlite3

import sqlalchemy as sa

from cldd_core.errors import Unavailable

_SQLITE_OUTAGES = {
    getattr(sqlite3, f"SQLITE_{name}")
    for name in ("BUSY", "LOCKED", "NOMEM", "READONLY", "IOERR", "CANTOPEN", "PROTOCOL", "CORRUPT", "NOTADB")
}
# Postgres's classes: connection, idle or read-only transaction, login, no such database,
# deadlock, resources, lock timeout, shutdown and I/O.
_POSTGRES_OUTAGES = ("08", "25P03", "25006", "28", "3D", "40", "53", "55P03", "57", "58")
_POSTGRES_DISK_FULL = "53100"


class Outage(Unavailable):
    """The database is down, busy or full. The same work can be retried unchanged."""

    default_code = "database-unavailable"


class DiskFull(Outage):
    status = 507
    default_code = "disk-full"

    def __init__(self, whose: str) -> None:
        remedy = "Free some space and repeat the request. Jobs that were accepted carry on by themselves."
        super().__init__(f"The {whose} disk is full, and nothing of this request was stored.", remedy=remedy)


def as_outage(error: sa.exc.SQLAlchemyError) -> Outage | None:
    cause = getattr(error, "orig", None)
    if isinstance(cause, sqlite3.Error):
        code = getattr(cause, "sqlite_errorcode", 0) & 0xFF
        full, down = code == sqlite3.SQLITE_FULL, code in _SQLITE_OUTAGES
    elif state := getattr(cause, "sqlstate", None):
        full, down = state == _POSTGRES_DISK_FULL, state.startswith(_POSTGRES_OUTAGES)
    else:  # the server never answered
        full, down = False, isinstance(error, sa.exc.OperationalError | sa.exc.TimeoutError)
    if full:
        return DiskFull("database's")
    if down:
        remedy = (
            "Check CLDD_DATABASE_URL, and that the database is running and has disk space. Then try again."
        )
        return Outage("The database is down, busy or unreadable.", remedy=remedy)
    return None
