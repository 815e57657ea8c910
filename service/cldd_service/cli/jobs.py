"""Commands that start a job, wait for it, or stop it."""

from functools import partial
from typing import Annotated

import typer

from cldd_service.cli.policy_files import PolicyRef, stored_policy
from cldd_service.cli.results import CsvFile, HtmlFile, deliver, submit
from cldd_service.cli.session import AsJson, Standard, answer, connect, say
from cldd_service.cli.spec_files import SpecFile, read_spec
from cldd_service.cli.tables import listing

commands = typer.Typer()

ReportId = Annotated[str, typer.Argument(metavar="ID", help="The report's ID.")]


@commands.command()
def sweep(spec: SpecFile, csv: CsvFile = None, html: HtmlFile = None, as_json: AsJson = False) -> None:
    """Explore a recipe's frontier on your own seed."""
    request = read_spec(spec)
    with connect(runs_job=True) as service:
        deliver(service, submit(service, "/v1/sweeps", request), as_json, csv, html)


@commands.command()
def qualify(
    policy: PolicyRef, standard: Standard, csv: CsvFile = None, html: HtmlFile = None, as_json: AsJson = False
) -> None:
    """Test a policy's recipe under a standard, on draws that the service picks."""
    with connect(runs_job=True) as service:
        request = {"policy_id": stored_policy(service, policy)["id"], "standard": standard}
        deliver(service, submit(service, "/v1/qualifications", request), as_json, csv, html)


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
    with connect() as service:
        deliver(service, report_id, as_json, csv, html, shareable)


@commands.command("jobs")
def list_jobs(as_json: AsJson = False) -> None:
    """List the newest jobs and their report IDs."""
    columns = ["report_id", "kind", "state", "submitted_at"]
    with connect() as service:
        response = service.get("/v1/jobs")
    answer(response, as_json, partial(listing, columns))


@commands.command()
def cancel(report_id: ReportId, as_json: AsJson = False) -> None:
    """Stop a job. Nothing is refunded."""
    with connect() as service:
        answer(service.post(f"/v1/reports/{report_id}/cancel"), as_json, lambda job: say(job["cause"]))


@commands.command()
def retry(report_id: ReportId, as_json: AsJson = False) -> None:
    """Carry on with a failed or cancelled job, at no new charge."""
    with connect(runs_job=True) as service:
        service.post(f"/v1/reports/{report_id}/retry")
        deliver(service, report_id, as_json)
