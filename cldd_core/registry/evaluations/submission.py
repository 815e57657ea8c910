"""Accepting an evaluation: check all that can be checked for free, then charge one look. Loads pandas."""

from contextlib import suppress
from dataclasses import dataclass

import sqlalchemy as sa

from cldd_core.canonical import content_id, digest_of
from cldd_core.errors import BadInput, Conflict
from cldd_core.evaluations.job import without_labels
from cldd_core.evaluations.spec import EarlierScores, EvaluationPlan, EvaluationRequest
from cldd_core.frames.frame import Frame
from cldd_core.frames.ids import id_column
from cldd_core.frames.label_checks import label_counts
from cldd_core.frames.labels import Events, standing
from cldd_core.frames.manifest import METRIC_REVISION
from cldd_core.frames.spec import Scope
from cldd_core.policies.spec import ScoredPolicy, StoredPolicy
from cldd_core.records.job import Job
from cldd_core.registry import jobs, live, policies, standards
from cldd_core.registry.access import Caller, Permission
from cldd_core.registry.evaluations import claims, separation
from cldd_core.registry.evaluations.scoring import Scoring
from cldd_core.registry.frames import candidates, frame_records, looks
from cldd_core.registry.frames.disclosure import day_of
from cldd_core.registry.frames.frame_records import LOOK, Record
from cldd_core.registry.frames.rows import load
from cldd_core.store import ledger, tables
from cldd_core.store.database import Database
from cldd_core.store.sealed import load_report

KIND = "evaluation"


@dataclass(frozen=True)
class _Submission:
    """A request, and the stored state that it is checked against."""

    request: EvaluationRequest
    record: Record
    entered: list[StoredPolicy]
    named: list[StoredPolicy]
    serving: StoredPolicy | None
    books: list[str]

    @property
    def team(self) -> str:
        return self.entered[0].team

    @property
    def claiming(self) -> list[StoredPolicy]:
        """The policies whose checkpoints are to be compared with their recipes."""
        return [] if self.request.provisional else self.entered

    @property
    def could_count(self) -> bool:
        return not (self.request.provisional or self.record.unblinded)


def submit(db: Database, caller: Caller, request: EvaluationRequest) -> Job:
    caller.require(Permission.GOVERN if request.provisional else Permission.SUBMIT)
    while True:  # until neither the frame nor the team's books have changed during the checks
        with db.read() as tx:
            sent = _look_up(tx, caller, request)
        frame, batches = load(db, sent.record)
        scoring = Scoring(db, caller, frame.features, frame.ids, id_column(sent.record.frozen.manifest))
        challengers, incumbents = (
            [scoring.enter(policy, policy.decision, request.scores.get(policy.id)) for policy in group]
            for group in (sent.entered, sent.named)
        )
        with db.read() as tx:
            if job := _repeated(tx, sent, challengers, labels_read=True):
                earlier = plan_of(tx, job)
            elif sent.could_count:
                looks.next_look(tx, sent.record.frozen)
        if job:
            return claims.add_to(db, caller, job, earlier, claims.of(db, caller, sent.claiming))
        plan = _plan(db, caller, sent, frame, batches, scoring, challengers, incumbents)
        with ledger.locked(db) as tx:
            if job := _repeated(tx, sent, challengers, plan.labels_read):
                return job
            if _look_up(tx, caller, request) == sent:
                if plan.labels_read and sent.could_count:
                    plan = plan.model_copy(update={"look": looks.next_look(tx, sent.record.frozen)})
                scoring.store_scores(tx)
                return _start(db, tx, caller, sent, plan)


def plan_of(tx: sa.Connection, job: Job) -> EvaluationPlan:
    plan = tx.execute(sa.select(tables.jobs.c.plan).where(tables.jobs.c.id == job.report_id)).scalar_one()
    return EvaluationPlan.model_validate_json(plan)


def _look_up(tx: sa.Connection, caller: Caller, request: EvaluationRequest) -> _Submission:
    record = frame_records.find(tx, request.frame_id)
    entered = [policies.find(tx, caller, each) for each in (request.policy_id, *request.together_with)]
    named = [policies.find(tx, caller, request.incumbent_id)] if request.incumbent_id else []
    _check_request(tx, request, record, entered, named)
    serving = live.policy_in(tx, entered[0].team, record.frozen.series)
    return _Submission(request, record, entered, named, serving, separation.team_books(tx, entered[0].team))


