"""The page of a threshold chosen on a book."""

from cldd_core.render import words
from cldd_core.render.bands import panels_of
from cldd_core.render.blocks import Cell, Chart, Figure, Page, Point, Section, TableBlock
from cldd_core.thresholds.spec import ThresholdReport, ThresholdStep

LAST_STEPS = 10


def threshold(document: object) -> Page:
    report = ThresholdReport.model_validate(document)
    request = report.request
    chosen = next((step for step in report.steps if step.threshold == report.threshold), None)
    limit = words.limit(request.max_risk)
    return Page(
        title="Threshold",
        subject=request.book_id,
        model=request.policy_id,
        verdict=f"Accept at a PD of about {100 * chosen.threshold:.3g}% or below"
        if chosen
        else f"No threshold is shown to keep defaults within {limit}",
        tone="plain" if chosen else "fail",
        stamp=f"accept_at_or_below: {chosen.threshold!r}" if chosen else "",
        boundary=_statement(chosen, report) if chosen else report.undefined or "",
        standing="This is a proposal. Only an evaluation on a frame counts at the gate.",
        next_step="Freeze a policy with this cutoff, and test it on a holdout."
        if chosen
        else "Try a book with more loans, a higher limit or another model.",
        figures=[
            Figure("Thresholds tested", words.count(len(report.steps)), "on the calibrated PD"),
            Figure("Accepted", words.percent(chosen.coverage if chosen else None), "of the book"),
            Figure(
                "Defaults, at most",
                words.percent(chosen.bound.upper if chosen else None, 2),
                f"limit {limit}",
            ),
        ],
        sections=[
            Section(
                "The thresholds tested",
                "Testing runs from the strictest and stops at the first failure, so it needs no correction.",
                [*_charts(report), _steps(report)] if report.steps else [],
            )
        ],
        assumptions=[
            ("Policy", request.policy_id),
            ("Book", request.book_id),
            ("Alpha", f"{request.alpha:g}"),
        ],
        not_claimed=report.notes,
    )


def _statement(chosen: ThresholdStep, report: ThresholdReport) -> str:
    bound, swap_ins = chosen.bound, chosen.unlabelled_swap_ins
    stop = "The labels end there." if report.steps[-1].past_labels else "The next threshold failed."
    return words.sentences(
        # Not rounded: a lower value would reject everyone whose PD is exactly the cutoff.
        f"The exact cutoff is {chosen.threshold}.",
        f"Of the {words.plural(bound.loans, 'row')} that it accepts, "
        f"{words.counted_bad(bound.bad, bound.unresolved)}. "
        f"The rate is at most {words.percent(bound.upper, 2)} with "
        f"{words.limit(1 - report.request.alpha)} confidence.",
        f"It accepts {words.plural(swap_ins, 'decline')} with no label." if swap_ins else None,
        stop if chosen != report.steps[-1] else "Nothing looser was tested.",
    )


def _charts(report: ThresholdReport) -> list[Chart]:
    mark = None if report.threshold is None else (report.threshold, "chosen")
    risk = panels_of(
        (
            ("", name, Point(step.threshold, value))
            for step in report.steps
            for name, value in (("upper bound", step.bound.upper), ("observed", step.bound.rate))
        ),
        ceiling=report.request.max_risk,
    )
    coverage = panels_of(("", "", Point(step.threshold, step.coverage)) for step in report.steps)
    return [
        Chart("Defaults among the accepted", "", "Threshold", "Default rate", risk, percent=True, mark=mark),
        Chart("Share accepted", "", "Threshold", "Accepted", coverage, percent=True, mark=mark),
    ]


def _steps(report: ThresholdReport) -> TableBlock:
    steps = report.steps[-LAST_STEPS:]
    return TableBlock(
        "Every test" if steps == report.steps else f"The last {len(steps)} tests",
        "",
        ["Threshold", "Result", "Accepted", "Loans", "Counted as bad", "Default rate", "Upper bound"],
        [
            [
                f"{step.threshold:.4g}",
                Cell("passed", "pass")
                if step.passed
                else Cell("past the labels" if step.past_labels else "failed", "fail"),
                words.percent(step.coverage),
                words.count(step.bound.loans),
                words.count(step.bound.bad + step.bound.unresolved),
                words.percent(step.bound.rate, 2),
                words.percent(step.bound.upper, 2),
            ]
            for step in steps
        ],
        labels=2,
    )
