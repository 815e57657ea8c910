"""Issuing, checking and revoking bearer tokens."""

import secrets
from collections.abc import Callable
from typing import Any

import sqlalchemy as sa

from cldd_core.canonical import digest
from cldd_core.errors import Unauthenticated
from cldd_core.records.token import IssuedToken, Token, TokenRequest
from cldd_core.registry.access import LOCAL_ADMIN, Caller, Permission
from cldd_core.store import ledger
from cldd_core.store.database import Database, Now, as_datetime, now
from cldd_core.store.tables import tokens

DAY = 86_400

_LIVE = tokens.c.revoked_at.is_(None) & (tokens.c.expires_at.is_(None) | (tokens.c.expires_at > Now()))
_HOLDER = sa.select(tokens).where(tokens.c.digest == sa.bindparam("digest"), _LIVE)


def issue(db: Database, caller: Caller, request: TokenRequest) -> IssuedToken:
    caller.require(Permission.ADMINISTER)
    with ledger.locked(db) as tx:
        return _issue(tx, caller, request)


def issue_first(db: Database, keep: Callable[[str], None]) -> bool:
    """Issue an admin token if none ever was. It is committed only after `keep` has saved it."""
    with ledger.locked(db) as tx:
        if tx.scalar(sa.select(sa.exists().where(tokens.c.role == "admin"))):
            return False
        request = TokenRequest(role="admin", team=LOCAL_ADMIN.team, name="first token", expires_in_days=None)
        keep(_issue(tx, LOCAL_ADMIN, request).token)
    return True


def _issue(tx: sa.Connection, caller: Caller, request: TokenRequest) -> IssuedToken:
    # 256 random bits cannot be guessed, so a plain hash protects them as well as a slow one.
    token_id, secret = f"token_{secrets.token_hex(8)}", f"cldd_{secrets.token_urlsafe(32)}"
    days = request.expires_in_days
    row = tx.execute(
        tokens.insert()
        .values(request.model_dump(exclude={"expires_in_days"}))
        .values(id=token_id, digest=digest(secret.encode()), created_at=Now())
        .values(expires_at=None if days is None else now(tx) + days * DAY)
        .returning(tokens)
    ).one()
    caller.record(tx, "token.issued", token_id, request.team, granted=request.role, name=request.name)
    return IssuedToken(**dict(_shown(row)), token=secret)


def authenticate(db: Database, secret: str) -> Caller:
    return holder(db, digest(secret.encode()))


def holder(db: Database, token_digest: str) -> Caller:
    with db.read() as tx:
        row = tx.execute(_HOLDER, {"digest": token_digest}).first()
    if row is None:
        raise Unauthenticated(
            "The token is missing, unknown, expired or revoked.",
            field="Authorization",
            remedy="Send `Authorization: Bearer TOKEN` (for the CLI, set CLDD_TOKEN). "
            "An admin makes one with `cldd token create`.",
        )
    return Caller(f"{row.name} ({row.id})" if row.name else row.id, row.role, row.team)


def revoke(db: Database, caller: Caller, token_id: str) -> Token:
    caller.require(Permission.ADMINISTER)
    with ledger.locked(db) as tx:
        row = caller.fetch(tx, sa.select(tokens), "token", token_id)
        if row.revoked_at is None:
            revocation = tokens.update().where(tokens.c.id == token_id).values(revoked_at=Now())
            row = tx.execute(revocation.returning(tokens)).one()
            caller.record(tx, "token.revoked", token_id, row.team)
    return _shown(row)


def list_tokens(db: Database, caller: Caller, limit: int, offset: int) -> list[Token]:
    caller.require(Permission.ADMINISTER)
    with db.read() as tx:
        return [_shown(row) for row in caller.newest(tx, sa.select(tokens), limit, offset)]


def _shown(row: Any) -> Token:
    times = {name: getattr(row, name) for name in ("created_at", "expires_at", "revoked_at")}
    dated = {name: None if seconds is None else as_datetime(seconds) for name, seconds in times.items()}
    return Token.model_validate({"id": row.id, "role": row.role, "team": row.team, "name": row.name, **dated})
