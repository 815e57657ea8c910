"""The qualification job: does a recipe's certified decision frontier reach a standard's severity?"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

from cldd_core.errors import BadInput
from cldd_core.frontier.certify import replicate_frontier
from cldd_core.frontier.envelope_check import MIN_OF_EACH_FOR_A_GATE, check_batch, require_decisions
from cldd_core.frontier.loop import Experiment
from cldd_core.frontier.records import Replicate, Unit
from cldd_core.frontier.report import QualificationReport
from cldd_core.frontier.rules import decision_rule
from cldd_core.frontier.spec import FrontierRequirement, QualificationPlan, QualificationRequest
from cldd_core.frontier.summary import UNCHECKED, Summary
from cldd_core.frontier.verdict import holds, stopping_of
from cldd_core.jobs import Findings, Inputs, JobKind
from cldd_core.stats.bounds import rate_needed
from cldd_core.swap_ins.selections import lenders_of, too_few_defaults


def hold_rate_needed(requirement: FrontierRequirement) -> float:
    """The true hold rate, the same in every world, with which a recipe passes nine times in ten."""
    power_in_each_world = 0.9 ** (1 / len(requirement.worlds))
    return rate_needed(
        requirement.replicates, requirement.min_hold_rate, requirement.attempt_alpha, power_in_each_world
    )


def _experiment(plan: QualificationPlan) -> Experiment:
    asked = plan.requirement
    return Experiment(
        asked,
        plan.recipe,
        (plan.recipe.lever,),
        plan.seed,
        asked.attempt_alpha,
        realistic=plan.realistic,
        only_reported=[
            world for world in asked.worlds if plan.realistic and not asked.frontier_decides(world)
        ],
    )


def cannot_pass(plan: QualificationPlan, inputs: Inputs) -> bool:
    """Whether a book has too few defaults for any verdict. Such a job costs no attempt."""
    return plan.realistic and any(
        too_few_defaults(world, lenders_of(world, [plan.recipe.lever], inputs.book)[0], inputs.book)
        for world in plan.requirement.worlds
    )


def _split(plan: QualificationPlan, inputs: Inputs) -> list[Unit]:
    rate, cap = plan.recipe.lever.explore_rate, plan.requirement.max_explore_rate
    if rate > cap:
        raise BadInput(
            f"The recipe buys {rate:g} of declined labels, and standard {plan.standard!r} allows {cap:g}.",
            field="recipe.lever",
            remedy="Lower the lever's rate, or use a standard with a higher max_explore_rate.",
            code="explore-rate-too-high",
        )
    if book_id := plan.requirement.applicants_book:
        require_decisions(book_id, inputs, "frontier.applicants_book", MIN_OF_EACH_FOR_A_GATE)
    return _experiment(plan).split(inputs)


def units_needed(plan: QualificationPlan, results: Sequence[Replicate], inputs: Inputs) -> int:
    asked = plan.requirement
    rule, units = stopping_of(asked), _experiment(plan).units(inputs)
    at_lenders, decision = len(units) - asked.replicates * len(asked.worlds), decision_rule(asked.limits)
    deciding = [not plan.realistic or asked.frontier_decides(world) for world in asked.worlds]
    for look in rule.looks:
        needed, failures = at_lenders + look * len(asked.worlds), [0] * len(asked.worlds)
        if len(results) < needed:
            break
        for result in results[at_lenders:needed]:
            reached = replicate_frontier(result, 0, decision, asked.severities).frontier
            failures[result.world] += reached is None or reached < asked.required_severity
        counted = list(compress(failures, deciding))
        failed = any(map(rule.has_failed, counted)) or all(map(rule.has_failed, failures))
        if failed or (look == rule.early_pass and all(rule.has_passed(each, look) for each in counted)):
            break
    return needed


def _certified_where_needed(plan: QualificationPlan, reached: Sequence[float | None]) -> bool:
    asked = plan.requirement
    return all(
        (severity is not None and severity >= asked.required_severity)
        or (plan.realistic and not asked.frontier_decides(world))
        for world, severity in zip(asked.worlds, reached, strict=True)
    )


def _assemble(
    plan: QualificationPlan, results: Sequence[Replicate], inputs: Inputs
) -> Findings[QualificationReport]:
    requirement, run = plan.requirement, results[-1].replicate + 1
    experiment = replace(_experiment(plan), trial=requirement.model_copy(update={"replicates": run}))
    summary = Summary(experiment, results, inputs, True, curves_from=stopping_of(requirement).looks[0])
    book_id = requirement.applicants_book
    check = check_batch(book_id, summary.envelope, requirement.worlds, inputs) if book_id else None
    reached = [world.levers[0].decision.certified for world in summary.worlds]
    certified = None if None in reached else min(severity for severity in reached if severity is not None)
    held = holds(requirement, summary.worlds, summary.at_lenders, inputs.book)
    notes = [note for note in summary.selection_notes if not (check and note == UNCHECKED)]
    if experiment.only_reported:
        notes.append(
            "On a book the frontier is reported and does not decide: "
            "the check at a realistic selection is harsher."
        )
    if run < requirement.replicates:
        notes.append(f"The verdict was settled after {run} of {requirement.replicates} replicates.")
    if summary.curves_from != run:
        notes.append(
            f"Curves are of the first {summary.curves_from} replicates, so that stopping cannot bias them."
        )
    report = QualificationReport(
        request=QualificationRequest(
            **{name: getattr(plan, name) for name in QualificationRequest.model_fields}
        ),
        seeds=summary.seeds,
        alpha=requirement.attempt_alpha,
        worlds=summary.worlds,
        envelope=summary.envelope,
        notes=[*(check.notes if check else []), *notes, *summary.notes],
        at_lenders=summary.at_lenders,
        passed=not held and _certified_where_needed(plan, reached),
        required_severity=requirement.required_severity,
        certified_severity=certified,
        shortfalls=[text for texts in held.values() for text in texts],
        holds=held,
        replicates_run=run,
        hold_rate_needed=hold_rate_needed(requirement),
        earlier_attempts=plan.earlier_attempts,
        applicants_check=check,
    )
    return Findings(report, summary.rows)


QUALIFICATION: JobKind[QualificationPlan, Unit, Replicate, QualificationReport] = JobKind(
    QualificationPlan,
    Unit,
    Replicate,
    _split,
    lambda plan, unit, inputs: _experiment(plan).run(unit, inputs),
    _assemble,
    units_needed,
)
