"""A second record of each state that withdraws eligibility.

A row that was lost or misfiled leaves nothing to check against its digest, and the gate cannot walk the whole
chain to miss it. So each change also puts a summary of the state that it leaves under a subject of its own.
"""

from collections.abc import Callable
from typing import TypeVar

import sqlalchemy as sa

from cldd_core.canonical import digest_of
from cldd_core.errors import Tampered
from cldd_core.store import events, ledger

NOTED = "state.witnessed"

State = TypeVar("State")


def note(tx: sa.Connection, actor: str, subject: str, summary: object) -> None:
    """Inside `ledger.locked`, and only if the state before the change was `confirmed`."""
    if _noted(tx, subject) != digest_of(summary):
        ledger.append(tx, actor, NOTED, subject, None, {"digest": digest_of(summary)})


def confirmed(
    tx: sa.Connection,
    subject: str,
    read: Callable[[], State | None],
    summary: Callable[[State], object],
    what: str,
) -> State | None:
    """What `read` finds, if that is the state last noted. None if there is neither."""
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
