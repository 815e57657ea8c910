"""How mature a frame's labels are. For validators only."""

from cldd_core.frames.spec import FrameMaturity, Outcomes
from cldd_core.render import words
from cldd_core.render.bands import panels_of
from cldd_core.render.blocks import Block, Cell, Chart, Point, Row, Section, Span, TableBlock


def maturity_section(report: FrameMaturity) -> Section:
    groups = [("", report.overall), *((by, group) for by, groups in report.by.items() for group in groups)]
    table = TableBlock(
        "Outcomes as known" + (f" on {report.as_of}" if report.as_of else ""),
        "The bar runs from the best case to the worst, in which every open or unresolved loan is bad.",
        ["Group", "Decided", "Mature", "Bad", "Unresolved", "Open", "Default rate", ""],
        [_row(by, group) for by, group in groups],
    )
    blocks: list[Block] = [table]
    for figure, name in (("prevalence", "Default rate"), ("average_precision", "Average precision")):
        points = [Point(lag.days, getattr(lag, figure)) for lag in report.lags]
        if any(point.y is not None for point in points):
            caption = "Had every outcome not yet known been called good."
            panels = panels_of(("", "", point) for point in points)
            blocks.append(
                Chart(
                    f"{name} by lag",
                    caption,
                    "Days after the decision",
                    name,
                    panels,
                    percent=True,
                    tabulate=True,
                )
            )
    lead = "PROVISIONAL: on that day, some outcome windows were still open." if report.provisional else ""
    return Section("Maturity", lead, blocks)


def _row(by: str, group: Outcomes) -> Row:
    cases = words.interval(group.best_case, group.worst_case, words.percent)
    return [
        Cell(f"{by}: {group.group}" if by else "All"),
        *map(words.count, (group.decided, group.mature, group.bad, group.unresolved)),
        Cell(
            words.count(group.open),
            note=f"{group.early_defaults:,} defaulted" if group.early_defaults else "",
        ),
        Cell(words.percent(group.rate), note=cases if group.best_case != group.worst_case else ""),
        Span(group.rate, group.best_case, group.worst_case),
    ]
