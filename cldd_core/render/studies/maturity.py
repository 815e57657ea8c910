"""The page of a maturity study."""

from cldd_core.render import words
from cldd_core.render.bands import band_cell, banded, panels_of
from cldd_core.render.blocks import Chart, Figure, Page, Section, TableBlock
from cldd_core.render.studies.study import study_page
from cldd_core.studies.report import MaturityReport

VIEWS = {
    "mature": "once mature",
    "resolved-only": "resolved loans only",
    "unresolved-as-good": "unresolved counted as good",
}
RESOLUTION = {
    "resolved_share": "Loans resolved",
    "bad_resolved_share": "Bad resolved",
    "good_resolved_share": "Good resolved",
    "prevalence_at_least": "Default rate at least",
    "prevalence_at_most": "At most",
}


def maturity(document: object) -> Page:
    report = MaturityReport.model_validate(document)
    request, first = report.request, report.resolution[0]
    arrived = band_cell(first.bad_resolved_share, lambda share: words.percent(share, 0)).text
    delays = (("Bad labels", request.bad_delay), ("Good labels", request.good_delay))
    return study_page(
        "Maturity study",
        f"After {words.plural(first.lag, 'day')}, {arrived} of the defaults are known"
        if first.bad_resolved_share
        else "No funded loan defaulted",
        report,
        request,
        [
            Figure(VIEWS[p.view].capitalize(), band_cell(p.prevalence, words.percent).text, "default rate")
            for p in report.points
            if (p.severity, p.lag) == (first.severity, first.lag)
        ],
        [
            Section(
                "What a dashboard would show",
                "The same loans, read three ways while their labels arrive. Bands are 95% intervals.",
                [
                    _chart(report, "prevalence", "Default rate"),
                    _chart(report, "average_precision", "Average precision"),
                ],
            ),
            Section("What can be said for sure", "", [_resolution(report)]),
        ],
        [
            ("Decisions", f"spread evenly over {words.plural(request.decision_days, 'day')}"),
            *(
                (name, f"take {d.mean_days:g} days on average (gamma, shape {d.shape:g})")
                for name, d in delays
            ),
        ],
    )


def _chart(report: MaturityReport, figure: str, name: str) -> Chart:
    panels = panels_of(
        (f"severity {point.severity:g}", VIEWS[point.view], banded(point.lag, getattr(point, figure)))
        for point in report.points
    )
    return Chart(name, "", "Days after the last decision", name, panels, percent=True, tabulate=True)


def _resolution(report: MaturityReport) -> TableBlock:
    return TableBlock(
        "Labels that have arrived",
        "The bounds take every unresolved loan as good, and then as bad.",
        ["Severity", "Days", *RESOLUTION.values()],
        [
            [
                words.severity(row.severity),
                str(row.lag),
                *(band_cell(getattr(row, name), words.percent) for name in RESOLUTION),
            ]
            for row in report.resolution
        ],
        labels=2,
    )
