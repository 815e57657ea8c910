"""Starting a threshold selection. It runs on a book, never on a frame. Loads pandas."""

from cldd_core.canonical import content_id
from cldd_core.errors import BadInput
from cldd_core.frames.frame import entity_codes, most_loans
from cldd_core.frames.integrity import KeyedRows, in_common
from cldd_core.policies.checkpoint import Decision
from cldd_core.records.job import Job
from cldd_core.registry import books, jobs, policies
from cldd_core.registry.access import Caller, Permission
from cldd_core.registry.evaluations.scoring import Scoring
from cldd_core.registry.inputs import StoredInputs
from cldd_core.store import ledger
from cldd_core.store.database import Database
from cldd_core.thresholds.spec import ThresholdPlan, ThresholdRequest

KIND = "threshold"


def submit(db: Database, caller: Caller, request: ThresholdRequest) -> Job:
    caller.require(Permission.SUBMIT)
    policy, summary = policies.get(db, caller, request.policy_id), books.get(db, caller, request.book_id)
    if not summary.known:
        raise BadInput("The book has no outcomes.", field="book_id", remedy="Add it with --outcome.")
    inputs = StoredInputs(db)
    book, trained_on = inputs.book(request.book_id), policy.checkpoint and policy.checkpoint.trained_on
    training = inputs.book(trained_on) if trained_on else None
    if training and (training is book or in_common(KeyedRows.of(book), KeyedRows.of(training))):
        detail = "The model was trained on borrowers in this book, so its risk there would look too low."
        raise BadInput(
            detail, field="book_id", remedy="Use other borrowers: `cldd frame split` sets some aside."
        )
    id_name = next((column.name for column in summary.columns if column.role == "id"), "")
    scoring = Scoring(db, caller, book.features, book.ids, id_name)
    model = scoring.enter(policy, policy.decision or Decision(accept_at_or_below=1), request.scores)
    most = most_loans(entity_codes(training.entities, len(training))) if training else 1
    plan = ThresholdPlan(request=request, policy=scoring.score(model)[0], most_loans_in_training=most)
    team = caller.team_for([policy.team, summary.team])
    report_id, units = content_id("report", team, KIND, plan), jobs.split(db, KIND, plan)
    with ledger.locked(db) as tx:
        scoring.store_scores(tx)
        return jobs.lookup(tx, report_id) or jobs.start(tx, caller, report_id, team, KIND, plan, units)
