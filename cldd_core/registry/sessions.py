"""Browser sessions. The cookie is a random key to a row, and gives no access to the API."""

import secrets
from dataclasses import asdict

import sqlalchemy as sa

from cldd_core.canonical import digest
from cldd_core.errors import Unauthenticated
from cldd_core.registry import tokens
from cldd_core.registry.access import Caller
from cldd_core.store.database import Database, Now
from cldd_core.store.session_tables import sessions

_LIVE = sa.select(sessions).where(sessions.c.digest == sa.bindparam("digest"), sessions.c.expires_at > Now())


def begin(db: Database, token: str, hours: float) -> str:
    return begin_for(db, tokens.authenticate(db, token), hours, digest(token.encode()))


def begin_for(db: Database, caller: Caller, hours: float, token_digest: str | None = None) -> str:
    """For a caller who has just been authenticated."""
    session = secrets.token_urlsafe(32)
    row = {**asdict(caller), "digest": digest(session.encode()), "token_digest": token_digest}
    with db.write() as tx:
        tx.execute(sessions.delete().where(sessions.c.expires_at <= Now()))
        tx.execute(sessions.insert().values(**row, expires_at=Now() + hours * 3600))
    return session


def resume(db: Database, session: str) -> Caller:
    """A token is looked up every time, so revoking it ends its sessions at once."""
    with db.read() as tx:
        row = tx.execute(_LIVE, {"digest": digest(session.encode())}).first()
    if row is None:
        raise Unauthenticated("The session is missing or has ended.", remedy="Sign in again.")
    return tokens.holder(db, row.token_digest) if row.token_digest else Caller(row.actor, row.role, row.team)


def end(db: Database, session: str) -> None:
    with db.write() as tx:
        tx.execute(sessions.delete().where(sessions.c.digest == digest(session.encode())))
