"""Choosing a threshold on a book by learn then test (Angelopoulos and others, 2021).

Thresholds are tested from the strictest up, in an order fixed without labels, and testing stops at the
first failure. The chance of returning one whose true risk is over the limit is then at most alpha.
"""

from collections.abc import Sequence

import numpy as np

from cldd_core.holdout.decisions import Scored
from cldd_core.holdout.frame import entity_codes
from cldd_core.holdout.risk import Loans, bound
from cldd_core.holdout.sizing import loans_needed
from cldd_core.jobs import Cell, Findings, Inputs, JobKind, Whole
from cldd_core.specs.threshold import ThresholdPlan, ThresholdReport, ThresholdStep

START_POWER = 0.9


def split(plan: ThresholdPlan, inputs: Inputs) -> list[Whole]:
    return [Whole()]


def run(plan: ThresholdPlan, _: Whole, inputs: Inputs) -> ThresholdReport:
    request, book = plan.request, inputs.book(plan.request.book_id)
    scored, weight = Scored(plan.contender, book.features, inputs), np.ones(len(book))
    entity = entity_codes(book.entities, len(book))
    loans = Loans(entity, weight, book.funded, np.zeros(len(book), bool), book.known, book.bad)
    grid = request.thresholds or np.quantile(scored.pd, np.arange(1, 101) / 100, method="lower").tolist()
    # The strictest thresholds accept too few loans to pass, and one failure would end the sequence.
    least = request.min_accepted or loans_needed(
        request.max_risk, request.alpha, request.max_risk / 3, START_POWER
    )
    thresholds = sorted(set(grid))

    steps: list[ThresholdStep] = []
    for threshold in thresholds:
        accepted = scored.decide(weight, threshold).accepted
        found = bound(loans, np.flatnonzero(accepted & book.funded), request.alpha, request.max_risk)
        if not steps and found.entities < (least or 1) and threshold < thresholds[-1]:
            continue
        steps.append(
            ThresholdStep(
                threshold=threshold,
                coverage=float(accepted.mean()),
                unlabelled_swap_ins=int((accepted & ~book.funded).sum()),
                bound=found,
                passed=found.upper is not None and found.upper <= request.max_risk,
            )
        )
        if not steps[-1].passed:
            break
    passed = [step for step in steps if step.passed]
    notes = ["This choice is not evidence at the gate. Leave a margin: a frame tests it afresh."]
    if not book.funded.all():
        notes.append("The bounds cover funded loans only. They say nothing of the declines that it accepts.")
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