def _plan(
    db: Database,
    caller: Caller,
    sent: _Submission,
    frame: Frame,
    batches: list[Events],
    scoring: Scoring,
    challengers: list[ScoredPolicy],
    incumbents: list[ScoredPolicy],
) -> EvaluationPlan:
    """Build the plan, running every check that needs no labels before a look is charged."""
    record, serving = sent.record, sent.serving
    scored = [scoring.score(challenger) for challenger in challengers]
    challengers, incumbents = (
        [challenger for challenger, _ in scored],
        [scoring.score(each)[0] for each in incumbents],
    )
    if serving and serving.policy_digest not in [policy.policy_digest for policy in sent.named]:
        with suppress(BadInput):  # The gate says so when the live policy could not be compared.
            incumbents.append(scoring.score(scoring.enter(serving, serving.decision, None))[0])
    apart = separation.check(db, record.frozen, frame, challengers, sent.books, sent.team)
    with db.read() as tx:
        earlier_scores = _earlier_scores(tx, sent.team, record, [*challengers, *incumbents])
        previewed = looks.previewed(tx, record.frozen, sent.team) - looks.spent_on(tx, record.frozen)
    plan = EvaluationPlan(
        request=sent.request,
        manifest=record.frozen.manifest,
        frame_digest=record.frozen.digest,
        rows_blob=record.rows_blob,
        label_blobs=record.labels.blobs,
        label_snapshot=record.labels.label_snapshot,
        as_of=day_of(record, sent.request.as_of),
        outcomes_final=record.labels.outcomes_final,
        blind=not record.unblinded,
        look=None,
        candidates=challengers,
        incumbents=incumbents,
        team_books=sent.books,
        earlier_scores=earlier_scores,
        previewed=len(previewed - {each.policy_digest for each in challengers}) * sent.could_count,
        claims=claims.of(db, caller, sent.claiming),
        **vars(apart),
    )
    if not sent.could_count:
        return plan
    _require_apart(db, caller, sent, apart.integrity_faults)
    separation.require_same_default(db, caller, record.frozen, challengers)
    _require_outcomes(caller, record, frame, batches)
    if sent.request.spend_look:
        return plan
    if all(
        without_labels(plan, challenger, frame, pds.decide(frame.weights)).reasons
        for challenger, pds in scored
    ):
        return plan.model_copy(update={"labels_read": False, "incumbents": [], "claims": []})
    _require_live_compared(db, sent, [*challengers, *incumbents])
    claims.require_comparable(db, plan.claims, frame, record.frozen.series)
    return plan


def _start(db: Database, tx: sa.Connection, caller: Caller, sent: _Submission, plan: EvaluationPlan) -> Job:
    frozen, team, entries = sent.record.frozen, sent.team, _entries(sent, plan.candidates, plan.labels_read)
    report_id = content_id("report", KIND, sorted(entries))
    job = jobs.start(tx, caller, report_id, team, KIND, plan, jobs.split(db, KIND, plan), frame_id=frozen.id)
    facts = {
        "policy_digests": [challenger.policy_digest for challenger in plan.candidates],
        "report_id": report_id,
    }
    if plan.look:
        revision = plan.manifest.metric_revision
        caller.record(
            tx, LOOK, frozen.id, team, look=plan.look, scope="verdict", metric_revision=revision, **facts
        )
    else:
        scope: Scope = "provisional" if sent.request.provisional else "verdict"
        previewed = {"previewed_for": team} if sent.request.provisional else {}
        frame_records.record_read(tx, caller, frozen, scope, **facts, **previewed)
    if not sent.request.provisional:
        for challenger, entry in zip(plan.candidates, entries, strict=True):
            candidates.register(tx, caller, team, frozen.id, challenger.policy_digest or "", entry, report_id)
    return job


def _check_request(
    tx: sa.Connection,
    request: EvaluationRequest,
    record: Record,
    entered: list[StoredPolicy],
    named: list[StoredPolicy],
) -> None:
    frame_records.require_not_replaced(record)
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
    untested = (policy.policy_digest not in looks.spent_on(tx, record.frozen) for policy in entered)
    if request.provisional and record.labels.mature and not record.unblinded and any(untested):
        raise Conflict(
            "On a mature, blind frame, provisional figures for an untested policy would be a free look.",
            field="provisional",
            remedy="Evaluate it first.",
            code="frame-mature",
        )


