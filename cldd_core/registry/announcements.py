"""Turning ledger entries into the webhook's messages.

They hold IDs and verdicts, and no figure from labels.
"""

import json
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from cldd_core.canonical import canonical_bytes, content_id
from cldd_core.errors import Tampered
from cldd_core.gate.decide import decide
from cldd_core.registry import gate, policies, standards
from cldd_core.registry.access import NO_TEAM, Caller
from cldd_core.registry.frames import frame_records, monitored
from cldd_core.registry.monitors import monitor_records
from cldd_core.store import ledger, outbox, state_digests, tables
from cldd_core.store.database import Database, as_datetime, now
from cldd_core.store.monitor_tables import RETIRED
from cldd_core.store.outbox import Message, Pair
from cldd_core.store.sealed import SEALED

ENTRIES_AT_ONCE = 5000
STALE_SECONDS = 7 * 86_400
"""An address that is set again after a long time is not told all that it missed."""

# The facts that each kind of message may carry, and its name for the entry's subject.
_ANNOUNCED = {
    SEALED: ("report_id", ("kind",)),
    "job.failed": ("report_id", ()),
    monitor_records.UPDATED: ("report_id", ("monitor_id", "as_of", "status", "previous_status")),
    monitor_records.CLEARED: ("monitor_id", ()),
}
# Any other entry may change what the gate answers, so that a new kind of evidence needs no line here.
_NO_BEARING = {
    *("artifact.added", "book.added", "token.issued", "token.revoked", "job.failed", "job.cancelled"),
    *(frame_records.READ, state_digests.NOTED, monitored.SEEN, RETIRED),
    *(monitor_records.ADDED, monitor_records.UPDATED, monitor_records.CLEARED),
}
_EVIDENCE = ("qualification", "evaluation")

Entry = dict[str, Any]


def start(db: Database) -> None:
    """Note how things stand when a webhook is first set, and announce none of it."""
    with db.read() as tx:
        if outbox.position(tx) is not None:
            return
        head, changed = ledger.head(tx).seq, _changed(tx, sa.true())
    with db.write() as tx:
        outbox.advance(tx, None, head, [], dict.fromkeys(changed, True))


def collect(db: Database) -> None:
    """Queue messages for the entries past the cursor.

    Processes that race for the same ones queue them once.
    """
    chain = tables.ledger
    with db.read() as tx:
        position, at = outbox.position(tx), now(tx)
        later = sa.select(chain.c.body).where(chain.c.seq > position).order_by(chain.c.seq)
        if not (entries := [json.loads(body) for body in tx.scalars(later.limit(ENTRIES_AT_ONCE))]):
            return
        changed = _changed(tx, _policies_touched(entries))
    last = entries[-1]["seq"]
    recent = [each for each in entries if datetime.fromisoformat(each["at"]).timestamp() > at - STALE_SECONDS]
    news, eligible = list(_announced(recent)), {}
    for (policy_id, standard), (team, was) in changed.items():
        # Asked as a pipeline asks, so that a frame's ledger shows that the verdict was given out.
        answer = _ask(db, team, policy_id, standard)
        if answer["eligible"] != was:
            eligible[policy_id, standard] = answer["eligible"]
            data = {"policy_id": policy_id, "standard": standard, "team": team, **answer}
            news.append(_message("eligibility.changed", last, as_datetime(at), data))
    with db.write() as tx:
        outbox.advance(tx, position, last, news, eligible)


def _announced(entries: Sequence[Entry]) -> Iterator[Message]:
    for entry in entries:
        if entry["action"] in _ANNOUNCED:
            subject, facts = _ANNOUNCED[entry["action"]]
            data = {subject: entry["subject"], **{name: entry["facts"][name] for name in facts}}
            yield _message(entry["action"], entry["seq"], entry["at"], data)


def _message(kind: str, seq: int, at: object, data: dict[str, object]) -> Message:
    body = {"type": kind, "timestamp": at, "seq": seq, "data": data}
    return Message(content_id("msg", body), seq, canonical_bytes(body))


def _policies_touched(entries: Sequence[Entry]) -> sa.ColumnElement[bool]:
    added, teams = set(), set()
    for entry in entries:
        action = entry["action"]
        if action == "policy.added":
            added.add(entry["subject"])
        elif action == SEALED and entry["facts"]["kind"] not in _EVIDENCE:
            continue
        elif action not in _NO_BEARING and not action.endswith(".submitted"):
            teams.add(entry["team"])
    if teams & {None, NO_TEAM}:
        return sa.true()
    return tables.policies.c.id.in_(added) | tables.policies.c.team.in_(teams)


def _changed(tx: sa.Connection, among: sa.ColumnElement[bool]) -> dict[Pair, tuple[str, bool]]:
    """The pairs whose eligibility is not as last announced: each one's team, and what was announced."""
    if not (rows := tx.execute(sa.select(tables.policies).where(among)).all()):
        return {}
    announced, published = outbox.eligible_pairs(tx), tx.execute(sa.select(tables.standards)).all()
    stored = {row.name: _intact(standards.checked, tx, row) for row in published}
    found = {}
    for row in rows:
        policy = _intact(policies.checked, row)
        for name, standard in stored.items():
            evidence = policy and standard and _intact(gate.gather, tx, _pipeline(row.team), policy, standard)
            if bool(evidence and decide(evidence).eligible) != (was := (row.id, name) in announced):
                found[row.id, name] = (row.team, was)
    return found


def _ask(db: Database, team: str, policy_id: str, standard: str) -> dict[str, Any]:
    answer = _intact(gate.ask, db, _pipeline(team), policy_id, standard)
    return (
        answer.model_dump(include={"eligible", "reasons"}) if answer else {"eligible": False, "reasons": []}
    )


def _intact(read: Any, *arguments: object) -> Any:
    """None where the evidence was altered, which makes nothing eligible and must not stop other news."""
    try:
        return read(*arguments)
    except Tampered:
        return None


def _pipeline(team: str) -> Caller:
    return Caller("webhook", "gate", team)
