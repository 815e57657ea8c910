"""Standards. Every team sees them, and a name keeps its content for ever."""

from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from cldd_core.canonical import canonical_bytes, content_id, digest
from cldd_core.errors import BadInput, Conflict, NotFound, Tampered
from cldd_core.gate.standard import BUILT_IN, Standard, StoredStandard
from cldd_core.registry import books, fidelity
from cldd_core.registry.access import Caller, Permission
from cldd_core.registry.inputs import StoredInputs
from cldd_core.store import events, ledger
from cldd_core.store.database import Database, Now
from cldd_core.store.tables import standards

ADDED = "standard.added"

_NEWEST = sa.select(standards).order_by(standards.c.created_at.desc(), standards.c.name)


@dataclass(frozen=True)
class Published:
    id: str
    spec: Standard


def add(db: Database, caller: Caller, standard: Standard) -> StoredStandard:
    caller.require(Permission.GOVERN)
    books.require_visible(db, caller, standard.frontier.book_ids if standard.frontier else ())
    fidelity.require_faithful(db, standard.frontier.worlds if standard.frontier else ())
    if standard.frontier and (applicants := standard.frontier.applicants_book):
        from cldd_core.frontier.envelope_check import MIN_OF_EACH_FOR_A_GATE, require_decisions

        # Now, since a standard that no qualification could run under would keep its name for ever.
        require_decisions(applicants, StoredInputs(db), "frontier.applicants_book", MIN_OF_EACH_FOR_A_GATE)
    if standard.frontier and standard.min_impact_ratio:
        named = (books.get(db, caller, book_id) for book_id in standard.frontier.book_ids)
        if not any(
            book.funded < book.rows and "protected" in {c.role for c in book.columns} for book in named
        ):
            detail = "No book of the standard has both declines and a protected attribute."
            raise BadInput(detail, field="min_impact_ratio", remedy="Add one with --funded and --protected.")
    with ledger.locked(db) as tx:
        published = _lookup(tx, standard.name) or _publish(tx, caller, standard)
    if published.spec != standard:
        raise Conflict(
            f"The standard {standard.name!r} exists with other content, and a standard never changes.",
            field="name",
            remedy="Give the new one another name.",
            code="standard-exists",
        )
    return _shown(published)


def publish_built_in(db: Database) -> None:
    """Store the built-in standard once, so that a later release cannot change it under its reports."""
    with db.read() as tx:
        if _lookup(tx, BUILT_IN.name):
            return
    with ledger.locked(db) as tx:
        if not _lookup(tx, BUILT_IN.name):
            _publish(tx, Caller("service", "admin", ""), BUILT_IN)


def find(tx: sa.Connection, name: str) -> Published:
    if published := _lookup(tx, name):
        return published
    known = ", ".join(tx.scalars(sa.select(standards.c.name).order_by(standards.c.name).limit(20)))
    raise NotFound(f"There is no standard {name!r}.", field="standard", remedy=f"Use one of: {known}.")


def get(db: Database, name: str) -> StoredStandard:
    with db.read() as tx:
        return _shown(find(tx, name))


def get_by_id(db: Database, standard_id: str) -> StoredStandard:
    with db.read() as tx:
        if row := tx.execute(sa.select(standards).where(standards.c.id == standard_id)).first():
            return _shown(checked(tx, row))
    raise NotFound(f"There is no standard {standard_id}.", remedy="Choose one from the list of standards.")


def list_standards(db: Database, limit: int, offset: int) -> list[StoredStandard]:
    with db.read() as tx:
        return [_shown(checked(tx, row)) for row in tx.execute(_NEWEST.limit(limit).offset(offset)).all()]


def every(tx: sa.Connection) -> list[Published]:
    """Newest first."""
    return [checked(tx, row) for row in tx.execute(_NEWEST).all()]


def requiring_paired(tx: sa.Connection, series: str) -> list[str]:
    specs = sorted((each.spec for each in every(tx)), key=lambda spec: spec.name)
    return [s.name for s in specs if s.holdout and s.holdout.series == series and s.holdout.require_paired]


def matches(row: Any, facts: events.Facts) -> bool:
    return bool((row.name, digest(row.body)) == (facts.get("name"), facts.get("digest")))


def checked(tx: sa.Connection, row: Any) -> Published:
    if not matches(row, events.last(tx, row.id, ADDED) or {}):
        raise Tampered.of(f"Standard {row.name!r}")
    return Published(row.id, Standard.model_validate_json(row.body))


def _lookup(tx: sa.Connection, name: str) -> Published | None:
    row = tx.execute(sa.select(standards).where(standards.c.name == name)).first()
    return None if row is None else checked(tx, row)


def _publish(tx: sa.Connection, caller: Caller, standard: Standard) -> Published:
    body = canonical_bytes(standard)
    standard_id = content_id("standard", digest(body))
    tx.execute(standards.insert().values(name=standard.name, id=standard_id, created_at=Now(), body=body))
    caller.record(tx, ADDED, standard_id, None, name=standard.name, digest=digest(body))
    return Published(standard_id, standard)


def _shown(published: Published) -> StoredStandard:
    # Imported here so that the gate does not wait for scipy.
    from cldd_core.frontier.qualification import hold_rate_needed

    needed = hold_rate_needed(published.spec.frontier) if published.spec.frontier else None
    return StoredStandard(**dict(published.spec), id=published.id, hold_rate_needed=needed)
