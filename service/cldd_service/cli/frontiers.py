"""Sweeps and qualifications as a terminal shows them."""

from cldd_service.cli.session import Document, say
from cldd_service.cli.tables import table


def show_qualification(report: Document) -> None:
    verdict = "PASSED" if report["passed"] else "NOT PASSED"
    needed = f"a certified decision frontier of {report['required_severity']:g} in every world"
    say(f"{verdict}: the standard {report['request']['standard']} needs {needed}.", *report["shortfalls"])
    show_frontiers(report)


def show_frontiers(report: Document) -> None:
    table(
        ["world", "lever", "rule", "certified", "median", "draws that held, by severity"],
        (
            [world["label"], lever["label"], rule, *_frontier_cells(lever[rule])]
            for world in report["worlds"]
            for lever in world["levers"]
            for rule in ("calibration", "decision")
        ),
    )


def _frontier_cells(frontier: Document) -> list[object]:
    held = "  ".join(
        f"{rate['severity']:g}: {rate['held']}/{rate['replicates']}"
        for position, rate in enumerate(frontier["hold_rates"])
        if position == 0 or frontier["hold_rates"][position - 1]["held"]
    )
    return [*("none" if frontier[key] is None else frontier[key] for key in ("certified", "median")), held]
