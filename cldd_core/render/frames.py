"""A frame's size, and how its loans count and mature."""

from cldd_core.evaluations.spec import Sizing
from cldd_core.frames.spec import FrameMaturity, LabelCounts, Outcomes
from cldd_core.render import words
from cldd_core.render.bands import panels_of
from cldd_core.render.blocks import (
    Block,
    Bullets,
    Cell,
    Chart,
    Figure,
    Figures,
    Point,
    Row,
    Section,
    Span,
    TableBlock,
)


def sizing_section(sizing: Sizing) -> Section:
    expected = f"at a bad rate of {words.percent(sizing.overall_rate)}"
    figures = [
        Figure("Accepted loans needed", words.count(sizing.loans_needed), expected),
        Figure("If none default", words.count(sizing.loans_if_none_default), "the fewest that could pass"),
    ]
    if sizing.request.loans:
        figures.append(
            Figure("Chance of passing", words.percent(sizing.chance_of_passing, 0), "with your loans")
        )
    if sizing.request.swap_in_share:
        cost = f"net cost {words.amount(sizing.net_cost)}"
        figures.append(Figure("Declines to fund", words.count(sizing.declines_to_fund), cost))
    why = [sizing.undefined["loans_needed"]] if "loans_needed" in sizing.undefined else []
    return Section("What it takes", "", [Figures(figures), Bullets("", why)])


def counting_section(counts: LabelCounts, notes: list[str]) -> Section:
    """For validators only."""
    named = {
        "Bad": counts.bad,
        "Good": counts.good,
        "Still open": counts.open,
        "No outcome": counts.unresolved,
    }
    why = [f"{each.rows:,} count as {each.counts_as}: they {each.why}." for each in counts.reasons]
    figures = Figures([Figure(name, words.count(rows)) for name, rows in named.items()])
    return Section("How its loans count", "", [figures, Bullets("", [*why, *notes])])


def maturity_section(report: FrameMaturity) -> Section:
    """For validators only."""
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
