"""The page of a feedback study."""

from functools import partial

from cldd_core.render import words
from cldd_core.render.bands import against_zero, band_cell, banded, panels_of
from cldd_core.render.blocks import Chart, Figure, Page, Section, TableBlock
from cldd_core.render.studies.study import study_page
from cldd_core.studies.report import AlarmCount, ArmResult, FeedbackReport

MOST_PANELS = 12

_profit = partial(words.percent, places=2)


def feedback(document: object) -> Page:
    report = FeedbackReport.model_validate(document)
    request = report.request
    base = (request.severities[0], request.exploration_rates[0])
    arms = [arm for arm in report.arms if (arm.severity, arm.exploration_rate) == base]
    alarmed = sum(count.replicates for count in arms[0].first_alarm if count.generation is not None)
    return study_page(
        "Feedback study",
        f"The {arms[0].arm} arm loses calibration on {alarmed or 'none'} of "
        f"{words.plural(request.replicates, 'draw')}",
        report,
        request,
        [
            Figure(a.arm.capitalize(), band_cell(a.book_profit, _profit).text, "mean book profit")
            for a in arms
        ],
        [
            Section(
                "Generation by generation",
                "The incumbent decides generation 0. After that, each arm's own approvals make its book.",
                _charts(report),
            ),
            Section("The arms compared", "", [_contrasts(report), _arms(report)]),
        ],
        [("Generations", str(request.generations)), ("Alarm", f"ECE on declines above {request.max_ece:g}")],
    )


def _setting(arm: ArmResult) -> str:
    return f"severity {arm.severity:g}, exploring {words.limit(arm.exploration_rate)}"


def _charts(report: FeedbackReport) -> list[Chart]:
    def chart(figure: str, title: str, unit: str, ceiling: float | None = None) -> Chart:
        points = (
            (_setting(arm), arm.arm, banded(point.generation, getattr(point, figure)))
            for arm in report.arms
            for point in arm.curve
        )
        panels = panels_of(points, ceiling)
        rest = f"The first {MOST_PANELS} settings are drawn; the tables have all." * (
            len(panels) > MOST_PANELS
        )
        caption = words.sentences("Mean over draws with its 95% interval.", rest)
        return Chart(title, caption, "Generation", unit, panels[:MOST_PANELS], percent=ceiling is None)

    return [
        chart("declined_ece", "Calibration error on declines", "ECE", report.request.max_ece),
        chart("book_profit", "Book profit, over the amount applied for", "Profit"),
        chart("funded_default_rate", "Defaults among the funded", "Default rate"),
    ]


def _contrasts(report: FeedbackReport) -> TableBlock:
    return TableBlock(
        "Differences in mean book profit",
        "On the same draws, with 95% intervals. The upright mark is no difference.",
        ["Severity", "Contrast", "Draws above / below 0", "Difference", ""],
        [
            [
                words.severity(contrast.severity),
                contrast.label,
                f"{contrast.difference.positive} / {contrast.difference.negative}",
                band_cell(contrast.difference.band, _profit),
                against_zero(contrast.difference.band),
            ]
            for contrast in report.contrasts
        ],
        labels=2,
    )


def _arms(report: FeedbackReport) -> TableBlock:
    def alarms(counts: list[AlarmCount] | None) -> str:
        if counts is None:
            return "no envelope given"
        return ", ".join(f"{count.generation or 'never'} ({count.replicates})" for count in counts)

    return TableBlock(
        "Each arm",
        "The generation in which each alarm first fired, with the number of draws in brackets.",
        ["Arm", "Setting", "Calibration alarm", "Dials' alarm", "Mean book profit"],
        [
            [
                arm.arm,
                _setting(arm),
                alarms(arm.first_alarm),
                alarms(arm.first_dial_alarm),
                band_cell(arm.book_profit, _profit),
            ]
            for arm in report.arms
        ],
        labels=4,
    )
