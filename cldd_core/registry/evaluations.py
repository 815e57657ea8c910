"""Accepting an evaluation: check all that can be checked for free, then charge one look. Loads pandas."""

from contextlib import suppress

import sqlalchemy as sa

from cldd_core.canonical import content_id
from cldd_core.errors import BadInput, Conflict
from cldd_core.holdout.ids import id_column
from cldd_core.registry import candidates, frame_records, jobs, live, looks, policies, reports
from cldd_core.registry.access import Caller, Permission
from cldd_core.registry.contenders import Lineup
from cldd_core.registry.disclosure import day_of
from cldd_core.registry.frame_records import LOOK, Record
from cldd_core.registry.freezing import rows_of
from cldd_core.specs.evaluation import Contender, EarlierScores, EvaluationPlan, EvaluationRequest
from cldd_core.specs.frame import Scope
from cldd_core.specs.job import Job
from cldd_core.specs.policy import StoredPolicy
from cldd_core.store import ledger, tables
from cldd_core.store.database import Database

KIND = "evaluation"


def submit(db: Database, caller: Caller, request: EvaluationRequest) -> Job:
    caller.require(Permission.GOVERN if request.provisional else Permission.SUBMIT)
    with db.read() as tx:
        record = frame_records.find(tx, request.frame_id)
        entered = [policies.find(tx, caller, each) for each in (request.policy_id, *request.together_with)]
        named = [policies.find(tx, caller, request.incumbent_id)] if request.incumbent_id else []
        team = entered[0].team
        _check_request(tx, request, record, entered, named)
        serving = live.policy_in(tx, team, record.frozen.series)

    frame = rows_of(db, record)
    lineup = Lineup(db, caller, frame.features, frame.ids, id_column(record.frozen.manifest))
    runners, incumbents = (
        [lineup.enter(policy, policy.decision, request.scores.get(policy.id)) for policy in group]
        for group in (entered, named)
    )
    if serving and serving.policy_digest not in [policy.policy_digest for policy in named]:
        with suppress(BadInput):  # The gate says so when the live policy could not be compared.
            incumbents.append(lineup.enter(serving, serving.decision, None))

    with ledger.locked(db) as tx:
        record = frame_records.find(tx, request.frame_id)  # Its labels or status may have changed.
        entries = [_entry(team, record, request, runner) for runner in runners]
        report_id = content_id("report", KIND, sorted(entries))
        if job := jobs.lookup(tx, candidates.report_holding(tx, entries) or report_id):
            _require_compared(tx, job, named)
            return job
        books = tables.books.c
        own_books = sa.select(books.id).where(books.team == team).order_by(books.id)
        charged = not (request.provisional or record.unblinded)
        plan = EvaluationPlan(
            request=request,
            manifest=record.frozen.manifest,
            frame_digest=record.frozen.digest,
            rows_blob=record.rows_blob,
            label_blobs=record.labels.blobs,
            label_snapshot=record.labels.label_snapshot,
            as_of=day_of(record, request.as_of),
            outcomes_final=record.labels.outcomes_final,
            blind=not record.unblinded,
            look=looks.next_look(tx, record.frozen) if charged else None,
            candidates=runners,
            incumbents=incumbents,
            team_books=list(tx.scalars(own_books)),
            earlier_scores=_earlier_scores(tx, team, record, [*runners, *incumbents]),
        )
        lineup.store_scores(tx)
        facts = {"policy_digests": [runner.policy_digest for runner in runners], "report_id": report_id}
        job = jobs.start(
            tx, caller, report_id, team, KIND, plan, jobs.split(db, KIND, plan), frame_id=request.frame_id
        )
        if charged:
            revision = plan.manifest.metric_revision
            caller.record(
                tx,
                LOOK,
                request.frame_id,
                team,
                look=plan.look,
                scope="verdict",
                metric_revision=revision,
                **facts,
            )
        else:
            scope: Scope = "provisional" if request.provisional else "verdict"
            frame_records.record_read(tx, caller, record.frozen, scope, **facts)
        if not request.provisional:
            for runner, entry in zip(runners, entries, strict=True):
                candidates.register(
                    tx, caller, team, request.frame_id, runner.policy_digest or "", entry, report_id
                )
        return job


