"""Checking real applicants and decisions against an envelope, alone or as part of a qualification."""

from collections.abc import Sequence

from cldd_core.errors import BadInput
from cldd_core.frontier.dials import batch_dials
from cldd_core.frontier.envelope import alarms
from cldd_core.frontier.records import DIALS
from cldd_core.frontier.resemblance import resemblance
from cldd_core.jobs import Findings, Inputs, JobKind
from cldd_core.specs.base import Spec
from cldd_core.specs.envelope import (
    BatchCheck,
    Envelope,
    EnvelopeCheckPlan,
    EnvelopeCheckReport,
    EnvelopeCheckRequest,
)
from cldd_core.specs.world import WorldSpec
from cldd_core.stats.streams import Streams

MIN_OF_EACH_DECISION = 25
MIN_OF_EACH_FOR_A_GATE = 400
"""With fewer, selection well past an envelope can pass for a coin flip."""
STREAMS = Streams(0, ("envelope-check",))
BLIND_SPOT = (
    "Dials cannot see selection on risk that the book's features do not show, such as an underwriter's "
    "judgement or a score that was left out. Inside the envelope does not rule that out."
)
_UNSETTLED = (
    "The column {!r} gives the decision away and was set aside, so the dials did not see it. Add the book "
    "again: `keep` the column if the lender decides on it, or `drop` it if it follows the decision."
)


def require_decisions(book_id: str, inputs: Inputs, field: str, fewest: int = MIN_OF_EACH_DECISION) -> None:
    book = inputs.book(book_id)
    funded, declined = int(book.funded.sum()), int((~book.funded).sum())
    if min(funded, declined) < fewest:
        raise BadInput(
            f"Book {book_id} has {funded:,} funded and {declined:,} declined applicants, "
            f"and this check needs {fewest} of each.",
            field=field,
            remedy="Add a book with more applicants, declines included, and name its --funded column.",
            code="too-few-decisions",
        )


def check_batch(book_id: str, envelope: Envelope, worlds: Sequence[WorldSpec], inputs: Inputs) -> BatchCheck:
    book = inputs.book(book_id)
    dials = batch_dials(book.features, book.funded, STREAMS)
    reasons = alarms(envelope, dials) or [_UNSETTLED.format(name) for name in book.telling]
    approval, notes = float(book.funded.mean()), [BLIND_SPOT]
    if min(book.funded.sum(), (~book.funded).sum()) < MIN_OF_EACH_FOR_A_GATE:
        notes.append(
            f"With under {MIN_OF_EACH_FOR_A_GATE} funded or declined applicants, moderate selection can pass "
            "for a coin flip. Go by the top of the resembled range."
        )
    if all(abs(approval - world.approval_rate) > 0.1 for world in worlds):
        notes.append(
            f"The batch funds {approval:.0%}, and the recipe was tried at {worlds[0].approval_rate:.0%}. "
            "The dials allow for that, but the frontier may differ: try the batch's approval_rate."
        )
    return BatchCheck(
        book_id=book_id,
        rows=len(book),
        approval_rate=approval,
        inside=not reasons,
        reasons=reasons,
        dials=dials,
        resembles=resemblance(dials["propensity_auc"], book.funded, worlds, inputs.book, STREAMS),
        notes=notes,
    )


class WholeBatch(Spec):
    """The job's only unit."""


def _split(plan: EnvelopeCheckPlan, inputs: Inputs) -> list[WholeBatch]:
    require_decisions(plan.book_id, inputs, "book_id")
    return [WholeBatch()]


def _assemble(
    plan: EnvelopeCheckPlan, results: Sequence[BatchCheck], inputs: Inputs
) -> Findings[EnvelopeCheckReport]:
    (check,) = results
    report = EnvelopeCheckReport(
        **dict(check),
        request=EnvelopeCheckRequest(report_id=plan.report_id, book_id=plan.book_id),
        seeds={"root": str(STREAMS.seed)},
        envelope=plan.envelope,
    )
    limits = list(dict(plan.envelope.limits).values()) if plan.envelope.limits else [None] * len(DIALS)
    rows = [
        {"dial": dial, "value": check.dials[dial], "limit": limit, "batch_inside": check.inside}
        for dial, limit in zip(DIALS, limits, strict=True)
    ]
    return Findings(report, rows)


ENVELOPE_CHECK: JobKind[EnvelopeCheckPlan, WholeBatch, BatchCheck, EnvelopeCheckReport] = JobKind(
    plan=EnvelopeCheckPlan,
    unit=WholeBatch,
    result=BatchCheck,
    split=_split,
    run=lambda plan, unit, inputs: check_batch(plan.book_id, plan.envelope, plan.worlds, inputs),
    assemble=_assemble,
)
