"""Choosing a threshold on a book by learn then test (Angelopoulos and others, 2021).

Thresholds are tested from the strictest up, in an order fixed without labels, and testing stops at the
first failure. The chance of returning one whose true risk is over the limit is then at most alpha.
Nothing is claimed for a decline: it counts as bad.
"""

from collections.abc import Sequence

import numpy as np

from cldd_core.evaluations.risk import Loans, bound, heaviest_borrower, unseen_multiple
from cldd_core.evaluations.sizing import loans_needed
from cldd_core.frames.frame import entity_codes
from cldd_core.jobs import Cell, Findings, Inputs, JobKind, Whole
from cldd_core.policies.decisions import Scored
from cldd_core.thresholds.spec import ThresholdPlan, ThresholdReport, ThresholdStep

START_POWER = 0.9


def split(plan: ThresholdPlan, inputs: Inputs) -> list[Whole]:
    return [Whole()]


def run(plan: ThresholdPlan, _: Whole, inputs: Inputs) -> ThresholdReport:
    request, book = plan.request, inputs.book(plan.request.book_id)
    scored, weight = Scored(plan.policy, book.features, inputs), book.weights
    entity = entity_codes(book.entities, len(book))
    nobody, unseen = np.zeros(len(book), bool), unseen_multiple(entity, plan.most_loans_in_training)
    loans = Loans(entity, weight, book.funded, nobody, book.known, book.bad, np.zeros(len(book)), unseen)
    heaviest = heaviest_borrower(loans, np.arange(len(book)), weight)
    grid = request.thresholds or np.quantile(scored.pd, np.arange(1, 101) / 100, method="lower").tolist()
    # The strictest thresholds accept too few loans to pass, and one failure would end the sequence.
    least = request.min_accepted or loans_needed(
        request.max_risk, request.alpha, request.max_risk / 3, START_POWER
    )
    thresholds = sorted(set(grid))

    steps: list[ThresholdStep] = []
    before = nobody
    for threshold in thresholds:
        accepted = scored.decide(weight, threshold).accepted
        found = bound(loans, np.flatnonzero(accepted), request.alpha, request.max_risk, heaviest=heaviest)
        if not steps and found.entities < (least or 1) and threshold < thresholds[-1]:
            continue
        added, before = accepted & ~before, accepted
        past_labels = bool(2 * (added & ~book.funded).sum() > added.sum())
        steps.append(
            ThresholdStep(
                threshold=threshold,
                coverage=float(np.average(accepted, weights=weight)),
                unlabelled_swap_ins=int((accepted & ~book.funded).sum()),
                bound=found,
                passed=found.upper is not None and found.upper <= request.max_risk and not past_labels,
                past_labels=past_labels,
            )
        )
        if not steps[-1].passed:
            break
    passed = [step for step in steps if step.passed]
    notes = ["This choice is not evidence at the gate. Leave a margin: a frame tests it afresh."]
    if not steps[-1].passed and (declines := steps[-1].unlabelled_swap_ins):
        stop = "It stops where the labels end" if steps[-1].past_labels else "Its labels run short"
        notes.append(
            f"{stop}: at {steps[-1].threshold:.4g} it would accept declines with no label "
            f"({declines:,}), which "
            "count as bad. Only funding some of them at random can show more: `cldd plan` says how many."
        )
    return ThresholdReport(
        request=request.model_copy(update={"min_accepted": least, "thresholds": thresholds}),
        threshold=passed[-1].threshold if passed else None,
        undefined=None if passed else "The first threshold that was tested does not meet the limit.",
        steps=steps,
        notes=notes,
    )


def assemble(
    plan: ThresholdPlan, results: Sequence[ThresholdReport], inputs: Inputs
) -> Findings[ThresholdReport]:
    rows: list[dict[str, Cell]] = [
        step.model_dump(exclude={"bound"}) | step.bound.model_dump(exclude={"undefined"})
        for step in results[0].steps
    ]
    return Findings(results[0], rows)


THRESHOLD = JobKind(ThresholdPlan, Whole, ThresholdReport, split, run, assemble)
