"""The recipes that an evaluation's checkpoints are said to come from. Loads pandas."""

from collections.abc import Iterable, Sequence

import sqlalchemy as sa

from cldd_core.canonical import content_id
from cldd_core.errors import BadInput, Conflict
from cldd_core.evaluations.refits import Refitting
from cldd_core.evaluations.spec import Claim, EvaluationPlan
from cldd_core.frames.frame import Frame
from cldd_core.frames.manifest import METRIC_REVISION
from cldd_core.policies.spec import StoredPolicy
from cldd_core.records.job import Job
from cldd_core.registry import books, jobs, standards
from cldd_core.registry.access import Caller
from cldd_core.registry.frames import candidates, frame_records
from cldd_core.registry.inputs import StoredInputs
from cldd_core.store import ledger, tables
from cldd_core.store.database import Database

MOST_CLAIMS = 20


def of(db: Database, caller: Caller, entered: Iterable[StoredPolicy]) -> list[Claim]:
    found = []
    for policy in entered:
        if policy.recipe and policy.policy_digest and policy.checkpoint and policy.checkpoint.trained_on:
            book = books.get(db, caller, policy.checkpoint.trained_on)
            found.append(
                Claim(
                    policy_digest=policy.policy_digest,
                    recipe=policy.recipe,
                    book_id=book.id,
                    score_column=next((c.name for c in book.columns if c.role == "incumbent_score"), None),
                    higher_score_is_safer=bool(
                        book.incumbent_score and book.incumbent_score.higher_is == "safer"
                    ),
                )
            )
    return found


def require_comparable(db: Database, claims: Sequence[Claim], frame: Frame, series: str) -> None:
    """Where a standard will need the comparison, find what would stop it before a look is charged."""
    if not claims:
        return
    with db.read() as tx:
        specs = [standards.checked(tx, row).spec for row in tx.execute(sa.select(tables.standards)).all()]
    asking = sorted(
        each.name for each in specs if each.frontier and each.holdout and each.holdout.series == series
    )
    for claim in claims if asking else []:
        try:
            Refitting(claim, StoredInputs(db).book(claim.book_id), frame).require_possible()
        except BadInput as error:
            raise Conflict(
                f"The standard {asking[0]!r} needs the checkpoint compared with its recipe, which cannot be "
                f"refitted. {error.detail}",
                field="policy_id",
                remedy=f"{error.remedy} `--spend-look` goes on without. Nothing was charged.",
                code="recipe-not-comparable",
            ) from None


def add_to(db: Database, caller: Caller, earlier: Job, plan: EvaluationPlan, claims: Sequence[Claim]) -> Job:
    """The earlier job or, for recipes that it did not compare, the same evaluation again with those too.

    Its scores, labels and alpha are the same, so its verdict is too, and no look is charged.
    """
    # Other policies may rest on the earlier comparisons, unless one of those is what stopped the job.
    kept = [] if earlier.state == "failed" else plan.claims
    wanted = [*kept, *(claim for claim in claims if claim not in kept)][-MOST_CLAIMS:]
    if wanted == plan.claims or not plan.labels_read or plan.manifest.metric_revision != METRIC_REVISION:
        return earlier
    changes = {"claims": wanted, "look": None, "repeats": earlier.report_id}
    plan = plan.model_copy(update=changes)
    report_id, frame_id = content_id("report", earlier.report_id, plan.claims), plan.request.frame_id
    units = jobs.split(db, earlier.kind, plan)
    with ledger.locked(db) as tx:
        if job := jobs.lookup(tx, report_id):
            return job
        facts = {"frame_id": frame_id, "repeats": earlier.report_id}
        job = jobs.start(tx, caller, report_id, earlier.team, earlier.kind, plan, units, **facts)
        digests = [each.policy_digest for each in plan.candidates]
        frozen = frame_records.find(tx, frame_id).frozen
        frame_records.record_read(tx, caller, frozen, "verdict", report_id=report_id, policy_digests=digests)
        candidates.carry_over(tx, caller, earlier.report_id, report_id)
        return job
