"""Checking real applicants and decisions against an envelope, alone or as part of a qualification."""

from collections.abc import Sequence

from cldd_core.errors import BadInput
from cldd_core.frontier.dials import batch_dials
from cldd_core.frontier.envelope import alarms
from cldd_core.frontier.envelope_spec import (
    BatchCheck,
    Envelope,
    EnvelopeCheckPlan,
    EnvelopeCheckReport,
    EnvelopeCheckRequest,
)
from cldd_core.frontier.records import DIALS
from cldd_core.frontier.resemblance import BATCHES, resemblance, simulated_aucs
from cldd_core.jobs import Findings, Inputs, JobKind
from cldd_core.spec import Spec
from cldd_core.stats.streams import Streams
from cldd_core.worlds.spec import WorldSpec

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


class Simulation(Spec):
    """One simulated batch of one world, to set the real one against."""

    world: int
    batch: int


class Simulated(Spec):
    aucs: list[float]


def require_decisions(book_id: str, inputs: Inputs, field: str, fewest: int = MIN_OF_EACH_DECISION) -> None:
    book = inputs.book(book_id).unweighted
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
    """The whole check in this process."""
    simulated = [_simulate(book_id, worlds, unit, inputs) for unit in _simulations(worlds)]
    return _check(book_id, envelope, worlds, simulated, inputs)


def _simulations(worlds: Sequence[WorldSpec]) -> list[Simulation]:
    return [Simulation(world=world, batch=batch) for world in range(len(worlds)) for batch in range(BATCHES)]


def _simulate(book_id: str, worlds: Sequence[WorldSpec], unit: Simulation, inputs: Inputs) -> Simulated:
    funded = inputs.book(book_id).unweighted.funded
    return Simulated(aucs=simulated_aucs(worlds[unit.world], unit.batch, funded, inputs.book, STREAMS))


def _check(
    book_id: str,
    envelope: Envelope,
    worlds: Sequence[WorldSpec],
    simulated: Sequence[Simulated],
    inputs: Inputs,
) -> BatchCheck:
    book = inputs.book(book_id).unweighted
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
        resembles=resemblance(dials["propensity_auc"], [batch.aucs for batch in simulated]),
        notes=notes,
    )


def _split(plan: EnvelopeCheckPlan, inputs: Inputs) -> list[Simulation]:
    require_decisions(plan.book_id, inputs, "book_id")
    return _simulations(plan.worlds)


def _assemble(
    plan: EnvelopeCheckPlan, results: Sequence[Simulated], inputs: Inputs
) -> Findings[EnvelopeCheckReport]:
    check = _check(plan.book_id, plan.envelope, plan.worlds, results, inputs)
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


ENVELOPE_CHECK: JobKind[EnvelopeCheckPlan, Simulation, Simulated, EnvelopeCheckReport] = JobKind(
    EnvelopeCheckPlan,
    Simulation,
    Simulated,
    _split,
    lambda plan, unit, inputs: _simulate(plan.book_id, plan.worlds, unit, inputs),
    _assemble,
)
