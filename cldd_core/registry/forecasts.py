"""Starting a forecast. Whatever can be refused is refused here, before any job. Loads pandas."""

import numpy as np

from cldd_core.books.book import Book
from cldd_core.books.spec import StoredBook
from cldd_core.canonical import content_id, digest
from cldd_core.errors import BadInput, Forbidden
from cldd_core.forecasts.in_sample import refuse_in_sample
from cldd_core.forecasts.job import require_forecastable
from cldd_core.forecasts.spec import ForecastPlan, ForecastRequest
from cldd_core.policies.checkpoint import Decision, Scale
from cldd_core.policies.scores_file import read_scores
from cldd_core.policies.spec import StoredPolicy
from cldd_core.records.job import Job
from cldd_core.registry import artifacts, blind_loans, books, jobs, policies
from cldd_core.registry.access import NO_TEAM, Caller, Permission
from cldd_core.registry.evaluations.scoring import Scoring
from cldd_core.registry.experiments import loans
from cldd_core.registry.inputs import StoredInputs
from cldd_core.stats.arrays import Floats
from cldd_core.store import blobs, ledger
from cldd_core.store.database import Database

KIND = "forecast"


def submit(db: Database, caller: Caller, request: ForecastRequest) -> Job:
    caller.require(Permission.SUBMIT)
    summary, inputs = books.get(db, caller, request.book_id), StoredInputs(db)
    policy = policies.get(db, caller, request.policy_id) if request.policy_id else None
    book, owners = inputs.book(summary.id), [summary.team, *([policy.team] if policy else [])]
    require_forecastable(book, summary.id)
    if blind_loans.in_book(db, summary.id, book):
        if not caller.oversees:
            detail = (
                f"Book {summary.id} holds loans of a blind frame, and a forecast would show their outcomes."
            )
            raise Forbidden(detail, field="book_id", remedy="Add the book without them.", code="blind-loans")
        owners.append(NO_TEAM)
    pds, tested = _pds(db, caller, request, summary, book, policy), None
    if pds is not None and not request.confirm_out_of_sample:
        refuse_in_sample(book, pds)
    if request.experiment_id:
        tested, owner = loans.for_book(db, caller, request.experiment_id, book)
        owners.append(owner)
    stored = {
        name: each.astype("<f8").tobytes()
        for name, each in {"pds": pds, "test_loans": tested}.items()
        if each is not None
    }
    plan = ForecastPlan(
        request=request,
        challenger=policy.name if policy else "the scores sent",
        recipe=policy.recipe if policy and pds is None else None,
        **{name: digest(content) for name, content in stored.items()},
    )
    team = caller.team_for(owners)
    report_id, units = content_id("report", team, KIND, plan), jobs.split(db, KIND, plan, inputs)
    facts = {"book_id": summary.id, "policy_id": request.policy_id}
    with ledger.locked(db) as tx:
        for content in stored.values():
            blobs.put(tx, content)
        if job := jobs.lookup(tx, report_id):
            return job
        if policy:  # so that its validation report can find its forecasts
            caller.record(tx, "policy.forecast", policy.id, team, report_id=report_id)
        return jobs.start(tx, caller, report_id, team, KIND, plan, units, **facts)


def _pds(
    db: Database,
    caller: Caller,
    request: ForecastRequest,
    summary: StoredBook,
    book: Book,
    policy: StoredPolicy | None,
) -> Floats | None:
    """None if the policy's recipe is to be cross-fitted."""
    id_name = next((column.name for column in summary.columns if column.role == "id"), "")
    model = policy.checkpoint if policy else None
    if policy and request.scores and not model:
        detail = "The policy has no trained model that these scores could be from."
        raise BadInput(detail, field="scores", remedy="Give the scores or the policy, not both.")
    if (
        policy
        and model
        and (
            request.scores or (model.kind != "scores" and model.trained_on != summary.id) or not policy.recipe
        )
    ):
        if model.trained_on == summary.id and not request.scores:
            detail = "The model was trained on this book, so its scores there are in-sample."
            remedy = "Send out-of-fold scores, give the policy its recipe, or use a later book."
            raise BadInput(detail, field="policy_id", remedy=remedy, code="in-sample-scores")
        scoring = Scoring(db, caller, book.features, book.ids, id_name)
        entered = scoring.enter(policy, policy.decision or Decision(accept_at_or_below=1), request.scores)
        return np.asarray(scoring.score(entered)[1].pd, float)
    if not request.scores:
        return None
    if book.ids is None:
        raise BadInput("The book has no IDs to match scores by.", field="book_id", remedy="Add it with --id.")
    return read_scores(artifacts.read(db, caller, request.scores, "scores"), id_name, book.ids, Scale())
