"""Commands that qualify a recipe, and check real decisions against its envelope."""

from typing import Annotated

import typer

from cldd_service.cli.policy_files import PolicyRef, stored_policy
from cldd_service.cli.results import CsvFile, HtmlFile, deliver
from cldd_service.cli.session import HELD, AsJson, Standard, connect

commands = typer.Typer()
envelope = typer.Typer(
    help="Check real decisions against the range where a recipe held.", no_args_is_help=True
)
commands.add_typer(envelope, name="envelope")


@commands.command()
def qualify(
    policy: PolicyRef, standard: Standard, csv: CsvFile = None, html: HtmlFile = None, as_json: AsJson = False
) -> None:
    """Test a policy's recipe under a standard, on draws that the service picks."""
    client = connect(runs_job=True)
    deliver(client.qualify(stored_policy(client, policy)["id"], standard), as_json, csv, html)


@envelope.command()
def check(
    report_id: Annotated[str, typer.Argument(metavar="REPORT", help="A sweep's or qualification's ID.")],
    book_id: Annotated[str, typer.Argument(metavar="BOOK_ID", help="A book of applicants and decisions.")],
    csv: CsvFile = None,
    html: HtmlFile = None,
    as_json: AsJson = False,
) -> None:
    """Check a book against a report's envelope. Exit status 1 means outside."""
    if not deliver(connect(runs_job=True).check_envelope(report_id, book_id), as_json, csv, html)["inside"]:
        raise typer.Exit(HELD)
