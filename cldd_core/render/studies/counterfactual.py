"""The page of a counterfactual study."""

from cldd_core.frontier.report import Band
from cldd_core.render import words
from cldd_core.render.bands import against_zero, band_cell, banded, panels_of, ticks_at
from cldd_core.render.blocks import Cell, Chart, Figure, Page, Point, Row, Section, TableBlock
from cldd_core.render.studies.study import study_page
from cldd_core.studies.report import CounterfactualReport

SLICES = {"all": "all queries", "strong-propagation": "queries that propagate strongly"}


def counterfactual(document: object) -> Page:
    report = CounterfactualReport.model_validate(document)
    request = report.request
    first = next(row for row in report.errors if row.slice == "strong-propagation")
    errors = {"g-computation": first.g_computation, "Naive": first.naive, "“No change”": first.no_effect}
    return study_page(
        "Counterfactual study",
        f"{_finding(first.gap.band)} at severity {first.severity:g}",
        report,
        request,
        [Figure(name, band_cell(band).text, "mean absolute error") for name, band in errors.items()],
        [_errors(report), _doses(report)],
        [("Queries", f"{request.query_count:,} in each draw, by the {request.queries} design")],
    )


def _finding(gap: Band | None) -> str:
    if gap and gap.low is not None and gap.low > 0:
        return "Following the causal graph answers “what if” better"
    if gap and gap.high is not None and gap.high < 0:
        return "Naive conditioning answers “what if” better"
    return "Neither estimator is shown to be better"


def _errors(report: CounterfactualReport) -> Section:
    points = (
        (SLICES[row.slice], name, banded(row.severity, band))
        for row in report.errors
        for name, band in (
            ("g-computation", row.g_computation),
            ("naive", row.naive),
            ("always “no change”", row.no_effect),
        )
    )
    chart = Chart(
        "Error in the estimated change in PD",
        "Mean over draws with its 95% interval. Lower is better.",
        "Severity",
        "Mean absolute error",
        panels_of(points),
        ticks=ticks_at(report.request.severities),
        tabulate=True,
    )
    table = TableBlock(
        "Naive minus g-computation, on the same draws",
        "Right of the upright mark, g-computation is better.",
        ["Severity", "Queries", "Draws won", "Gap", ""],
        [
            [
                words.severity(row.severity),
                SLICES[row.slice],
                f"{row.gap.positive} of {report.request.replicates}",
                band_cell(row.gap.band, lambda gap: words.number(gap, 4)),
                against_zero(row.gap.band),
            ]
            for row in report.errors
        ],
        labels=2,
    )
    lead = "Naive conditioning changes one column. g-computation also changes what that column causes."
    return Section("How far each estimator misses", lead, [chart, table])


def _doses(report: CounterfactualReport) -> Section:
    severities = report.request.severities
    charts = [
        Chart(
            f"Dose and response at severity {severity:g}",
            "The mean change in PD when one column is set to one of its percentiles for everyone.",
            "Percentile",
            "Change in PD",
            panels_of(
                (dose.column, name, Point(dose.percentile, change))
                for dose in report.dose_response
                if dose.severity == severity
                for name, change in (
                    ("g-computation", dose.g_computation),
                    ("naive", dose.naive),
                    ("truth", dose.truth),
                )
            ),
            percent=True,
        )
        for severity in dict.fromkeys((severities[0], severities[-1]))
    ]
    found = {(check.check, check.severity, check.estimator): check for check in report.checks}
    estimators = list(dict.fromkeys(check.estimator for check in report.checks))
    rows: list[Row] = [
        [
            name,
            words.severity(severity),
            *(
                Cell(f"{c.passed} of {c.replicates}", "plain" if c.passed == c.replicates else "caution")
                for c in (found[name, severity, estimator] for estimator in estimators)
            ),
        ]
        for name, severity in dict.fromkeys(key[:2] for key in found)
    ]
    caption = (
        "Draws in which a change of nothing had no effect, and in which every curve moved the right way."
    )
    checks = TableBlock("Sanity checks", caption, ["Check", "Severity", *estimators], rows, labels=2)
    return Section("Against the true effect", "", [*charts, checks])
