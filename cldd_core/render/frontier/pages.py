"""The pages of sweeps and qualifications."""

from cldd_core.frontier.report import FrontierReport, QualificationReport, SweepReport
from cldd_core.frontier.spec import Trial
from cldd_core.policies.recipe import Recipe
from cldd_core.render import words
from cldd_core.render.blocks import Bullets, Facts, Figure, Page, Section
from cldd_core.render.frontier.boundary import statement
from cldd_core.render.frontier.curves import Curves
from cldd_core.render.frontier.envelope import announcement, batch_section, resemblance
from cldd_core.render.frontier.sections import sections
from cldd_core.render.setting import described, recipe_facts, recipe_name, world_facts


def sweep(document: object) -> Page:
    report = SweepReport.model_validate(document)
    request = report.request
    certified = words.lowest([world.levers[0].decision.certified for world in report.worlds])
    median = words.lowest(world.levers[0].decision.median for world in report.worlds)
    return Page(
        title="Sweep",
        subject=recipe_name(request.recipe),
        verdict="No severity is certified"
        if certified is None
        else f"The recipe's frontier is severity {certified:g}",
        tone="plain",
        boundary=words.sentences(statement(report.worlds), announcement(report.envelope)),
        standing="Exploratory. Whoever ran this sweep chose its seed, so it never counts at the gate.",
        figures=_figures(
            report, request, Figure("Median frontier", words.severity(median), "in the weakest world")
        ),
        sections=sections(report, Curves(report.worlds, request)),
        assumptions=[
            *_assumptions(report, request, request.recipe),
            *(("Compared lever", described(lever)) for lever in request.levers[1:]),
        ],
        not_claimed=report.notes,
    )


def qualification(document: object) -> Page:
    report = QualificationReport.model_validate(document)
    request, rule = report.request, report.request.requirement
    attempts = [f"{a.report_id}, submitted {words.moment(a.submitted_at)}" for a in report.earlier_attempts]
    terms = Section(
        "The standard's terms",
        f"The service drew the seeds. A team may try {words.plural(rule.attempts, 'recipe')} in "
        f"{words.plural(rule.attempt_window_days, 'day')}, each tested at alpha {report.alpha:.3g}. To pass "
        f"nine times in ten, a recipe must truly hold on {words.percent(report.hold_rate_needed)} of draws.",
        [
            Bullets("Why it fell short", report.shortfalls),
            Bullets("The team's earlier attempts", attempts or ["None: this is its first."]),
        ],
    )
    required = Figure("Required severity", f"{report.required_severity:g}", "in every world")
    verdict = f"The recipe {'qualifies' if report.passed else 'does not qualify'} under “{request.standard}”"
    real = report.applicants_check
    caveat = report.passed and real is not None and not real.inside
    return Page(
        title="Qualification",
        subject=recipe_name(request.recipe),
        verdict=f"{verdict}{', but real selection is outside its envelope' if caveat else ''}",
        tone="caution" if caveat else "pass" if report.passed else "fail",
        boundary=words.sentences(
            statement(report.worlds), announcement(report.envelope), resemblance(real) if real else None
        ),
        standing=words.sentences(
            "This is evidence about a recipe under simulated selection, and not a release decision: "
            "only the gate gives that.",
            None if real else "The lender's real selection is unchecked.",
        ),
        stamp="PASSED" if report.passed else "NOT PASSED",
        figures=_figures(report, rule, required),
        sections=[
            *sections(report, Curves(report.worlds, rule, report.required_severity)),
            *([batch_section(real, report.envelope)] if real else []),
            terms,
        ],
        assumptions=[("First submitted as", request.policy_id), *_assumptions(report, rule, request.recipe)],
        not_claimed=list(dict.fromkeys([*report.notes, *(real.notes if real else [])])),
    )


def _figures(report: FrontierReport, trial: Trial, second: Figure) -> list[Figure]:
    own = [world.levers[0] for world in report.worlds]
    decision = words.lowest([lever.decision.certified for lever in own])
    calibration = words.lowest([lever.calibration.certified for lever in own])
    return [
        Figure("Certified frontier", words.severity(decision), "by the decision rule"),
        second,
        Figure("By calibration alone", words.severity(calibration), "for comparison only"),
        Figure(
            "Draws in each world", words.count(trial.replicates), words.listed(w.label for w in report.worlds)
        ),
    ]


def _assumptions(report: FrontierReport, trial: Trial, recipe: Recipe) -> Facts:
    sizes = words.listed(dict.fromkeys(words.count(world.applicants) for world in report.worlds))
    return [
        *recipe_facts(recipe),
        *world_facts(trial.worlds),
        ("Draws", f"{trial.replicates:,} in each world, independent, of {sizes} applicants"),
        ("Severities", words.listed(map(words.severity, trial.severities))),
        ("Lower bounds", f"exact and one-sided, at alpha {report.alpha:.3g}"),
    ]
