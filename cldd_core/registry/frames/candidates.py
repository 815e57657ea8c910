"""Finding the report on a team's policy and frame, and checking later books for overlap."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa

from cldd_core.canonical import content_id
from cldd_core.registry.access import Caller
from cldd_core.registry.frames import frame_records
from cldd_core.store import events, ledger
from cldd_core.store.database import Database
from cldd_core.store.holdout_tables import candidates

if TYPE_CHECKING:
    from cldd_core.books.book import Book

REGISTERED, REFUSED = "candidate.registered", "candidate.refused"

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


def carry_over(tx: sa.Connection, caller: Caller, earlier_id: str, report_id: str) -> None:
    """Point the candidates of an earlier report at the report that replaces it."""
    for row in tx.execute(
        sa.select(candidates).where(candidates.c.report_id == earlier_id).order_by("seq")
    ).all():
        if newest_report(tx, row.team, row.frame_id, row.policy_digest) == earlier_id:
            register(tx, caller, row.team, row.frame_id, row.policy_digest, row.entry, report_id)


def record_refusal(
    tx: sa.Connection, caller: Caller, team: str, frame_id: str, policy_digest: str, faults: list[str]
) -> None:
    """Record why an evaluation was refused, so that the gate can explain its absence."""
    if refusal(tx, team, frame_id, policy_digest) != faults:
        subject = content_id("refusal", team, frame_id, policy_digest)
        caller.record(
            tx, REFUSED, subject, team, frame_id=frame_id, policy_digest=policy_digest, faults=faults
        )


def refusal(tx: sa.Connection, team: str, frame_id: str, policy_digest: str) -> list[str] | None:
    facts = events.last(tx, content_id("refusal", team, frame_id, policy_digest), REFUSED)
    return facts["faults"] if facts else None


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
    """Find a report that has already tested all these entries, perhaps with others."""
    among = sa.select(candidates.c.report_id).where(candidates.c.entry.in_(entries))
    complete = among.group_by(candidates.c.report_id).having(sa.func.count() == len(entries))
    found: str | None = tx.scalar(complete.order_by(sa.func.max(candidates.c.seq).desc()).limit(1))
    return found


def frames_tested_on(tx: sa.Connection, team: str) -> set[str]:
    return set(tx.scalars(sa.select(candidates.c.frame_id).where(candidates.c.team == team).distinct()))


def overlaps(db: Database, frame_ids: set[str], book_id: str, book: Book) -> dict[str, str]:
    """Describe, by frame ID, how a new book overlaps each blind frame that counts at the gate."""
    from cldd_core.frames.integrity import KeyedRows, overlap
    from cldd_core.registry.frames.rows import rows_of

    with db.read() as tx:
        records = [frame_records.find(tx, frame_id) for frame_id in frame_ids]
        counting = [r for r in records if not r.unblinded and frame_records.counts_at_gate(tx, r)]
    return {
        r.frozen.id: fault
        for r in counting
        if (fault := overlap(KeyedRows.of_frame(rows_of(db, r), r.frozen.manifest), book_id, book))
    }
