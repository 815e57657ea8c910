"""The page of a forecast."""

from cldd_core.forecasts.spec import AtRate, CurvePoint, ForecastReport
from cldd_core.forecasts.spec import Cell as SwapCell
from cldd_core.render import words
from cldd_core.render.blocks import (
    Cell,
    Chart,
    Figure,
    Page,
    Panel,
    Point,
    Row,
    Section,
    Series,
    Swaps,
    TableBlock,
)
from cldd_core.render.fairness import fairness_sections

COLUMNS = ["Approved", "Cutoff", "Swap-ins", "Priced at", "Expect", "Book's bad rate", "Profit"]


def forecast(document: object) -> Page:
    report = ForecastReport.model_validate(document)
    focus, today, request = report.focus, report.today, report.request
    traits = [
        [
            each.column,
            each.measure,
            *map(words.amount if each.measure == "mean" else words.percent, (each.swap_ins, each.kept)),
        ]
        for each in report.traits
    ]
    segments = [[name, *_row(each)] for name, each in report.segments.items()]
    return Page(
        title="Forecast",
        subject=report.challenger,
        verdict=headline(report),
        tone="plain",
        boundary=words.sentences(_swap_ins(focus), _best(report)),
        standing="A forecast never counts at the gate. Test lending replaces its assumptions with outcomes.",
        figures=figures(report),
        sections=[
            Section(
                "The strategy curve",
                f"Up to {words.percent(report.evidence_ends_at, 0)}, "
                f"nearly everyone whom the challenger approves had a "
                "loan, so outcomes are real. Beyond it they are more and more extrapolated.",
                [
                    strategy_curve(report),
                    TableBlock("", "", COLUMNS, [_row(each) for each in report.rates], labels=0),
                ],
            ),
            Section(
                f"Who changes hands at {words.percent(focus.approval_rate, 0)}",
                "Swap-ins are declined today and approved by the challenger. Swap-outs are the reverse.",
                [
                    _swaps(focus),
                    *(
                        [
                            TableBlock(
                                "Who the swap-ins are",
                                "",
                                ["Column", "", "Swap-ins", "Kept loans"],
                                traits,
                                2,
                            )
                        ]
                        if traits
                        else []
                    ),
                    *(
                        [TableBlock(f"By {request.segment}", "", ["", *COLUMNS], segments)]
                        if segments
                        else []
                    ),
                ],
            ),
            *fairness_sections(report.fairness),
        ],
        assumptions=[
            (
                "Book",
                f"{request.book_id}: {report.applicants:,} applicants, "
                f"{words.percent(today.approval_rate)} approved",
            ),
            ("A good loan earns", f"{words.limit(request.economics.margin)} of its amount"),
            ("A bad loan loses", words.limit(request.economics.loss_given_default)),
            ("Test loans with outcomes", words.count(report.test_loans)),
        ],
        not_claimed=report.notes,
    )


def headline(report: ForecastReport) -> str:
    focus, today = report.focus, report.today
    return (
        f"Approve {words.percent(focus.approval_rate, 0)} instead of "
        f"{words.percent(today.approval_rate, 0)}, and expect "
        f"a bad rate of {words.percent(focus.bad_rate)} ({_span(focus.bad_rate_low, focus.bad_rate_high)}), "
        f"against {words.percent(today.bad_rate)} today"
    )


def figures(report: ForecastReport) -> list[Figure]:
    focus = report.focus
    profit, loss = (
        words.interval(*ends, words.amount)
        for ends in ((focus.profit_low, focus.profit_high), (focus.loss_low, focus.loss_high))
    )
    return [
        Figure(
            "Swap-ins' bad rate",
            words.percent(focus.swap_in_rate),
            _span(focus.swap_in_low, focus.swap_in_high),
        ),
        Figure("Profit", words.amount(focus.profit), f"{profit}; today {words.amount(report.today.profit)}"),
        Figure("Loss", words.amount(focus.loss), loss),
        Figure("Cutoff", f"{focus.cutoff:.4g}", "the highest PD approved"),
    ]


def strategy_curve(report: ForecastReport) -> Chart:
    def series(label: str, curve: list[CurvePoint]) -> Series:
        return Series(label, [Point(p.approval_rate, p.bad_rate, p.low, p.high) for p in curve])

    lines = [series("challenger", report.challenger_curve), series("champion", report.champion_curve)]
    return Chart(
        "Bad rate against approval rate",
        "The band is the forecast's range.",
        "Approval rate",
        "Bad rate",
        [Panel("", lines, ceiling=report.request.max_risk)],
        percent=True,
        ticks=[(step / 5, f"{20 * step}%") for step in range(6)],
        mark=(report.evidence_ends_at, "evidence ends"),
    )


def _span(low: float | None, high: float | None) -> str:
    return words.interval(low, high, words.percent)


def _swap_ins(focus: AtRate) -> str:
    if not focus.swap_in_n:
        return "It approves nobody whom you declined."
    limit = focus.limit_multiple
    return words.sentences(
        f"The {focus.swap_in_n:,} applicants you would newly approve are priced at "
        f"{words.percent(focus.swap_in_mean_pd)}.",
        f"Expect about {words.percent(focus.swap_in_rate)} ({_span(focus.swap_in_low, focus.swap_in_high)}).",
        f"They break even at {words.number(focus.break_even_multiple, 2)} times that rate"
        + ("." if limit is None else f", and break the risk limit at {limit:.2f} times."),
    )


def _best(report: ForecastReport) -> str:
    best, limit = report.best, report.request.max_risk
    within = f" that stays within {words.limit(limit)} at the top of its range" if limit else ""
    if not best:
        return f"There is no cutoff{within}."
    return (
        f"The most profitable cutoff{within} is a PD of {best.cutoff:.4g}: it approves "
        f"{words.percent(best.approval_rate, 0)}, for a profit of {words.amount(best.profit)}."
    )


def _row(each: AtRate) -> Row:
    return [
        words.percent(each.approval_rate, 0),
        f"{each.cutoff:.4g}",
        words.count(each.swap_in_n),
        words.percent(each.swap_in_mean_pd),
        Cell(words.percent(each.swap_in_rate), note=_span(each.swap_in_low, each.swap_in_high)),
        Cell(words.percent(each.bad_rate), note=_span(each.bad_rate_low, each.bad_rate_high)),
        Cell(words.amount(each.profit), note=words.interval(each.profit_low, each.profit_high, words.amount)),
    ]


def _swaps(focus: AtRate) -> Swaps:
    def figure(label: str, cell: SwapCell, known: str) -> Figure:
        note = f"priced at {words.percent(cell.mean_pd)}\n{known} {words.percent(cell.bad_rate)}"
        return Figure(label, words.count(cell.n), note if cell.n else "nobody")

    moved = SwapCell(n=focus.swap_in_n, mean_pd=focus.swap_in_mean_pd, bad_rate=focus.swap_in_rate)
    return Swaps(
        "The swap set",
        figure("Both approve", focus.both_approve, "bad rate"),
        figure("Swap-ins", moved, "forecast"),
        figure("Swap-outs", focus.swap_out, "bad rate"),
        figure("Both decline", focus.both_decline, "modelled at"),
    )
