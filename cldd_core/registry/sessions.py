"""Browser sessions. A session holds only its token's digest, so it gives no access to the API."""

import hmac

import sqlalchemy as sa

from cldd_core.canonical import digest
from cldd_core.errors import Unauthenticated
from cldd_core.registry import tokens
from cldd_core.registry.access import Caller
from cldd_core.store.database import Database, now
from cldd_core.store.secret import read_secret

LIFETIME_SECONDS = 12 * 3600


def begin(db: Database, token: str) -> str:
    tokens.authenticate(db, token)
    with db.read() as tx:
        return _signed(tx, f"{digest(token.encode())}.{int(now(tx)) + LIFETIME_SECONDS}")


def resume(db: Database, session: str) -> Caller:
    """The token is looked up every time, so revoking it ends its sessions at once."""
    claim = session.rpartition(".")[0]
    token_digest, _, expires_at = claim.partition(".")
    with db.read() as tx:
        genuine = hmac.compare_digest(session.encode(), _signed(tx, claim).encode())
        if not genuine or int(expires_at) < now(tx):
            raise Unauthenticated("The session is missing or has ended.", remedy="Sign in again.")
    return tokens.holder(db, token_digest)


def _signed(tx: sa.Connection, claim: str) -> str:
    # The prefix separates session signatures from the seeds derived from the same secret.
    return f"{claim}.{hmac.digest(read_secret(tx), f'session:{claim}'.encode(), 'sha256').hex()}"
