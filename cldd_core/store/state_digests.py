"""Ledger digests of the states that can withdraw eligibility.

A deleted or misfiled row cannot be checked against its own digest, and walking the whole chain is too slow
for the gate. So each change also records a digest of the resulting state, which the gate looks up by key.
"""

from collections.abc import Callable

import sqlalchemy as sa

from cldd_core.canonical import digest_of
from cldd_core.errors import Tampered
from cldd_core.store import events, ledger

NOTED = "state.witnessed"


def note(tx: sa.Connection, actor: str, subject: str, summary: object) -> None:
    """Record a state's digest. Call it inside `ledger.locked`, after `confirmed` on the earlier state."""
    if _noted(tx, subject) != digest_of(summary):
        ledger.append(tx, actor, NOTED, subject, None, {"digest": digest_of(summary)})


def confirmed[State](
    tx: sa.Connection,
    subject: str,
    read: Callable[[], State | None],
    summary: Callable[[State], object],
    what: str,
) -> State | None:
    """Return the state from `read`, or raise `Tampered` if it differs from the last one recorded."""
    noted = _noted(tx, subject)
    while True:
        state = read()
        if noted == (None if state is None else digest_of(summary(state))):
            return state
        # A reader holds no lock, so a change may have committed between its statements.
        before, noted = noted, _noted(tx, subject)
        if noted == before:
            raise Tampered.of(what)


def _noted(tx: sa.Connection, subject: str) -> str | None:
    facts = events.last(tx, subject, NOTED)
    return facts["digest"] if facts else None
