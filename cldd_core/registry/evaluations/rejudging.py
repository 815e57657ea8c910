"""Judging an evaluation of an earlier metric revision again, on the same scores and labels. Loads pandas."""

import sqlalchemy as sa

from cldd_core.canonical import content_id
from cldd_core.errors import Conflict
from cldd_core.evaluations.spec import EarlierVerdict, EvaluationPlan
from cldd_core.frames.manifest import FIRST_REVISION, METRIC_REVISION
from cldd_core.gate import reasons
from cldd_core.policies.spec import ScoredPolicy
from cldd_core.records.job import Job
from cldd_core.registry import jobs, policies, reports
from cldd_core.registry.access import Caller, Permission
from cldd_core.registry.evaluations import claims, separation
from cldd_core.registry.evaluations.scoring import Scoring
from cldd_core.registry.evaluations.submission import KIND, plan_of
from cldd_core.registry.frames import amendments, candidates, frame_records
from cldd_core.registry.frames.rows import rows_of
from cldd_core.store import ledger, tables
from cldd_core.store.database import Database
from cldd_core.store.sealed import load_report


def submit(db: Database, caller: Caller, earlier_id: str) -> Job:
    """Rejudge once, at the same alpha and without spending a look. Earlier holds are kept."""
    caller.require(Permission.SUBMIT)
    report_id = content_id("report", KIND, earlier_id, METRIC_REVISION)
    with db.read() as tx:
        earlier = jobs.find(tx, caller, earlier_id)
        plan, verdict = _earlier(tx, earlier)
        if job := jobs.lookup(tx, report_id):
            return job
        record = frame_records.find(tx, plan.request.frame_id)
        entered = [
            [_with_newest_sample(tx, earlier.team, c) for c in each]
            for each in (plan.candidates, plan.incumbents)
        ]
        stored = [policies.find(tx, caller, each.policy_id) for each in plan.candidates]
    frame_records.require_blind(record)
    claimed = claims.of(db, caller, stored)
    frame = rows_of(db, record)
    scoring = Scoring(db, caller, frame.features, frame.ids, "")
    challengers, incumbents = ([scoring.score(each)[0] for each in group] for group in entered)
    separation.require_same_default(db, caller, record.frozen, challengers)
    pinned = record.frozen.manifest.model_copy(update={"metric_revision": METRIC_REVISION})
    amendments.change(db, caller, record, pinned)

    while True:  # until no book has been added during the checks
        with db.read() as tx:
            books = separation.team_books(tx, earlier.team)
        apart = separation.check(db, record.frozen, frame, challengers, books, earlier.team)
        with ledger.locked(db) as tx:
            if job := jobs.lookup(tx, report_id):
                return job
            if separation.team_books(tx, earlier.team) != books:
                continue
            changes: dict[str, object] = {
                "manifest": pinned,
                "look": None,
                "rejudges": verdict,
                "team_books": books,
                "claims": claimed,
            }
            changes |= {"candidates": challengers, "incumbents": incumbents, **vars(apart)}
            plan = plan.model_copy(update=changes)
            scoring.store_scores(tx)
            facts = {"frame_id": record.frozen.id, "rejudges": earlier_id}
            job = jobs.start(
                tx, caller, report_id, earlier.team, KIND, plan, jobs.split(db, KIND, plan), **facts
            )
            frozen = frame_records.find(tx, record.frozen.id).frozen
            digests = list(verdict.reasons)
            frame_records.record_read(
                tx, caller, frozen, "verdict", report_id=report_id, policy_digests=digests
            )
            candidates.carry_over(tx, caller, earlier_id, report_id)
            return job


def _earlier(tx: sa.Connection, job: Job) -> tuple[EvaluationPlan, EarlierVerdict]:
    reports.require_detail(job)
    plan = plan_of(tx, job)
    if plan.manifest.metric_revision != FIRST_REVISION or plan.look is None:
        raise Conflict(
            f"Report {job.report_id} did not spend a look under {FIRST_REVISION}.",
            field="report_id",
            remedy="Name the report that `cldd gate` names, or use `cldd evaluate`.",
            code="not-rejudgeable",
        )
    # Drop metric-revision holds: a job running during the upgrade got one, and rejudging lifts it.
    holds = {
        each["policy_digest"]: [code for code in each["reasons"] if code != reasons.METRIC_REVISION]
        for each in load_report(tx, job.report_id, "detail").document()["candidates"]
    }
    return plan, EarlierVerdict(report_id=job.report_id, reasons=holds)


def _with_newest_sample(tx: sa.Connection, team: str, model: ScoredPolicy) -> ScoredPolicy:
    """An ONNX model is scored again. Its team may since have added it with a sample that has blanks."""
    if model.checkpoint.kind == "onnx":
        stored = tables.policies
        for row in tx.execute(
            sa.select(stored).where(stored.c.team == team).order_by(stored.c.created_at.desc())
        ).all():
            if (policy := policies.checked(row)).policy_digest == model.policy_digest:
                return model.model_copy(update={"checkpoint": policy.checkpoint})
    return model
