"""Test loans' outcomes, and handing them on to readouts, forecasts, books and frames. Loads pandas."""

import json
from collections import Counter
from dataclasses import dataclass
from datetime import date

import numpy as np

from cldd_core.books.book import Book
from cldd_core.books.spec import TableFile
from cldd_core.canonical import canonical_bytes, content_id, digest
from cldd_core.errors import BadInput, Forbidden
from cldd_core.experiments import files
from cldd_core.experiments.spec import (
    FrozenExperiment,
    Loan,
    OutcomesAdded,
    ReadoutPlan,
    ReadoutRequest,
    StoredExperiment,
)
from cldd_core.records.job import Job
from cldd_core.registry import blind_loans, jobs
from cldd_core.registry.access import NO_TEAM, Caller, Permission
from cldd_core.registry.experiments import assigning, plans
from cldd_core.stats.arrays import Floats
from cldd_core.store import blobs, events, ledger
from cldd_core.store.database import Database


@dataclass(frozen=True)
class Lending:
    """As one caller may see it."""

    experiment: StoredExperiment
    chances: dict[str, float]
    loans: list[Loan]
    as_of: date | None
    withheld: int
    owner: str

    def is_mature(self, loan: Loan) -> bool:
        return bool(
            self.as_of and (self.as_of - loan.decided_at).days >= self.experiment.spec.outcome_window_days
        )


def add_outcomes(
    db: Database, caller: Caller, experiment_id: str, file: TableFile, as_of: date
) -> OutcomesAdded:
    """A later file corrects an earlier one. Both are kept."""
    caller.require(Permission.SUBMIT)
    if as_of > assigning.latest_day():
        raise BadInput(f"{as_of} is in the future.", field="as_of", remedy="Give the day of the export.")
    with db.read() as tx:
        experiment, rows = plans.find(tx, caller, experiment_id), assigning.recorded(tx, experiment_id)
    funded, assigned = ({row["applicant"] for row in rows if row["fund"] or every} for every in (False, True))
    outcomes = files.read_outcomes(file, experiment.spec, funded, assigned)
    with ledger.locked(db) as tx:
        # Salted, so that a small file cannot be guessed from its digest in the ledger.
        content = canonical_bytes(
            {"outcomes": outcomes, "salt": assigning.key_of(tx, f"{experiment_id} salt").hex()}
        )
        last = events.last(tx, experiment_id, plans.OUTCOMES) or {"as_of": "", "blob": None}
        if as_of.isoformat() < last["as_of"]:
            detail = f"Outcomes up to {last['as_of']} have been sent already."
            raise BadInput(detail, field="as_of", remedy="Send corrections with that day or a later one.")
        if (last["as_of"], last["blob"]) != (as_of.isoformat(), digest(content)):
            caller.record(
                tx, plans.OUTCOMES, experiment_id, experiment.team, as_of=as_of, blob=blobs.put(tx, content)
            )
    return OutcomesAdded(as_of=as_of, counts=Counter(outcomes.values()))


def lending(db: Database, caller: Caller, experiment_id: str) -> Lending:
    with db.read() as tx:
        experiment, rows = plans.find(tx, caller, experiment_id), assigning.recorded(tx, experiment_id)
        sent = [
            (date.fromisoformat(facts["as_of"]), json.loads(blobs.get(tx, facts["blob"]))["outcomes"])
            for facts in events.every(tx, experiment_id, plans.OUTCOMES)
        ]
    outcomes = {key: outcome for _, each in sent for key, outcome in each.items()}
    loans = [
        Loan(
            id=row["applicant"],
            outcome=outcomes.get(row["applicant"], "unresolved"),
            **{name: row[name] for name in ("decided_at", "pd", "amount", "chance")},
        )
        for row in sorted(rows, key=lambda row: row["applicant"])
        if row["fund"]
    ]
    blind = blind_loans.among(db, {loan.id for loan in loans})
    shown = loans if caller.oversees else [loan for loan in loans if loan.id not in blind]
    chances = {row["applicant"]: row["chance"] for row in rows}
    owner = NO_TEAM if blind and caller.oversees else experiment.team
    return Lending(experiment, chances, shown, sent[-1][0] if sent else None, len(loans) - len(shown), owner)


def read_out(db: Database, caller: Caller, request: ReadoutRequest) -> Job:
    caller.require(Permission.SUBMIT)
    found = lending(db, caller, request.experiment_id)
    content, experiment = canonical_bytes(found.loans), found.experiment
    plan = ReadoutPlan(
        experiment_id=experiment.id,
        frozen=FrozenExperiment(spec=experiment.spec, design=experiment.design, expected=experiment.expected),
        progress=experiment.progress,
        as_of=found.as_of,
        loans=digest(content),
        withheld=found.withheld,
    )
    with ledger.locked(db) as tx:
        blobs.put(tx, content)
        # Keyed, since the plan's digest of a few loans could be matched against guesses.
        report_id = content_id("report", found.owner, "readout", plan, assigning.key_of(tx, "readouts").hex())
        return jobs.lookup(tx, report_id) or jobs.start(
            tx, caller, report_id, found.owner, "readout", plan, [b"{}"]
        )


def merge(db: Database, caller: Caller, experiment_id: str, file: TableFile) -> bytes:
    caller.require(Permission.SUBMIT)
    found = lending(db, caller, experiment_id)
    if found.withheld:
        detail = "Some of the experiment's loans are in a blind frame."
        raise Forbidden(
            detail, field="experiment_id", remedy="A validator can merge them.", code="blind-loans"
        )
    loans = [
        each if found.is_mature(each) else each.model_copy(update={"outcome": "unresolved"})
        for each in found.loans
    ]
    return files.merged(file, found.experiment.spec, found.chances, loans)


def for_book(db: Database, caller: Caller, experiment_id: str, book: Book) -> tuple[Floats, str]:
    """Each applicant's chance and mature outcome, and the team that may see them."""
    found = lending(db, caller, experiment_id)
    if book.ids is None or not book.ids.isin(found.chances).any():
        remedy = "Use a book, added with --id, that holds the applications of the experiment's months."
        raise BadInput(
            "The book has none of the experiment's applicants.", field="experiment_id", remedy=remedy
        )
    resolved = {
        each.id: float(each.outcome == "bad")
        for each in found.loans
        if found.is_mature(each) and each.outcome in ("bad", "good")
    }
    chance, outcome = (book.ids.map(values).to_numpy(float) for values in (found.chances, resolved))
    if (book.funded & (chance > 0)).any():
        detail = "The book counts some of the experiment's applicants as approved."
        remedy = "Mark test loans as declined in the column of decisions: that column is for your own rule."
        raise BadInput(detail, field="experiment_id", remedy=remedy)
    return np.array([np.nan_to_num(chance), outcome]), found.owner
