"""What is live in a slot, and what was live on any date."""

from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

from cldd_core.canonical import content_id, digest
from cldd_core.errors import Tampered
from cldd_core.gate.spec import Promotion
from cldd_core.policies.spec import StoredPolicy
from cldd_core.registry import policies
from cldd_core.registry.access import Caller
from cldd_core.store import events, state_digests, tables
from cldd_core.store.database import Database
from cldd_core.store.holdout_tables import promotions

RECORDED = "promotion.recorded"

_LATEST = (
    sa.select(promotions)
    .where(promotions.c.team == sa.bindparam("team"), promotions.c.slot == sa.bindparam("slot"))
    .order_by(promotions.c.seq.desc())
    .limit(1)
)


def record_in(tx: sa.Connection, team: str, slot: str) -> Promotion | None:
    def latest() -> Promotion | None:
        row = tx.execute(_LATEST, {"team": team, "slot": slot}).first()
        return None if row is None else checked(tx, row)

    return state_digests.confirmed(
        tx, _subject(team, slot), latest, lambda record: record.id, f"Slot {slot!r}"
    )


def note(tx: sa.Connection, record: Promotion) -> None:
    """Record in the ledger that this promotion or rollback is now in force in its slot."""
    state_digests.note(tx, record.actor, _subject(record.team, record.slot), record.id)


def _subject(team: str, slot: str) -> str:
    return content_id("slot", team, slot)


def policy_in(tx: sa.Connection, team: str, slot: str) -> StoredPolicy | None:
    record = record_in(tx, team, slot)
    if record is None or record.policy_id is None:
        return None
    stored = tables.policies
    if row := tx.execute(sa.select(stored).where(stored.c.id == record.policy_id)).first():
        return policies.checked(row)
    raise Tampered.of(f"Policy {record.policy_id}")


def history(db: Database, caller: Caller, limit: int, offset: int) -> list[Promotion]:
    newest = sa.select(promotions).where(caller.sees(promotions)).order_by(promotions.c.seq.desc())
    with db.read() as tx:
        return [checked(tx, row) for row in tx.execute(newest.limit(limit).offset(offset)).all()]


def get(db: Database, caller: Caller, promotion_id: str) -> Promotion:
    with db.read() as tx:
        return checked(tx, caller.fetch(tx, sa.select(promotions), "promotion", promotion_id))


def history_of(db: Database, policy: StoredPolicy) -> list[Promotion]:
    """The promotions and rollbacks that put a policy in or took it out, newest first."""
    newest = sa.select(promotions).where(promotions.c.team == policy.team).order_by(promotions.c.seq.desc())
    with db.read() as tx:
        return [checked(tx, row) for row in tx.execute(newest).all() if policy.id.encode() in row.body]


def live(db: Database, caller: Caller, at: datetime | None = None) -> list[Promotion]:
    """The record in force in each slot that had a policy. A time with no zone is UTC."""
    latest = sa.select(sa.func.max(promotions.c.seq)).where(caller.sees(promotions))
    if at is not None:
        latest = latest.where(promotions.c.created_at <= at.replace(tzinfo=at.tzinfo or UTC).timestamp())
    in_force = promotions.c.seq.in_(latest.group_by(promotions.c.team, promotions.c.slot))
    with db.read() as tx:
        rows = tx.execute(sa.select(promotions).where(in_force).order_by(promotions.c.seq.desc())).all()
        return [record for row in rows if (record := checked(tx, row)).policy_id]


def checked(tx: sa.Connection, row: Any) -> Promotion:
    if not matches(row, events.last(tx, row.id, RECORDED) or {}):
        raise Tampered.of(f"Promotion {row.id}")
    return Promotion.model_validate_json(row.body)


def matches(row: Any, facts: events.Facts) -> bool:
    stored = {"digest": digest(row.body), "slot": row.slot, "after": row.seq, "packet": row.packet}
    if any(facts.get(key) != value for key, value in stored.items()):
        return False
    record = Promotion.model_validate_json(row.body)
    return bool((row.team, row.created_at) == (record.team, record.at.timestamp()))
