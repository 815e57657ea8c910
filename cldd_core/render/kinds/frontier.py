"""The pages of sweeps and qualifications."""

from collections.abc import Sequence

from cldd_core.render import words
from cldd_core.render.blocks import Bullets, Cell, Chart, Facts, Figure, Page, Section, Swaps, Table
from cldd_core.render.kinds.boundary import boundary_of, statement, weakest
from cldd_core.render.kinds.curves import Curves, point_at
from cldd_core.render.kinds.setting import described, recipe_facts, recipe_name, world_facts
from cldd_core.specs.frontier_report import (
    FrontierReport,
    HoldRate,
    QualificationReport,
    SwapCell,
    SwapCells,
    SweepReport,
    WorldResult,
)
from cldd_core.specs.recipe import Recipe
from cldd_core.specs.trial import Trial


def sweep(document: object) -> Page:
    report = SweepReport.model_validate(document)
    request = report.request
    certified = _lowest([world.levers[0].decision.certified for world in report.worlds])
    return Page(
        title="Sweep",
        subject=recipe_name(request.recipe),
        verdict="No severity is certified"
        if certified is None
        else f"The recipe's frontier is severity {certified:g}",
        tone="plain",
        boundary=statement(report.worlds),
        standing="Exploratory. Whoever ran this sweep chose its seed, so it never counts at the gate.",
        figures=_figures(report, request, Figure("Levers", str(request.lever_count), "on the same draws")),
        sections=_sections(report, Curves(report.worlds, request)),
        assumptions=[
            *_assumptions(report, request, request.recipe),
            *(("Compared lever", described(lever)) for lever in request.levers[1:]),
        ],
        not_claimed=report.notes,
    )


def qualification(document: object) -> Page:
    report = QualificationReport.model_validate(document)
    request, rule = report.request, report.request.requirement
    attempts = [[a.report_id, words.moment(a.submitted_at)] for a in report.earlier_attempts]
    terms = Section(
        "The standard's terms",
        f"The service drew the seeds. A team may try {words.plural(rule.attempts, 'recipe')} in "
        f"{words.plural(rule.attempt_window_days, 'day')}, each tested at alpha {report.alpha:.3g}. To pass "
        f"nine times in ten, a recipe must truly hold on {words.percent(report.hold_rate_needed)} of draws.",
        [
            Bullets("Why it fell short", report.shortfalls),
            Table("Earlier attempts by this team", "", ["Report", "Submitted"], attempts, labels=2),
        ],
    )
    required = Figure("Required severity", f"{report.required_severity:g}", "in every world")
    return Page(
        title="Qualification",
        subject=recipe_name(request.recipe),
        verdict=f"The recipe {'passes' if report.passed else 'does not pass'} "
        f"the standard “{request.standard}”",
        tone="pass" if report.passed else "fail",
        boundary=statement(report.worlds),
        standing="This is evidence about a recipe under simulated selection. It is not a release decision: "
        "only the gate gives that, and it may ask for more.",
        figures=_figures(report, rule, required),
        sections=[*_sections(report, Curves(report.worlds, rule, report.required_severity)), terms],
        assumptions=[("First submitted as", request.policy_id), *_assumptions(report, rule, request.recipe)],
        not_claimed=report.notes,
    )


def hold_grid(worlds: Sequence[WorldResult], trial: Trial) -> Table:
    def cell(rate: HoldRate) -> Cell:
        text = f"{'✓ ' if rate.certified else ''}{rate.held}"
        if not rate.held:
            return Cell(text, "quiet")
        # Rounded down, so that a bound just short of the rate never prints as meeting it.
        return Cell(text, "pass" if rate.certified else "plain", f"≥ {int(100 * rate.lower_bound)}%")

    return Table(
        f"Draws that held all the way, out of {trial.replicates}",
        "Under each count is the exact lower bound on the hold rate. "
        f"A severity is certified (✓) when that reaches {words.limit(trial.min_hold_rate)}.",
        ["World", "What broke it first", *(f"{severity:g}" for severity in trial.severities)],
        [
            [
                Cell(world.label, note=lever.label if len(world.levers) > 1 else ""),
                Cell(boundary_of(lever.decision).cause or "nothing on this grid", "quiet"),
                *map(cell, lever.decision.hold_rates),
            ]
            for world in worlds
            for lever in world.levers
        ],
        labels=2,
        form="grid",
    )


