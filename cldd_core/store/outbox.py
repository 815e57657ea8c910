"""The webhook's messages. Any number of processes may fill and drain it at once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from cldd_core.store.database import Now
from cldd_core.store.tables import metadata, required

# One row: the last ledger entry that has been turned into messages. It is null until a webhook is set.
cursor = sa.Table(
    "webhook_cursor",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("seq", sa.BigInteger),
)

messages = sa.Table(
    "webhook_messages",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    required("seq", sa.BigInteger),
    required("body", sa.LargeBinary),
    required("attempts", sa.Integer),
    sa.Column("due_at", sa.Double, index=True),  # null once it has been given up
)

# The policies that were eligible at the cursor.
eligible = sa.Table(
    "webhook_eligible",
    metadata,
    sa.Column("policy_id", sa.Text, primary_key=True),
    sa.Column("standard", sa.Text, primary_key=True),
)

Pair = tuple[str, str]
"""A policy's ID and a standard's name."""


@dataclass(frozen=True)
class Message:
    id: str
    seq: int
    body: bytes
    attempts: int = 0


def position(tx: sa.Connection) -> int | None:
    seq: int | None = tx.execute(sa.select(cursor.c.seq)).scalar_one()
    return seq


def eligible_pairs(tx: sa.Connection) -> set[Pair]:
    return {(row.policy_id, row.standard) for row in tx.execute(sa.select(eligible))}


def advance(
    tx: sa.Connection, start: int | None, end: int, news: Sequence[Message], changed: Mapping[Pair, bool]
) -> None:
    """Queue what the entries up to `end` had to say, unless another process has moved the cursor."""
    if tx.execute(cursor.update().where(cursor.c.seq.is_not_distinct_from(start)).values(seq=end)).rowcount:
        for message in news:
            tx.execute(messages.insert().values(**vars(message), due_at=Now()))
        for (policy_id, standard), now_eligible in changed.items():
            same = (eligible.c.policy_id == policy_id) & (eligible.c.standard == standard)
            added = eligible.insert().values(policy_id=policy_id, standard=standard)
            tx.execute(added if now_eligible else eligible.delete().where(same))


def any_due(tx: sa.Connection) -> bool:
    return bool(tx.scalar(sa.select(sa.exists().where(messages.c.due_at <= Now()))))


def claim(tx: sa.Connection, lease_seconds: float) -> Message | None:
    """The oldest message that is due. If its sender dies, it is due again when the lease ends."""
    due = sa.select(messages).where(messages.c.due_at <= Now()).order_by(messages.c.seq, messages.c.id)
    if (row := tx.execute(due.limit(1).with_for_update(skip_locked=True)).first()) is None:
        return None
    leased = {"attempts": row.attempts + 1, "due_at": Now() + lease_seconds}
    tx.execute(messages.update().where(messages.c.id == row.id).values(**leased))
    return Message(row.id, row.seq, row.body, row.attempts + 1)


def delivered(tx: sa.Connection, message: Message) -> None:
    tx.execute(messages.delete().where(messages.c.id == message.id))


def postpone(tx: sa.Connection, message: Message, seconds: float | None) -> None:
    """None gives the message up."""
    due_at = None if seconds is None else Now() + seconds
    tx.execute(messages.update().where(messages.c.id == message.id).values(due_at=due_at))


def count(tx: sa.Connection) -> dict[str, int]:
    waiting, every = tx.execute(sa.select(sa.func.count(messages.c.due_at), sa.func.count())).one()
    return {"waiting": waiting, "abandoned": every - waiting}
