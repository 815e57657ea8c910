"""Checking candidates' training books, and their team's other books, against a frame. Loads pandas."""

from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from cldd_core.books.alignment import comparable
from cldd_core.errors import Conflict
from cldd_core.frames import definitions, integrity
from cldd_core.frames.frame import Frame, entity_codes, most_loans
from cldd_core.frames.spec import FrozenFrame
from cldd_core.policies.spec import ScoredPolicy
from cldd_core.registry import books
from cldd_core.registry.access import Caller
from cldd_core.registry.frames.frame_records import OVERLAPPED
from cldd_core.registry.inputs import StoredInputs
from cldd_core.store import events, tables
from cldd_core.store.database import Database


@dataclass(frozen=True)
class Separation:
    """Fields of an evaluation's plan."""

    integrity_faults: dict[str, list[str]]
    """By policy ID, for those that have any."""
    most_loans_in_training: int
    undated_books: list[str]
    uncompared_books: list[str]


def team_books(tx: sa.Connection, team: str) -> list[str]:
    stored = tables.books.c
    return list(tx.scalars(sa.select(stored.id).where(stored.team == team).order_by(stored.id)))


def check(
    db: Database,
    frozen: FrozenFrame,
    frame: Frame,
    candidates: Sequence[ScoredPolicy],
    book_ids: Sequence[str],
    team: str,
) -> Separation:
    trained_on = {each.policy_id: each.checkpoint.trained_on for each in candidates}
    own: dict[str | None, list[str]] = {None: ["The checkpoint names no training book under `trained_on`."]}
    shared, undated, most, rows = [], [], 1, integrity.KeyedRows.of_frame(frame, frozen.manifest)
    uncompared = []
    for book_id in dict.fromkeys(filter(None, [*trained_on.values(), *book_ids])):
        book = StoredInputs(db).book(book_id)  # a new reader each time, so that one book is held at once
        if fault := integrity.overlap(rows, book_id, book):
            shared.append(fault)
        if book_id in trained_on.values():
            own[book_id] = integrity.training_faults(frame, frozen.manifest, book_id, book)
            most = max(most, most_loans(entity_codes(book.entities, len(book))))
            undated += [book_id] if book.decided_at is None else []
            uncompared += [] if comparable(frame.features, book.features) else [book_id]
    with db.read() as tx:  # what the team has seen through a monitor
        recorded = events.every(tx, frozen.id, OVERLAPPED)
    shared += [each["fault"] for each in recorded if each["of"] == team and each["fault"] not in shared]
    faults = {policy_id: [*own[book_id], *shared] for policy_id, book_id in trained_on.items()}
    return Separation(
        {policy_id: found for policy_id, found in faults.items() if found}, most, undated, uncompared
    )


def require_same_default(
    db: Database, caller: Caller, frozen: FrozenFrame, candidates: Sequence[ScoredPolicy]
) -> None:
    confirmed = frozen.manifest.confirm_default_definition
    for book_id in filter(None, (each.checkpoint.trained_on for each in candidates)):
        if book_id not in confirmed and (
            both := definitions.difference(books.get(db, caller, book_id), frozen.manifest)
        ):
            setting = f"confirm_default_definition=[{','.join([*confirmed, book_id])}]"
            raise Conflict(
                f"The training book {book_id} and the frame define a default differently. {both}",
                field="checkpoint.trained_on",
                remedy="Train on the frame's definition, or have a validator confirm the difference with "
                f"`cldd frame amend {frozen.id} --set '{setting}'`. Nothing was charged.",
                code="default-definition",
            )
