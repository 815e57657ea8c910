"""The page of a monitor's update."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from cldd_core.monitors.report import Calibration, MonitorReport, RiskTest, Shift, VintageFigures
from cldd_core.render import words
from cldd_core.render.bands import panels_of
from cldd_core.render.blocks import (
    Block,
    Bullets,
    Cell,
    Chart,
    Figure,
    Figures,
    Page,
    Point,
    Row,
    Section,
    Span,
    TableBlock,
    Tone,
)

TONES: dict[str, Tone] = {"green": "pass", "amber": "caution", "red": "fail"}
HEADLINES = {
    "risk-above-pd": "defaults are above the PDs",
    "swap-in-risk": "the swap-ins are riskier than was said",
    "ranking-lost": "the PDs have lost their ranking",
    "early-arrears": "early arrears have risen",
    "segment-risk": "a segment's defaults are above its PDs",
    "outcomes-stopped": "outcomes have stopped arriving",
    "loans-missing": "loans are missing",
    "defaults-withdrawn": "defaults were taken back",
    "scores-moved": "scores have moved",
    "inputs-moved": "inputs have moved",
    "approval-rate-moved": "the approval rate has moved",
}
CURVES, VINTAGES_LISTED, INPUTS_LISTED = 6, 24, 30
FEWEST_CHARTED = 3
"""A vintage with fewer defaults, or fewer due, has an interval that would fill the chart."""

two_places = partial(words.number, places=2)


def monitor(document: object) -> Page:
    report = MonitorReport.model_validate(document)
    spec, loans = report.request.watch.spec, report.loans
    overall = next((test for test in report.risk_tests if test.failed), report.calibration)
    raised = [HEADLINES.get(each.code, each.code) for each in report.alarms if each.level == report.status]
    quiet = "no alarm" if report.timing.learned else "no alarm, though it is early for outcomes"
    gini, scores = next(iter(report.ranking_tests), None), report.stability.scores
    sections = (_alarms, _outcomes, _swap_ins, _early_arrears, _stability, _decisions, _groups, _loans)
    return Page(
        title="Monitor",
        subject=f"{spec.name}, as of {report.as_of}",
        verdict=f"{report.status.capitalize()}: {words.listed(raised) if raised else quiet}",
        tone=TONES[report.status],
        stamp=report.status.upper(),
        boundary=f"Of {words.plural(loans.funded, 'loan')}, {loans.bad:,} have defaulted within "
        f"{spec.outcome_window_days:,} days, {loans.open:,} are open and {loans.vanished:,} have vanished. "
        "Each vintage is compared with the defaults due by its age, so no open loan counts as good.",
        standing=f"A red update holds {spec.policy_id} at the gate, until a validator clears it. "
        "Nothing is rolled back."
        if spec.policy_id
        else "The monitor names no policy, so it holds nothing at the gate.",
        figures=[
            Figure(
                "Defaults over expected" + ("" if report.timing.learned else ", at least"),
                two_places(overall.ratio),
                f"{overall.defaults:,} against {words.count(overall.expected)}, in {overall.name}",
            ),
            Figure(
                "Gini", two_places(gini.gini if gini else None), f"{gini.implied:.2f} implied" if gini else ""
            ),
            Figure("PSI of scores", words.number(scores.psi if scores else None), _limit(scores)),
            Figure("Open loans", words.count(loans.open), f"{loans.overdue:,} overdue"),
        ],
        sections=[found for section in sections if (found := section(report)).blocks],
        assumptions=[
            ("Monitor", report.request.monitor_id),
            ("Outcome window", f"{spec.outcome_window_days:,} days, reported {spec.reporting_lag_days} late"),
            ("Timing curve", _timing(report)),
            *words.settings({"limits": spec.limits}),
        ],
        not_claimed=report.notes,
    )


def _alarms(report: MonitorReport) -> Section:
    blocks = [
        Bullets(f"{each.level.capitalize()}: {HEADLINES.get(each.code, each.code)}", [each.why, each.remedy])
        for each in report.alarms
    ]
    return Section("Why, and what to do", "", blocks)


def _outcomes(report: MonitorReport) -> Section:
    vintages, tolerance = report.vintages, report.request.watch.spec.limits.tolerance
    aged = [each for each in vintages if len(each.curve) > 2][-VINTAGES_LISTED:]
    implied = "implied by the PDs" + ("" if report.timing.learned else ", at most")
    curves = panels_of(
        (each.calibration.name, label, Point(point.months_on_book, value))
        for each in aged[:: -(len(aged) // CURVES or 1)][:CURVES][::-1]
        for point in each.curve
        for label, value in (("defaulted", point.bad_rate), (implied, point.implied))
    )
    ratios = [
        ("", Point(_place(each), found.ratio, found.low, found.high))
        for each in vintages
        if (found := each.calibration).expected >= FEWEST_CHARTED
    ]
    ginis = [
        point
        for each in vintages
        if (gini := each.gini) and gini.defaults >= FEWEST_CHARTED
        for point in (
            ("observed", Point(_place(each), gini.gini, gini.low, gini.high)),
            ("implied by the PDs", Point(_place(each), gini.implied)),
        )
    ]
    apart = "Swap-ins are left out of the rows for vintages." if report.request.watch.promise else ""
    tests = _risk_table("The tests of risk", "Loans of", report.risk_tests)
    blocks: list[Block] = [replace(tests, caption=apart)]
    if report.ranking_tests:
        blocks.append(_ranking_table(report))
    if curves:
        blocks.append(Chart("Vintage curves", "", "Months on book", "Defaulted so far", curves, percent=True))
    blocks += _by_vintage("Calibration by vintage", "Defaults over expected", ratios, vintages, tolerance)
    blocks += _by_vintage("Gini by vintage", "Gini", ginis, vintages)
    lead = "A test fails when the gap is more than chance allows in 36 monthly looks, and beyond its limit."
    return Section("Outcomes so far", f"{lead} Intervals are at 95%, for one look.", blocks)


def _ranking_table(report: MonitorReport) -> TableBlock:
    rows: list[Row] = [
        [
            test.name,
            _result(test.failed),
            words.count(test.defaults),
            Cell(two_places(test.gini), note=words.interval(test.low, test.high, two_places)),
            two_places(test.implied),
            two_places(test.limit),
        ]
        for test in report.ranking_tests
    ]
    columns = ["Loans of", "Result", "Defaults", "Gini", "Implied", "Limit"]
    return TableBlock(
        "The tests of ranking", "Defaults so far, against the rest of their vintage.", columns, rows, 2
    )


def _swap_ins(report: MonitorReport) -> Section:
    if (found := report.swap_ins) is None:
        return Section("", "", [])
    interval = words.interval(found.low, found.high, words.percent) or "at least"
    figures = [
        Figure("Swap-ins", words.count(found.calibration.loans), f"{found.calibration.defaults:,} defaulted"),
        Figure("Heading for a bad rate of", words.percent(found.projected), interval),
        Figure("Their mean PD", words.percent(found.mean_pd)),
    ]
    if promise := found.promise:
        figures.append(
            Figure(
                "Forecast",
                words.percent(promise.rate),
                words.interval(promise.low, promise.high, words.percent),
            )
        )
    held = "the top of the forecast's range" if promise else "their PDs, since the monitor names no forecast"
    return Section("Swap-ins", f"They are held to {held}.", [Figures(figures)])


def _early_arrears(report: MonitorReport) -> Section:
    points = [
        (f"month {month}", Point(_place(each), share))
        for each in report.vintages
        for month, share in sorted(each.arrears.items())
    ]
    blocks = _by_vintage(
        "Arrears by month on book", "In arrears or default", points, report.vintages, percent=True
    )
    if report.early_arrears:
        blocks.append(
            _risk_table("Young vintages, against earlier ones", "", [report.early_arrears], "In arrears")
        )
    days = report.request.watch.spec.limits.arrears_days
    return Section(
        "Early arrears", f"Loans that are {days} days or more past due, or have defaulted.", blocks
    )


def _stability(report: MonitorReport) -> Section:
    found, spec = report.stability, report.request.watch.spec
    inputs = sorted(found.inputs, key=lambda each: -each.psi / each.limit)
    rows: list[Row] = [
        [
            shift.name,
            Cell("moved", "caution") if shift.moved else Cell("steady", "pass"),
            shift.bin,
            words.percent(shift.reference_share),
            words.percent(shift.share),
            words.number(shift.psi),
            words.number(shift.limit),
        ]
        for shift in filter(None, [found.scores, *inputs[:INPUTS_LISTED]])
    ]
    points = [("", Point(_place(each), each.psi)) for each in report.vintages if each.psi is not None]
    blocks = _by_vintage("PSI of scores by vintage", "PSI", points, report.vintages)
    if rows:
        columns = ["Column", "Result", "Bin that moved most", "Before", "Now", "PSI or CSI", "Limit"]
        caption = f"The {INPUTS_LISTED} inputs nearest their limits." * (len(inputs) > INPUTS_LISTED)
        blocks.append(TableBlock("The score and each input", caption, columns, rows, labels=3))
    latest, first = (
        words.listed(f"{m:%Y-%m}" for m in each) for each in (found.months, found.reference_months)
    )
    lead = words.sentences(
        f"The applications of {latest}.",
        f"Inputs are compared with {spec.baseline}." if spec.baseline else None,
        f"The first vintages, {first}, are the reference otherwise."
        if spec.baseline and found.scores
        else None,
        None if spec.baseline else f"The reference is {first}.",
    )
    return Section("Scores and inputs", lead, blocks)


def _decisions(report: MonitorReport) -> Section:
    def rates(each: VintageFigures) -> Iterator[tuple[str, float | None]]:
        if counts := each.overrides:
            yield "funded above the cutoff", words.share(counts.funded_above, each.counts.funded)
            if each.approval_rate is not None:
                yield "declined within it", words.share(counts.declined_within, counts.within_cutoff)

    vintages, cutoff = report.vintages, report.request.watch.cutoff
    approved = [("", Point(_place(v), v.approval_rate)) for v in vintages if v.approval_rate is not None]
    overridden = [
        (label, Point(_place(v), rate)) for v in vintages for label, rate in rates(v) if rate is not None
    ]
    blocks = [
        *_by_vintage("Approval rate", "Funded", approved, vintages, percent=True),
        *_by_vintage("Override rates", "Overridden", overridden, vintages, percent=True),
    ]
    if blocks:
        latest = vintages[-1]
        figures = [("approval rate", latest.approval_rate), *rates(latest)]
        month = latest.calibration.name
        shown = [
            Figure(name.capitalize(), words.percent(rate), month)
            for name, rate in figures
            if rate is not None
        ]
        blocks.insert(0, Figures(shown))
    shares = "Overrides are shares of the loans funded, and of the applicants within the cutoff"
    return Section("Decisions", "" if cutoff is None else f"{shares}, a PD of {cutoff:.4g}.", blocks)


def _groups(report: MonitorReport) -> Section:
    blocks: list[Block] = []
    if report.grades:
        rows: list[Row] = [[each.name, *_calibration(each)] for each in report.grades]
        blocks.append(TableBlock("By PD", "", ["PD", "Loans", "Defaults", "Expected", "Ratio"], rows))
    if report.segments:
        blocks.append(_risk_table("By segment", "Segment", report.segments))
    return Section(
        "Grades and segments", "Open vintages, and those that matured in about the last year.", blocks
    )


def _loans(report: MonitorReport) -> Section:
    changes = report.changes
    rows: list[Row] = [
        [
            each.calibration.name,
            *map(words.count, (n.funded, n.bad, n.bad_after_window, n.good, n.open, n.overdue)),
            Cell(words.count(n.vanished), "caution" if n.vanished else "plain"),
            words.percent(each.mean_pd),
            words.percent(each.bad_rate),
            words.percent(each.due, 0),
        ]
        for each in report.vintages[-VINTAGES_LISTED:]
        if (n := each.counts)
    ]
    counts = ["Funded", "Bad", "Bad later", "Good", "Open", "Of which overdue", "Vanished"]
    caption = "A bad rate is given once every outcome is known. The CSV has all the vintages."
    return Section(
        "The loans",
        f"This file had {words.plural(changes.rows, 'row')}: {changes.new:,} new, "
        f"{words.plural(changes.defaults, 'new default')} and {changes.withdrawn_defaults:,} taken back. "
        f"{words.plural(changes.vanished, 'open loan')} vanished from it.",
        [
            TableBlock(
                "By vintage", caption, ["Vintage", *counts, "Mean PD", "Bad rate", "Defaults due"], rows
            )
        ],
    )


def _risk_table(title: str, what: str, tests: Sequence[RiskTest], counted: str = "Defaults") -> TableBlock:
    rows: list[Row] = [[test.name, _result(test.failed), *_calibration(test), _span(test)] for test in tests]
    return TableBlock(title, "", [what, "Result", "Loans", counted, "Expected", "Ratio", ""], rows, labels=2)


def _span(test: RiskTest) -> Span:
    if test.expected < FEWEST_CHARTED and not test.failed:
        return Span(None, limit=test.limit)
    return Span(test.ratio, test.low, test.high, test.limit, "fail" if test.failed else "plain")


def _calibration(found: Calibration) -> Row:
    ratio = Cell(two_places(found.ratio), note=words.interval(found.low, found.high, two_places))
    shown = ratio if found.defaults or found.expected >= 1 else Cell(words.UNDEFINED, "quiet")
    return [words.count(found.loans), words.count(found.defaults), words.number(found.expected, 1), shown]


def _result(failed: bool) -> Cell:
    return Cell("failed", "fail") if failed else Cell("no alarm", "quiet")


def _by_vintage(
    title: str,
    y_label: str,
    points: Iterable[tuple[str, Point]],
    vintages: Sequence[VintageFigures],
    ceiling: float | None = None,
    percent: bool = False,
) -> list[Block]:
    if not (panels := panels_of((("", label, point) for label, point in points), ceiling)):
        return []
    ticks = [(_place(each), each.calibration.name) for each in vintages]
    return [Chart(title, "", "Vintage", y_label, panels, percent=percent, ticks=ticks)]


def _place(vintage: VintageFigures) -> float:
    return 12 * vintage.month.year + vintage.month.month


def _limit(shift: Shift | None) -> str:
    return f"limit {words.number(shift.limit)}" if shift else ""


def _timing(report: MonitorReport) -> str:
    timing = report.timing
    if not timing.learned:
        return "Not learned yet: an upper bound stands in for it"
    half = next((month for month, due in enumerate(timing.due) if due >= 0.5), len(timing.due))
    return f"Learned from {timing.defaults:,} defaults, half of which come by month {half} on book"
