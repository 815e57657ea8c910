"""The qualification job: does a recipe's certified decision frontier reach a standard's severity?"""

from collections.abc import Sequence

from cldd_core.errors import BadInput
from cldd_core.frontier.envelope_check import MIN_OF_EACH_FOR_A_GATE, check_batch, require_decisions
from cldd_core.frontier.loop import Experiment
from cldd_core.frontier.records import Replicate, Unit
from cldd_core.frontier.report import QualificationReport, WorldResult
from cldd_core.frontier.spec import FrontierRequirement, QualificationPlan, QualificationRequest
from cldd_core.frontier.summary import UNCHECKED, Summary
from cldd_core.jobs import Findings, Inputs, JobKind
from cldd_core.stats.bounds import rate_needed


def hold_rate_needed(requirement: FrontierRequirement) -> float:
    """The true hold rate, the same in every world, with which a recipe passes nine times in ten."""
    power_in_each_world = 0.9 ** (1 / len(requirement.worlds))
    return rate_needed(
        requirement.replicates, requirement.min_hold_rate, requirement.attempt_alpha, power_in_each_world
    )


def _experiment(plan: QualificationPlan) -> Experiment:
    return Experiment(
        plan.requirement, plan.recipe, (plan.recipe.lever,), plan.seed, plan.requirement.attempt_alpha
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


def _assemble(
    plan: QualificationPlan, results: Sequence[Replicate], inputs: Inputs
) -> Findings[QualificationReport]:
    requirement = plan.requirement
    summary = Summary(_experiment(plan), results, inputs, certified_envelope=True)
    book_id = requirement.applicants_book
    check = check_batch(book_id, summary.envelope, requirement.worlds, inputs) if book_id else None
    reached = [world.levers[0].decision.certified for world in summary.worlds]
    certified = None if None in reached else min(severity for severity in reached if severity is not None)
    report = QualificationReport(
        request=QualificationRequest(
            **{name: getattr(plan, name) for name in QualificationRequest.model_fields}
        ),
        seeds=summary.seeds,
        alpha=requirement.attempt_alpha,
        worlds=summary.worlds,
        envelope=summary.envelope,
        notes=[*(check.notes if check else [UNCHECKED]), *summary.notes],
        passed=certified is not None and certified >= requirement.required_severity,
        required_severity=requirement.required_severity,
        certified_severity=certified,
        shortfalls=[text for world in summary.worlds if (text := _shortfall(world, requirement))],
        hold_rate_needed=hold_rate_needed(requirement),
        earlier_attempts=plan.earlier_attempts,
        applicants_check=check,
    )
    return Findings(report, summary.rows)


def _shortfall(world: WorldResult, requirement: FrontierRequirement) -> str | None:
    frontier = world.levers[0].decision
    rate = frontier.hold_rates[requirement.severities.index(requirement.required_severity)]
    if rate.certified:
        return None
    checks = {
        failure.check
        for replicate in frontier.replicates
        if replicate.failed_at is not None and replicate.failed_at <= rate.severity
        for failure in replicate.failures
    }
    return (
        f"In {world.label}, {rate.held} of {rate.replicates} replicates held to severity {rate.severity:g}: "
        f"a lower bound of {rate.lower_bound:.3f}, short of {requirement.min_hold_rate:g}. "
        f"Checks that failed: {', '.join(sorted(checks))}."
    )


QUALIFICATION: JobKind[QualificationPlan, Unit, Replicate, QualificationReport] = JobKind(
    QualificationPlan,
    Unit,
    Replicate,
    _split,
    lambda plan, unit, inputs: _experiment(plan).run(unit, inputs),
    _assemble,
)
