"""The pages of sweeps and qualifications."""

from dataclasses import replace

from cldd_core.frontier.report import FrontierReport, QualificationReport, SweepReport
from cldd_core.frontier.spec import FrontierRequirement, Trial
from cldd_core.policies.recipe import Recipe
from cldd_core.render import words
from cldd_core.render.blocks import Bullets, Facts, Figure, Page, Section
from cldd_core.render.frontier.boundary import statement
from cldd_core.render.frontier.curves import Curves
from cldd_core.render.frontier.envelope import announcement, batch_section, resemblance
from cldd_core.render.frontier.lenders import TONES, lender_figures, lender_sections, plain_limits
from cldd_core.render.frontier.sections import sections
from cldd_core.render.setting import described, recipe_facts, recipe_name, world_facts
from cldd_core.swap_ins.report import OWN, AtLender, Result

PROVISIONAL: dict[Result, tuple[str, str]] = {
    "fail": ("it would be held", "Change the recipe and ask again. Provisional verdicts are free."),
    "undecided": ("too little data to say", "Add a book with more loans, and ask again."),
    "pass": (
        "it would pass",
        "Have a validator write a standard on this book, and qualify the recipe under it.",
    ),
}


def sweep(document: object) -> Page:
    report = SweepReport.model_validate(document)
    request = report.request
    certified = words.lowest([world.levers[0].decision.certified for world in report.worlds])
    median = words.lowest(world.levers[0].decision.median for world in report.worlds)
    page = Page(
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
        next_step="Freeze the recipe that does best as a policy, and qualify it under a standard.",
    )
    return _provisional(page, report) if _stands_in_for_a_qualification(report) else page


def _stands_in_for_a_qualification(report: SweepReport) -> bool:
    """Whether it made, for one recipe, all the checks that the default standard on its books would make."""
    request, default = report.request, FrontierRequirement()
    checked = {each.world for each in report.at_lenders}
    return len(request.levers) == 1 and all(
        position in checked and not default.frontier_decides(world)
        for position, world in enumerate(request.worlds)
    )


def _provisional(page: Page, report: SweepReport) -> Page:
    found = report.at_lenders
    result = next(each for each in PROVISIONAL if any(lender.result == each for lender in found))
    verdict, next_step = PROVISIONAL[result]
    deciding = next(lender for lender in found if lender.result == result)
    said = [finding.text for finding in deciding.findings if finding.result == result][:2]
    if deciding.would_hold:
        next_step = "Choose the method that adds your current score, with which it would pass, and ask again."
    return replace(
        page,
        verdict=f"Provisional verdict: {verdict}",
        tone=TONES[result],
        boundary=words.sentences(*(_within_limits(found) if result == "pass" else said)),
        standing="It never counts at the gate, and costs no attempt. A qualification may come out otherwise.",
        figures=lender_figures(found) or page.figures,
        sections=[page.sections[0], *(replace(each, folded=True) for each in page.sections[1:])],
        next_step=next_step,
        limits=plain_limits(found),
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
    verdict, next_step = (
        (
            "Passed: the recipe qualifies",
            "Ask the gate, which checks anything else that the standard asks for.",
        )
        if report.passed
        else (
            "Not passed: the recipe does not qualify",
            "Try other recipes in a sweep, which costs no attempt.",
        )
    )
    if undecided := set(report.holds) == {"too-little-data"}:
        verdict = "There is too little data to qualify the recipe"
        next_step = "Add a book with more loans, and have a validator name it in a new standard."
    verdict += f" under “{request.standard}”"
    real, priced = report.applicants_check, lender_figures(report.at_lenders)
    figures = _figures(report, rule, required)
    own = any(each.lender == OWN for each in report.at_lenders)
    caveat = report.passed and real is not None and not real.inside
    aside = bool(priced) and "frontier" not in report.holds
    return Page(
        title="Qualification",
        model=request.policy_id,
        next_step=next_step,
        limits=plain_limits(report.at_lenders),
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
        figures=priced if aside else figures,
        sections=[
            *lender_sections(report),
            *(
                replace(section, folded=aside)
                for section in sections(report, Curves(report.worlds, rule, report.required_severity))
            ),
            *([batch_section(real, report.envelope)] if real else []),
            replace(terms, folded=report.passed),
        ],
        assumptions=[("First submitted as", request.policy_id), *_assumptions(report, rule, request.recipe)],
        not_claimed=list(dict.fromkeys([*report.notes, *(real.notes if real else [])])),
    )


def _at_lenders(report: QualificationReport) -> list[str]:
    if not report.at_lenders or not report.passed:
        return report.shortfalls[:2] if report.at_lenders else []
    return _within_limits(report.at_lenders)


def _within_limits(found: list[AtLender]) -> list[str]:
    if len(found) == 1:
        return [found[0].findings[0].text, "That is within the limits."]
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