def _check_request(
    tx: sa.Connection,
    request: EvaluationRequest,
    record: Record,
    entered: list[StoredPolicy],
    named: list[StoredPolicy],
) -> None:
    team, everyone = entered[0].team, [*entered, *named]
    if any(policy.team != team for policy in everyone):
        raise BadInput("The policies belong to several teams.", field="policy_id", remedy="Send one team's.")
    if len({policy.policy_digest or policy.id for policy in entered}) < len(entered):
        raise BadInput("Two candidates accept alike.", field="together_with", remedy="List each once.")
    if strays := sorted(request.scores.keys() - {policy.id for policy in everyone}):
        raise BadInput(f"{strays[0]} is not in this request.", field="scores", remedy="Remove its scores.")
    if request.as_of and not request.provisional:
        raise BadInput(
            "A verdict is always on the latest labels.", field="as_of", remedy="Add `provisional`."
        )
    if not record.labels.mature and not request.provisional:
        due = record.labels.maturity.matures_on
        waits = f"labels as of {due} or later" if due else "a validator to attest `outcomes_final`"
        raise Conflict(
            f"Frame {request.frame_id} is not mature: it waits for {waits}.",
            field="frame_id",
            remedy="Send this again after `cldd frame labels`. Nothing was charged.",
            code="frame-immature",
        )
    untested = (
        not candidates.newest_report(tx, team, request.frame_id, p.policy_digest or "") for p in entered
    )
    if request.provisional and record.labels.mature and not record.unblinded and any(untested):
        raise Conflict(
            "On a mature, blind frame, provisional figures for an untested policy would be a free look.",
            field="provisional",
            remedy="Evaluate it first.",
            code="frame-mature",
        )


def _require_compared(tx: sa.Connection, job: Job, named: list[StoredPolicy]) -> None:
    """An earlier report must not pass for a comparison that it does not hold."""
    plan = tx.execute(sa.select(tables.jobs.c.plan).where(tables.jobs.c.id == job.report_id)).scalar_one()
    compared = [each.policy_digest for each in EvaluationPlan.model_validate_json(plan).incumbents]
    if any(policy.policy_digest not in compared for policy in named):
        raise Conflict(
            f"The policy was judged on this frame in {job.report_id}, without this incumbent.",
            field="incumbent_id",
            remedy="Read that report, or make the comparison on a successor frame. Nothing was charged.",
            code="already-evaluated",
        )


def _entry(team: str, record: Record, request: EvaluationRequest, runner: Contender) -> str:
    """Keyed by what decides acceptance, so neither a new name nor a reordered scores file is a new test."""
    labels = record.labels
    # A provisional report follows every label batch, and is filed by their number: a digest could be guessed.
    view = (
        [len(labels.blobs), day_of(record, request.as_of), request.incumbent_id]
        if request.provisional
        else None
    )
    return content_id(
        "entry", team, record.frozen.id, labels.label_snapshot, runner.policy_digest, runner.scores, view
    )


def _earlier_scores(
    tx: sa.Connection, team: str, record: Record, scored: list[Contender]
) -> dict[str, EarlierScores]:
    """How these policies' scores were spread on the previous frame, where they were evaluated on it."""
    found: dict[str, EarlierScores] = {}
    if (frame_id := record.frozen.predecessor) is None:
        return found
    for key in filter(None, (contender.policy_digest for contender in scored)):
        report_id = candidates.newest_report(tx, team, frame_id, key)
        if report_id and (job := jobs.lookup(tx, report_id)) and job.state == "sealed":
            details = reports.load(tx, job.report_id, "detail").document()["candidates"]
            counts = next(each["grade_counts"] for each in details if each["policy_digest"] == key)
            found[key] = EarlierScores(frame_id=frame_id, grade_counts=counts)
    return found
