"""Waiting for a report of any kind, and handing it over."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cldd_service.cli.session import Document

if TYPE_CHECKING:
    from cldd_core.client import Report

ReportId = Annotated[str, typer.Argument(metavar="ID", help="The report's ID.")]
CsvFile = Annotated[Path | None, typer.Option("--csv", dir_okay=False, help="Also write the report's table.")]
HtmlFile = Annotated[Path | None, typer.Option("--html", dir_okay=False, help="Also write it as a page.")]


def deliver(
    report: Report[Any],
    as_json: bool,
    csv: Path | None = None,
    html: Path | None = None,
    shareable: bool = False,
) -> Document:
    """Wait for a report, showing progress on stderr, then print it and write the files asked for."""
    if csv:
        report.save_csv(csv)
    if html:
        report.save_html(html, shareable)
    if as_json:
        typer.echo(report.sealed())
    else:
        from cldd_service.cli.pages import draw_report

        draw_report(report.sealed())
    return report.json()
