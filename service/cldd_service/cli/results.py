"""Waiting for a report of any kind, and handing it over."""

from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Annotated

import typer

from cldd_service.cli.session import Document, answer, say

if TYPE_CHECKING:
    from cldd_core.connection import Connection

CsvFile = Annotated[Path | None, typer.Option("--csv", dir_okay=False, help="Also write the report's table.")]
HtmlFile = Annotated[Path | None, typer.Option("--html", dir_okay=False, help="Also write it as a page.")]

# Named rather than imported, since the modules that show a kind also start its jobs.
_SHOWN_BY = {
    "sweep": "frontiers:show_frontiers",
    "qualification": "frontiers:show_qualification",
    "envelope-check": "envelopes:show_check",
    "evaluation": "evaluations:show_evaluation",
    "threshold": "evaluations:show_threshold",
}
_ANY_STUDY = "studies:show_study"


def submit(service: "Connection", path: str, request: object) -> str:
    """Start a job, and return its report's ID."""
    return str(service.post(path, json=request).json()["report_id"])


def deliver(
    service: "Connection",
    report_id: str,
    as_json: bool,
    csv: Path | None = None,
    html: Path | None = None,
    shareable: bool = False,
) -> Document:
    """Wait for a report, showing progress on stderr, then print it and write the files asked for."""
    from cldd_core.progress import progress_bar

    with progress_bar(report_id) as show_progress:
        sealed = service.wait(report_id, show_progress)
    if csv:
        csv.write_bytes(service.get(f"/v1/reports/{report_id}/rows.csv").content)
    if html:
        detail = False if shareable else None
        html.write_bytes(service.get(f"/v1/reports/{report_id}/report.html", detail=detail).content)
    report: Document = answer(sealed, as_json, _show_report)
    return report


def _show_report(report: Document) -> None:
    say(f"{report['kind'].capitalize()} {report['id']}")
    resolve_name(f"cldd_service.cli.{_SHOWN_BY.get(report['kind'], _ANY_STUDY)}")(report)
    say(*(f"Note: {note}" for note in report.get("notes", [])))
