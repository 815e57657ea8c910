"""The evaluation job: units for candidates and refits, then a team's verdict and the validators' detail."""

from collections.abc import Sequence
from itertools import batched

import numpy as np
from pandas import Categorical

from cldd_core.books.spelling import listed
from cldd_core.evaluations import recipe_match
from cldd_core.evaluations.detail import CandidateChecks, CandidateDetail, Detail, PopulationChange
from cldd_core.evaluations.judging import checks_without_labels, judge, paired_checks
from cldd_core.evaluations.paired import Side, compare
from cldd_core.evaluations.performance import grade_counts, has_both, performance
from cldd_core.evaluations.quality import model_quality
from cldd_core.evaluations.refits import REFITS, Refitting
from cldd_core.evaluations.risk import unseen_multiple
from cldd_core.evaluations.spec import EvaluationPlan, Verdict
from cldd_core.frames import exploration, maturity
from cldd_core.frames.frame import Frame, most_loans
from cldd_core.frames.labels import Events, Standing, standing
from cldd_core.frames.manifest import METRIC_REVISION
from cldd_core.gate import reasons
from cldd_core.gate.evidence import CandidateVerdict, RecipeMatch
from cldd_core.gate.limits import quality_checks
from cldd_core.jobs import Cell, Findings, Inputs, JobKind
from cldd_core.learners.estimator import versions
from cldd_core.policies.decisions import Decisions, Scored
from cldd_core.policies.spec import ScoredPolicy
from cldd_core.spec import Spec
from cldd_core.stats.arrays import Flags
from cldd_core.stats.validation import psi

LENDER = "lender"


class Turn(Spec):
    candidate: int | None = None
    """Without it, the unit is one refit of a claim's recipe."""
    claim: int = 0
    refit: int = 0


class Judged(Spec):
    detail: CandidateDetail | CandidateChecks | None = None
    refit: recipe_match.Refit | None = None


def split(plan: EvaluationPlan, inputs: Inputs) -> list[Turn]:
    refits = [
        Turn(claim=place, refit=number) for place in range(len(plan.claims)) for number in range(REFITS)
    ]
    return [*(Turn(candidate=place) for place in range(len(plan.candidates))), *refits]


def run(plan: EvaluationPlan, turn: Turn, inputs: Inputs) -> Judged:
    frame = Frame.from_bytes(inputs.blob(plan.rows_blob))
    if turn.candidate is None:
        claim = plan.claims[turn.claim]
        return Judged(
            refit=recipe_match.refit(Refitting(claim, inputs.book(claim.book_id), frame), turn.refit)
        )
    candidate = plan.candidates[turn.candidate]
    decided = Scored(candidate, frame.features, inputs).decide(frame.weights)
    if not plan.labels_read:
        return Judged(detail=without_labels(plan, candidate, frame, decided))
    return Judged(detail=_with_labels(plan, candidate, frame, decided, inputs))


def without_labels(
    plan: EvaluationPlan, candidate: ScoredPolicy, frame: Frame, decided: Decisions
) -> CandidateChecks:
    """What can be told of a candidate at no look."""
    unread = standing(frame, plan.manifest, [], plan.as_of, plan.outcomes_final)
    checks = checks_without_labels(
        frame, plan.manifest, unread, decided, plan.alpha, plan.most_loans_in_training
    )
    return CandidateChecks(
        policy_id=candidate.policy_id,
        policy_digest=candidate.policy_digest or "",
        reasons=reasons.in_order([*_open_reasons(plan, []), *(c.reason for c in checks if not c.passed)]),
        integrity_faults=[],
        checks=checks,
        grade_counts=grade_counts(decided.pd, np.ones(len(frame))),
        notes=[],
    )


