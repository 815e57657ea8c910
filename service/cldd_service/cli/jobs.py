"""Commands that start a job, wait for it, or stop it."""

from functools import partial
from typing import Annotated

import typer

from cldd_core.kinds import REQUESTS, Request
from cldd_service.cli.results import CsvFile, HtmlFile, ReportId, deliver
from cldd_service.cli.session import HELD, AsJson, answer, connect, say
from cldd_service.cli.spec_files import SpecFile, read_spec
from cldd_service.cli.tables import listing

commands = typer.Typer()


def _add_command(request: Request) -> None:
    @commands.command(request.name, help=request.summary)
    def start(spec: SpecFile, csv: CsvFile = None, html: HtmlFile = None, as_json: AsJson = False) -> None:
        content = read_spec(spec)
        if (
            deliver(connect(runs_job=True).start(request.name, content), as_json, csv, html).get("passed")
            is False
        ):
            raise typer.Exit(HELD)


for each in REQUESTS.values():
    if not each.use_case:
        _add_command(each)


@commands.command()
def report(
    report_id: ReportId,
    csv: CsvFile = None,
    html: HtmlFile = None,
    shareable: Annotated[
        bool, typer.Option("--shareable", help="Leave the validators' detail out of the page.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Show a report, waiting for it if need be."""
    deliver(connect().report(report_id), as_json, csv, html, shareable)


@commands.command("jobs")
def list_jobs(as_json: AsJson = False) -> None:
    """List the newest jobs and their report IDs."""
    columns = ["report_id", "kind", "state", "submitted_at"]
    answer(connect().jobs(), as_json, partial(listing, columns))


@commands.command()
def cancel(report_id: ReportId, as_json: AsJson = False) -> None:
    """Stop a job. Nothing is refunded."""
    answer(
        connect().report(report_id).cancel().model_dump(mode="json"), as_json, lambda job: say(job["cause"])
    )


@commands.command()
def retry(report_id: ReportId, as_json: AsJson = False) -> None:
    """Carry on with a failed or cancelled job, at no new charge."""
    deliver(connect(runs_job=True).report(report_id).retry(), as_json)
