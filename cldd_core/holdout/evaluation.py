"""The evaluation job: a unit for each candidate, then a verdict for the team and a detail for validators."""

from collections.abc import Sequence

from cldd_core.holdout import integrity, maturity
from cldd_core.holdout.battery import battery, grade_counts
from cldd_core.holdout.decisions import Scored
from cldd_core.holdout.frame import Frame
from cldd_core.holdout.judging import judge, paired_checks
from cldd_core.holdout.labels import Events, standing
from cldd_core.holdout.paired import Side, compare
from cldd_core.jobs import Cell, Findings, Inputs, JobKind
from cldd_core.specs import reasons
from cldd_core.specs.base import Spec
from cldd_core.specs.evaluation import CandidateVerdict, Contender, EvaluationPlan, Verdict
from cldd_core.specs.evaluation_detail import CandidateDetail, Detail, PopulationChange
from cldd_core.specs.manifest import METRIC_REVISION
from cldd_core.stats.validation import psi

LENDER = "lender"


class Turn(Spec):
    candidate: int


def split(plan: EvaluationPlan, inputs: Inputs) -> list[Turn]:
    return [Turn(candidate=place) for place in range(len(plan.candidates))]


def run(plan: EvaluationPlan, turn: Turn, inputs: Inputs) -> CandidateDetail:
    manifest, candidate = plan.manifest, plan.candidates[turn.candidate]
    frame = Frame.from_bytes(inputs.blob(plan.rows_blob))
    batches = [Events.from_bytes(inputs.blob(blob)) for blob in plan.label_blobs]
    known = standing(frame, manifest, batches, plan.as_of, plan.outcomes_final)
    faults = _integrity_faults(plan, candidate, frame, inputs)
    if plan.request.provisional or not known.all_mature:
        faults.insert(0, "The figures are provisional, and cannot pass.")

    decided = Scored(candidate, frame.features, inputs).decide(frame.weights)
    ours = Side(candidate.policy_id, decided.accepted, decided.pd)
    others, scored = [Side(LENDER, frame.approved, frame.incumbent_pd)], [(candidate, decided.pd)]
    for incumbent in plan.incumbents:
        theirs = Scored(incumbent, frame.features, inputs).decide(frame.weights)
        others.append(Side(incumbent.policy_id, theirs.accepted, theirs.pd))
        scored.append((incumbent, theirs.pd))
    paired = [compare(ours, other, frame, known, manifest.economics) for other in others]
    judged = judge(frame, manifest, known, decided, plan.alpha)
    checks = [*judged.checks, *paired_checks(paired, manifest.criteria)]

    changes = []
    for contender, pd in scored:
        if earlier := plan.earlier_scores.get(contender.policy_digest or ""):
            index, empty = psi(grade_counts(pd), earlier.grade_counts)
            change = {"policy_id": contender.policy_id, "earlier_frame_id": earlier.frame_id}
            changes.append(PopulationChange(**change, psi=index, empty_bins=empty))
    labelled = known.resolved
    return CandidateDetail(
        policy_id=candidate.policy_id,
        policy_digest=candidate.policy_digest or "",
        reasons=reasons.in_order([*_open_reasons(plan, faults), *(c.reason for c in checks if not c.passed)]),
        integrity_faults=faults,
        checks=checks,
        risk=judged.risk,
        review_share=judged.review_share,
        overloaded=int(decided.overloaded.sum()),
        disallowed=int(decided.disallowed.sum()),
        settlement=judged.settlement,
        slices=judged.slices,
        battery=battery(
            decided.pd[labelled], known.bad[labelled], frame.weights[labelled], frame.entity_codes[labelled]
        ),
        paired=paired,
        grade_counts=grade_counts(decided.pd),
        population_change=changes,
        maturity=maturity.report(frame, manifest, batches, known, decided.pd, decided.accepted),
        notes=_candidate_notes(plan, candidate, frame, inputs),
    )