def _require_apart(db: Database, caller: Caller, sent: _Submission, faults: dict[str, list[str]]) -> None:
    if not faults:
        return
    with ledger.locked(db) as tx:
        for policy in sent.entered:
            if found := faults.get(policy.id):
                candidates.record_refusal(
                    tx, caller, sent.team, sent.record.frozen.id, policy.policy_digest or "", found
                )
    raise Conflict(
        " ".join(dict.fromkeys(fault for found in faults.values() for fault in found)),
        field="frame_id",
        remedy="A frame must be shown to be new to all the team's books. Nothing was charged.",
        code="frame-integrity",
    )


def _require_outcomes(caller: Caller, record: Record, frame: Frame, batches: list[Events]) -> None:
    manifest, labels = record.frozen.manifest, record.labels
    known = standing(frame, manifest, batches, labels.maturity.as_of, labels.outcomes_final)
    if (counts := label_counts(frame, manifest, batches, known)).too_many_unresolved(manifest):
        many, setting = (
            (f"{counts.unresolved:,}", counts.unresolved) if caller.oversees else ("Many", "COUNT")
        )
        raise Conflict(
            f"{many} of the frame's mature loans have no outcome, and would count as bad.",
            field="frame_id",
            remedy="A validator can send them with `cldd frame labels`, or accept that with "
            f"`cldd frame amend {record.frozen.id} --set accept_unresolved={setting}`. Nothing was charged.",
            code="outcomes-missing",
        )


def _require_live_compared(db: Database, sent: _Submission, scored: list[ScoredPolicy]) -> None:
    """Require any comparison with the champion now, since it cannot be added after the look."""
    if sent.serving and sent.serving.policy_digest not in [each.policy_digest for each in scored]:
        with db.read() as tx:
            asking = standards.requiring_paired(tx, sent.record.frozen.series)
        if asking:
            raise Conflict(
                f"The standard {asking[0]!r} needs a comparison with the live policy, "
                "which the service cannot run.",
                field="incumbent_id",
                remedy=f"Add `--incumbent {sent.serving.id}` with its scores, "
                "or `--spend-look` to go on without. "
                "Nothing was charged.",
                code="incumbent-needed",
            )


def _repeated(
    tx: sa.Connection, sent: _Submission, challengers: list[ScoredPolicy], labels_read: bool
) -> Job | None:
    entries = _entries(sent, challengers, labels_read)
    job = jobs.lookup(
        tx, candidates.report_holding(tx, entries) or content_id("report", KIND, sorted(entries))
    )
    # Refuse to reuse an earlier report that lacks the requested comparison.
    compared = [each.policy_digest for each in plan_of(tx, job).incumbents] if job else []
    if job and labels_read and any(policy.policy_digest not in compared for policy in sent.named):
        raise Conflict(
            f"The policy was judged on this frame in {job.report_id}, without this incumbent.",
            field="incumbent_id",
            remedy="Read that report, or make the comparison on a successor frame. Nothing was charged.",
            code="already-evaluated",
        )
    return job


def _entries(sent: _Submission, challengers: list[ScoredPolicy], labels_read: bool) -> list[str]:
    """Key each test by what decides acceptance, so renaming or reordering scores repeats no test."""
    request, record, labels = sent.request, sent.record, sent.record.labels
    view: object = None
    if request.provisional:
        # Each label batch gives a new key. Use their count, since a digest of labels could be guessed.
        view = [len(labels.blobs), day_of(record, request.as_of), request.incumbent_id, METRIC_REVISION]
    elif not labels_read:  # an amendment, or fewer candidates to share alpha, may change the answer
        view = [digest_of(record.frozen.manifest), len(challengers)]
    return [
        content_id(
            "entry",
            sent.team,
            record.frozen.id,
            labels.label_snapshot,
            r.policy_digest,
            r.scores_file and r.scores,
            view,
        )
        for r in challengers
    ]


def _earlier_scores(
    tx: sa.Connection, team: str, record: Record, scored: list[ScoredPolicy]
) -> dict[str, EarlierScores]:
    """How these policies' scores were spread on the previous frame, where they were evaluated on it."""
    found: dict[str, EarlierScores] = {}
    if (frame_id := record.frozen.predecessor) is None:
        return found
    for key in filter(None, (model.policy_digest for model in scored)):
        report_id = candidates.newest_report(tx, team, frame_id, key)
        if report_id and (job := jobs.lookup(tx, report_id)) and job.state == "sealed":
            details = load_report(tx, job.report_id, "detail").document()["candidates"]
            counts = next(each["grade_counts"] for each in details if each["policy_digest"] == key)
            found[key] = EarlierScores(frame_id=frame_id, grade_counts=counts)
    return found
