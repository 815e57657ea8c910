"""Which report judges a team's rule on a frame, and what a later book does to that."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa

from cldd_core.canonical import content_id
from cldd_core.registry import frame_records
from cldd_core.registry.access import Caller
from cldd_core.store import events, ledger
from cldd_core.store.database import Database
from cldd_core.store.holdout_tables import candidates

if TYPE_CHECKING:
    from cldd_core.books.book import Book

REGISTERED = "candidate.registered"

_NEWEST = (
    sa.select(candidates.c.report_id)
    .where(*(candidates.c[name] == sa.bindparam(name) for name in ("team", "frame_id", "policy_digest")))
    .order_by(candidates.c.seq.desc())
    .limit(1)
)


def register(
    tx: sa.Connection,
    caller: Caller,
    team: str,
    frame_id: str,
    policy_digest: str,
    entry: str,
    report_id: str,
) -> None:
    candidate_id = content_id("candidate", report_id, entry)
    facts = {"frame_id": frame_id, "policy_digest": policy_digest, "entry": entry, "report_id": report_id}
    after = ledger.head(tx).seq
    tx.execute(candidates.insert().values(id=candidate_id, team=team, seq=after, **facts))
    caller.record(tx, REGISTERED, candidate_id, team, after=after, **facts)


def matches(row: Any, facts: events.Facts) -> bool:
    return row.seq == facts.get("after") and all(
        getattr(row, key) == facts.get(key) for key in ("frame_id", "policy_digest", "entry", "report_id")
    )


def newest_report(tx: sa.Connection, team: str, frame_id: str, policy_digest: str) -> str | None:
    found: str | None = tx.scalar(
        _NEWEST, {"team": team, "frame_id": frame_id, "policy_digest": policy_digest}
    )
    return found


def report_holding(tx: sa.Connection, entries: Sequence[str]) -> str | None:
    """A report in which all these were already tested, perhaps beside others."""
    among = sa.select(candidates.c.report_id).where(candidates.c.entry.in_(entries))
    complete = among.group_by(candidates.c.report_id).having(sa.func.count() == len(entries))
    found: str | None = tx.scalar(complete.order_by(sa.func.max(candidates.c.seq).desc()).limit(1))
    return found


def frames_tested_on(tx: sa.Connection, team: str) -> set[str]:
    return set(tx.scalars(sa.select(candidates.c.frame_id).where(candidates.c.team == team).distinct()))


def overlaps(db: Database, frame_ids: set[str], book_id: str, book: "Book") -> dict[str, str]:
    """The frames that still count and that a new book shares an entity with, each with its fault."""
    from cldd_core.holdout.integrity import overlap
    from cldd_core.registry.freezing import rows_of

    if book.ids is None and book.entities is None:
        return {}
    with db.read() as tx:
        records = [frame_records.find(tx, frame_id) for frame_id in frame_ids]
        counting = [r for r in records if not r.unblinded and frame_records.newest(tx, r.frozen.series) == r]
    return {r.frozen.id: fault for r in counting if (fault := overlap(rows_of(db, r), book_id, book))}