def assemble(plan: EvaluationPlan, details: Sequence[CandidateDetail], inputs: Inputs) -> Findings[Verdict]:
    verdicts = [
        CandidateVerdict(
            policy_id=detail.policy_id,
            policy_digest=detail.policy_digest,
            scores_digest=candidate.scores_file,
            verdict="hold" if detail.reasons else "pass",
            reasons=_disclosed(plan, detail),
            integrity_faults=detail.integrity_faults,
        )
        for candidate, detail in zip(plan.candidates, details, strict=True)
    ]
    verdict = Verdict(
        request=plan.request,
        verdict="pass" if any(each.verdict == "pass" for each in verdicts) else "hold",
        candidates=verdicts,
        compared_with=[incumbent.policy_digest or "" for incumbent in plan.incumbents],
        frame_id=plan.request.frame_id,
        series=plan.manifest.series,
        frame_digest=plan.frame_digest,
        label_snapshot=plan.label_snapshot,
        as_of=plan.as_of,
        metric_revision=METRIC_REVISION,
        provisional=plan.request.provisional,
        look=plan.look,
        looks=plan.manifest.looks,
        alpha=plan.alpha,
        notes=_notes(plan),
    )
    detail = Detail(
        frame_id=verdict.frame_id,
        as_of=plan.as_of,
        provisional=verdict.provisional,
        metric_revision=METRIC_REVISION,
        alpha=plan.alpha,
        criteria=plan.manifest.criteria,
        candidates=list(details),
    )
    rows: list[dict[str, Cell]] = [
        {
            **each.model_dump(include={"policy_id", "policy_digest", "verdict"}),
            "reasons": " ".join(each.reasons),
        }
        for each in verdicts
    ]
    return Findings(verdict, rows, detail)


def _integrity_faults(plan: EvaluationPlan, candidate: Contender, frame: Frame, inputs: Inputs) -> list[str]:
    trained_on = candidate.checkpoint.trained_on
    if trained_on is None:
        faults = ["The checkpoint names no training book under `trained_on`."]
    else:
        faults = integrity.training_faults(frame, plan.manifest, trained_on, inputs.book(trained_on))
    book_ids = dict.fromkeys(filter(None, [trained_on, *plan.team_books]))
    return [*faults, *filter(None, (integrity.overlap(frame, book, inputs.book(book)) for book in book_ids))]


def _open_reasons(plan: EvaluationPlan, faults: list[str]) -> list[str]:
    """The reasons that say nothing about the frame's rows or labels."""
    holds = {
        reasons.NOT_BLIND: not plan.blind,
        reasons.FRAME_INTEGRITY: bool(faults),
        reasons.METRIC_REVISION: plan.manifest.metric_revision != METRIC_REVISION,
    }
    return [reason for reason, applies in holds.items() if applies]


def _disclosed(plan: EvaluationPlan, detail: CandidateDetail) -> list[str]:
    """Splitting alpha over looks holds only if every look before a pass gives one and the same answer.

    So beside an open reason there is not even a bare hold: its absence would tell of a pass for free.
    """
    if plan.request.provisional or (plan.blind and plan.manifest.looks > 1):
        return _open_reasons(plan, detail.integrity_faults) or [reasons.UNDISCLOSED] * bool(detail.reasons)
    return detail.reasons


def _notes(plan: EvaluationPlan) -> list[str]:
    notes = []
    if plan.manifest.population == "funded-only":
        notes.append("The frame has booked loans only, so it says nothing of applicants who were declined.")
    if any(candidate.scores for candidate in plan.candidates):
        notes.append("That a scores file came from the named model is its team's attestation.")
    return notes


def _candidate_notes(plan: EvaluationPlan, candidate: Contender, frame: Frame, inputs: Inputs) -> list[str]:
    notes, trained_on = [], candidate.checkpoint.trained_on
    if trained_on and (frame.decided_at is None or inputs.book(trained_on).decided_at is None):
        notes.append("The frame or the training book is undated, so their order in time is unchecked.")
    if candidate.decision.review and not plan.manifest.review_plan:
        notes.append("The frame has no review plan, so no reviewed case counts as accepted.")
    if frame.amount is None:
        notes.append("The frame has no amounts, so profit and losses are per unit lent.")
    return notes


EVALUATION = JobKind(EvaluationPlan, Turn, CandidateDetail, split, run, assemble)