def _with_labels(
    plan: EvaluationPlan, candidate: ScoredPolicy, frame: Frame, decided: Decisions, inputs: Inputs
) -> CandidateDetail:
    manifest, batches = plan.manifest, [Events.from_bytes(inputs.blob(blob)) for blob in plan.label_blobs]
    known = standing(frame, manifest, batches, plan.as_of, plan.outcomes_final)
    faults = plan.integrity_faults.get(candidate.policy_id, [])
    if plan.request.provisional or not known.all_mature:
        faults = ["The figures are provisional, and cannot pass.", *faults]

    ours = Side(candidate.policy_id, decided.accepted, decided.pd)
    others, scored = [Side(LENDER, frame.approved, frame.incumbent_pd)], [(candidate, decided.pd)]
    for incumbent in plan.incumbents:
        theirs = Scored(incumbent, frame.features, inputs).decide(frame.weights)
        others.append(Side(incumbent.policy_id, theirs.accepted, theirs.pd))
        scored.append((incumbent, theirs.pd))
    paired = [compare(ours, other, frame, known, manifest) for other in others]
    judged = judge(frame, manifest, known, decided, plan.alpha, plan.most_loans_in_training)
    weight = exploration.loan_weights(frame, manifest)
    labelled = known.resolved & (weight > 0)
    loans = decided.pd[labelled], known.bad[labelled], weight[labelled], frame.entity_codes[labelled]
    quality = model_quality(*loans, decided.accepted[labelled], _segments(frame, labelled))
    checks = [*judged.checks, *paired_checks(paired, manifest.criteria), *quality_checks(quality)]

    changes = []
    for model, pd in scored:
        if earlier := plan.earlier_scores.get(model.policy_digest or ""):
            index, empty = psi(grade_counts(pd, frame.weights), earlier.grade_counts)
            change = {"policy_id": model.policy_id, "earlier_frame_id": earlier.frame_id}
            changes.append(PopulationChange(**change, psi=index, empty_bins=empty))
    earlier_reasons = plan.rejudges.reasons[candidate.policy_digest or ""] if plan.rejudges else []
    failed = [check.reason for check in checks if not check.passed]
    return CandidateDetail(
        policy_id=candidate.policy_id,
        policy_digest=candidate.policy_digest or "",
        reasons=reasons.in_order([*_open_reasons(plan, faults), *failed, *earlier_reasons]),
        earlier_reasons=earlier_reasons,
        integrity_faults=faults,
        checks=checks,
        risk=judged.risk,
        review_share=judged.review_share,
        overloaded=int(decided.overloaded.sum()),
        disallowed=int(decided.disallowed.sum()),
        settlement=judged.settlement,
        slices=judged.slices,
        battery=performance(*loans),
        quality=quality,
        paired=paired,
        grade_counts=grade_counts(decided.pd, frame.weights),
        population_change=changes,
        maturity=maturity.report(frame, manifest, batches, known, decided.pd, decided.accepted),
        notes=_candidate_notes(plan, candidate, frame, known),
    )


def _segments(frame: Frame, rows: Flags) -> dict[str, Categorical]:
    columns = [*frame.features.items(), *frame.slices.items()]
    return {
        str(name): Categorical(values.array[rows]) for name, values in columns if values.dtype == "category"
    }


def assemble(plan: EvaluationPlan, results: Sequence[Judged], inputs: Inputs) -> Findings[Verdict]:
    details = [result.detail for result in results if result.detail]
    matches = _recipe_matches(plan, [result.refit for result in results if result.refit], inputs)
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
        labels_read=plan.labels_read,
        rejudges=plan.rejudges.report_id if plan.rejudges else None,
        alpha=plan.alpha,
        notes=[*_notes(plan), *(each.text for each in matches)],
        recipe_matches=matches,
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


def _recipe_matches(
    plan: EvaluationPlan, refits: Sequence[recipe_match.Refit], inputs: Inputs
) -> list[RecipeMatch]:
    if not plan.claims:
        return []
    frame, models = (
        Frame.from_bytes(inputs.blob(plan.rows_blob)),
        {c.policy_digest: c for c in plan.candidates},
    )
    return [
        recipe_match.match(
            Refitting(claim, inputs.book(claim.book_id), frame), models[claim.policy_digest], own, inputs
        )
        for claim, own in zip(plan.claims, batched(refits, REFITS, strict=True), strict=True)
    ]