def _lowest(severities: Sequence[float | None]) -> float | None:
    return min(severities, key=lambda severity: -1 if severity is None else severity)


def _figures(report: FrontierReport, trial: Trial, second: Figure) -> list[Figure]:
    own = [world.levers[0] for world in report.worlds]
    decision = _lowest([lever.decision.certified for lever in own])
    calibration = _lowest([lever.calibration.certified for lever in own])
    return [
        Figure("Certified frontier", words.severity(decision), "by the decision rule"),
        second,
        Figure("By calibration alone", words.severity(calibration), "for comparison only"),
        Figure(
            "Draws in each world", words.count(trial.replicates), words.listed(w.label for w in report.worlds)
        ),
    ]


def _sections(report: FrontierReport, curves: Curves) -> list[Section]:
    focus = _focus(report.worlds, curves.required)
    swaps = [
        _swaps(f"Who changes hands in {world.label}", point.swaps)
        for world in report.worlds
        if (point := point_at(world.levers[0], focus))
    ]
    return [
        Section(
            "How far it holds",
            "Severity is how closely the incumbent's declines follow true risk: 0 is a coin flip, 1 is perfect.",
            [curves.calibration_error(), curves.distribution(), hold_grid(report.worlds, curves.trial)],
        ),
        Section(
            "The decision rule's other checks",
            "A small calibration error is easy to reach, so each draw must pass these too. The lines are "
            "means: single draws cross a limit before their mean does.",
            curves.other_checks(),
        ),
        Section(
            f"The declines at severity {focus:g}",
            "The challenger funds as many applicants as the incumbent. Its swap-ins are the declines that it "
            "would fund, whose outcomes no lender sees. Shares are of all draws together.",
            [curves.reliability(focus), *swaps],
        ),
        Section(
            "What a lender could see",
            "The dials need no declined label, so they can be read on real applications.",
            [curves.dials()],
        ),
        Section("Profit", "Profit is reported and never steers the verdict.", _profit(curves)),
    ]


def _focus(worlds: Sequence[WorldResult], required: float | None) -> float:
    """The severity to show close up: the required one or the edge, or the nearest that every draw ran."""
    boundary = weakest(worlds)[1]
    edge = boundary.held.severity if boundary.held else 0
    ran = min(([point.severity for point in world.levers[0].curve] for world in worlds), key=len)
    return min(ran, key=lambda severity: abs(severity - (edge if required is None else required)))


def _swaps(title: str, cells: SwapCells) -> Swaps:
    total = sum(cell.n for _, cell in cells)

    def figure(label: str, cell: SwapCell) -> Figure:
        risk = f"priced at {words.percent(cell.mean_pd)}\ntrue risk {words.percent(cell.true_risk)}"
        return Figure(label, words.percent(words.share(cell.n, total)), risk if cell.n else "nobody")

    return Swaps(
        title,
        figure("Both fund", cells.both_fund),
        figure("Swap-ins", cells.swap_in),
        figure("Swap-outs", cells.swap_out),
        figure("Both decline", cells.both_decline),
    )


def _profit(curves: Curves) -> list[Chart]:
    return [
        curves.figure(
            "emp_world",
            "Profit on the declines at the best cutoff",
            "Priced by the world's loans, as a share of the declines' principal.",
            "Profit",
            percent=True,
        ),
        curves.figure(
            "empc",
            "Expected maximum profit on the declines",
            "The gain over funding them all, for each unit lent.",
            "EMPC",
            percent=True,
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
