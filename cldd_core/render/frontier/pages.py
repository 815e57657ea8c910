"""The pages of sweeps and qualifications."""

from cldd_core.frontier.report import FrontierReport, QualificationReport, SweepReport
from cldd_core.frontier.spec import Trial
from cldd_core.policies.recipe import Recipe
from cldd_core.render import words
from cldd_core.render.blocks import Bullets, Facts, Figure, Page, Section
from cldd_core.render.frontier.boundary import statement
from cldd_core.render.frontier.curves import Curves
from cldd_core.render.frontier.envelope import announcement, batch_section, resemblance
from cldd_core.render.frontier.lenders import lender_figures, lender_sections
from cldd_core.render.frontier.sections import sections
from cldd_core.render.setting import described, recipe_facts, recipe_name, world_facts
from cldd_core.swap_ins.report import OWN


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
        sections=[*lender_sections(report), *sections(report, Curves(report.worlds, request))],
        assumptions=[
            *_assumptions(report, request, request.recipe),
            *(("Compared lever", described(lever)) for lever in request.levers[1:]),
        ],
        not_claimed=report.notes,
    )


def qualification(document: object) -> Page:
    report = QualificationReport.model_validate(document)
    request, rule = report.request, report.request.requirement
    rule = rule.model_copy(update={"replicates": report.replicates_run or rule.replicates})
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
    if undecided := set(report.holds) == {"too-little-data"}:
        verdict = f"There is too little data to qualify the recipe under “{request.standard}”"
    real, priced = report.applicants_check, lender_figures(report.at_lenders)
    figures = _figures(report, rule, required)
    own = any(each.lender == OWN for each in report.at_lenders)
    caveat = report.passed and real is not None and not real.inside
    return Page(
        title="Qualification",
        subject=recipe_name(request.recipe),
        verdict=f"{verdict}{', but real selection is outside its envelope' if caveat else ''}",
        tone="caution" if caveat or undecided else "pass" if report.passed else "fail",
        boundary=words.sentences(
            words.sentences(*_at_lenders(report))
            or words.sentences(statement(report.worlds), announcement(report.envelope)),
            resemblance(real) if real else None,
        ),
        standing=words.sentences(
            "This is evidence about a recipe, and not a release decision: only the gate gives that.",
            None if real or own else "The lender's real selection is unchecked.",
        ),
        stamp="PASSED" if report.passed else "NOT PASSED",
        figures=[*priced, figures[0], figures[-1]] if priced else figures,
        sections=[
            *lender_sections(report),
            *sections(report, Curves(report.worlds, rule, report.required_severity)),
            *([batch_section(real, report.envelope)] if real else []),
            terms,
        ],
        assumptions=[("First submitted as", request.policy_id), *_assumptions(report, rule, request.recipe)],
        not_claimed=list(dict.fromkeys([*report.notes, *(real.notes if real else [])])),
    )


def _at_lenders(report: QualificationReport) -> list[str]:
    if not report.at_lenders or not report.passed:
        return report.shortfalls[:2] if report.at_lenders else []
    if len(report.at_lenders) == 1:
        return [report.at_lenders[0].findings[0].text, "That is within the limits."]
    return ["It prices the applicants whom it would newly approve within the limits, at every lender tried."]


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