def _open_reasons(plan: EvaluationPlan, faults: list[str]) -> list[str]:
    """The reasons that say nothing about the frame's rows or labels."""
    holds = {
        reasons.NOT_BLIND: not plan.blind,
        reasons.FRAME_INTEGRITY: bool(faults),
        reasons.METRIC_REVISION: plan.manifest.metric_revision != METRIC_REVISION,
    }
    return [reason for reason, applies in holds.items() if applies]


def _disclosed(plan: EvaluationPlan, detail: CandidateChecks) -> list[str]:
    """Splitting alpha over looks holds only if every look before a pass gives one and the same answer.

    So beside an open reason there is not even a bare hold: its absence would tell of a pass for free.
    """
    if plan.request.provisional or (plan.blind and plan.labels_read and plan.manifest.looks > 1):
        return _open_reasons(plan, detail.integrity_faults) or [reasons.UNDISCLOSED] * bool(detail.reasons)
    return detail.reasons


def _notes(plan: EvaluationPlan) -> list[str]:
    notes = []
    if not plan.labels_read:
        notes.append(
            "No outcomes could have made this a pass, so no label was read and no look was spent. Change the "
            "policy, or have the frame amended, and evaluate again. "
            "`--spend-look` gives validators the figures."
        )
    if plan.rejudges:
        notes.append(f"It judges the scores of {plan.rejudges.report_id} again. That report's holds stand.")
    if plan.repeats:
        notes.append(f"It repeats {plan.repeats}, at no look, to compare the checkpoint with another recipe.")
    for checkpoint in (candidate.checkpoint for candidate in plan.candidates):
        if checkpoint.kind == "estimator" and (differing := versions.differences(checkpoint.written_with)):
            notes.append(f"The fitted estimator's libraries differ: {', and '.join(differing)}.")
    if multiple := plan.manifest.stress_multiple:
        notes.append(
            f"Any swap-ins with no label are assumed to be at most {multiple:g} times as risky as the rest."
        )
    if plan.manifest.population == "funded-only":
        notes.append("The frame has booked loans only, so it says nothing of applicants who were declined.")
    if columns := [condition.column for condition in plan.manifest.eligibility]:
        notes.append(
            f"The frame keeps only applicants who meet its conditions on {listed(columns)}, "
            "so it says nothing of any others whom the policy accepts."
        )
    if (limit := plan.manifest.criteria.max_risk) > 0.5:
        notes.append(f"The frame's risk limit lets {limit:.0%} of the accepted loans default.")
    if plan.previewed:
        notes.append(
            f"Its alpha is shared with other policies that had provisional figures ({plan.previewed})."
        )
    if plan.uncompared_books:
        notes.append(
            "The training book's columns are not on the frame's scales, so only IDs and dates show that "
            "their loans differ."
        )
    if any(candidate.scores_file for candidate in plan.candidates):
        notes.append("That a scores file came from the named model is its team's attestation.")
    return notes


def _candidate_notes(
    plan: EvaluationPlan, candidate: ScoredPolicy, frame: Frame, known: Standing
) -> list[str]:
    notes, trained_on = [], candidate.checkpoint.trained_on
    if trained_on and (frame.decided_at is None or trained_on in plan.undated_books):
        notes.append("The frame or the training book is undated, so their order in time is unchecked.")
    if candidate.decision.review and not plan.manifest.review_plan:
        notes.append("The frame has no review plan, so no reviewed case counts as accepted.")
    if unseen := int((exploration.label_chances(frame, plan.manifest) == 0).sum()):
        notes.append(
            f"No rate, score or profit speaks for the declines that had no chance of a label ({unseen:,})."
        )
    if not has_both(known.bad[known.resolved]):
        notes.append("Without both good and bad loans, the frame says nothing of the model's ranking.")
    if frame.entities is not None and not plan.manifest.max_loans_per_borrower:
        most = most_loans(frame.entity_codes) * unseen_multiple(
            frame.entity_codes, plan.most_loans_in_training
        )
        notes.append(
            f"The bounds take the most loans of one borrower to be {most:,.0f}: `max_loans_per_borrower`."
        )
    if frame.amount is None:
        notes.append("The frame has no amounts, so profit and losses are per unit lent.")
    return notes


EVALUATION = JobKind(EvaluationPlan, Turn, Judged, split, run, assemble)
