"""Deciding who is funded. The ledger's lock makes concurrent calls take turns at the budget."""

import hmac
import json
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, date, datetime, timedelta
from itertools import batched, groupby
from typing import Any

import sqlalchemy as sa

from cldd_core.books.spec import TableFile
from cldd_core.canonical import digest
from cldd_core.errors import BadInput, Tampered
from cldd_core.experiments import drawing
from cldd_core.experiments.spec import Applicant, Assignment
from cldd_core.registry.access import Caller, Permission
from cldd_core.registry.experiments import plans
from cldd_core.store import events, ledger
from cldd_core.store.database import Database
from cldd_core.store.experiment_tables import assignments, experiments
from cldd_core.store.secret import read_secret
from cldd_core.tidy import rows_csv

ROWS_IN_A_TURN = 5000
"""A large file gives up the lock between so many rows. Sending it again finishes one that was cut short."""
_OF = assignments.c.experiment_id == sa.bindparam("of")
_EARLIER = sa.select(assignments).where(_OF, assignments.c.applicant.in_(sa.bindparam("ids", expanding=True)))
_DIGESTED = ("applicant", "decided_at", "pd", "amount", "chance", "fund", "reason")

Row = Mapping[Any, Any]


def latest_day() -> date:
    """Today, wherever on earth that is latest."""
    return (datetime.now(UTC) + timedelta(hours=14)).date()


def assign(
    db: Database, caller: Caller, experiment_id: str, applicants: Sequence[Applicant]
) -> list[Assignment]:
    """An applicant who was assigned before gets the first answer again, whatever is sent now."""
    caller.require(Permission.SUBMIT)
    latest, answers = latest_day(), dict[str, Assignment]()
    if any(each.decided_at and each.decided_at > latest for each in applicants):
        raise BadInput("The decision is dated in the future.", field="decided_at", remedy="Correct it.")
    for turn in batched(applicants, ROWS_IN_A_TURN, strict=False):
        with ledger.locked(db) as tx:
            answers |= _assign(tx, caller, experiment_id, turn)
    return [answers[each.id] for each in applicants]


def _assign(
    tx: sa.Connection, caller: Caller, experiment_id: str, applicants: Sequence[Applicant]
) -> dict[str, Assignment]:
    experiment = plans.find(tx, caller, experiment_id)
    answers = {
        row.applicant: Assignment(
            id=row.applicant, fund=row.fund, explore_probability=row.chance, reason=row.reason
        )
        for row in tx.execute(_EARLIER, {"of": experiment_id, "ids": [each.id for each in applicants]})
    }
    if not (new := [each for each in applicants if each.id not in answers]):
        return answers
    made, progress = drawing.assign(experiment, key_of(tx, experiment_id), new, experiment.progress)
    today = datetime.now(UTC).date()
    rows = [
        {
            "experiment_id": experiment_id,
            "batch": progress.batches,
            "applicant": each.id,
            "decided_at": (each.decided_at or today).isoformat(),
            "pd": abs(each.pd),
            "amount": each.amount,
            "chance": answer.explore_probability,
            "fund": answer.fund,
            "reason": answer.reason,
        }
        for each, answer in zip(new, made, strict=True)
    ]
    tx.execute(assignments.insert(), rows)
    caller.record(tx, plans.ASSIGNED, experiment_id, experiment.team, digest=_digest(rows), progress=progress)
    return answers | {answer.id: answer for answer in made}


def assign_file(db: Database, caller: Caller, experiment_id: str, file: TableFile) -> bytes:
    from cldd_core.experiments.files import (
        read_applicants,
    )  # here, so that one applicant does not wait for pandas

    caller.require(Permission.SUBMIT)
    spec = plans.get(db, caller, experiment_id).spec
    answers = assign(db, caller, experiment_id, read_applicants(file, spec, latest_day()))
    return rows_csv([{spec.columns.id: each.id, **each.model_dump(exclude={"id"})} for each in answers])


def recorded(tx: sa.Connection, experiment_id: str) -> list[Row]:
    """Every assignment, checked against the ledger."""
    expected = [facts["digest"] for facts in events.every(tx, experiment_id, plans.ASSIGNED)]
    query = (
        sa.select(assignments).where(_OF, assignments.c.batch <= len(expected)).order_by(assignments.c.batch)
    )
    rows: list[Row] = list(tx.execute(query, {"of": experiment_id}).mappings())
    if [_digest(list(batch)) for _, batch in groupby(rows, lambda row: row["batch"])] != expected:
        raise Tampered.of(f"An assignment of {experiment_id}")
    return rows


def faults(tx: sa.Connection) -> Iterator[str]:
    """For the audit: each assignment is as recorded, and each draw repeats."""
    for experiment_id in tx.scalars(sa.select(experiments.c.id)).all():
        key = key_of(tx, experiment_id)
        try:
            rows = recorded(tx, experiment_id)
        except Tampered as error:
            yield error.detail
            continue
        if any(row["fund"] != (drawing.ticket(key, row["applicant"]) < row["chance"]) for row in rows):
            yield f"An assignment of {experiment_id} is not what its draw gives."


def key_of(tx: sa.Connection, purpose: str) -> bytes:
    return hmac.digest(read_secret(tx), f"test lending {purpose}".encode(), "sha256")


def _digest(rows: Sequence[Row]) -> str:
    return digest(json.dumps(sorted([row[name] for name in _DIGESTED] for row in rows)).encode())
