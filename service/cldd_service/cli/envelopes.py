"""Checking real decisions against a report's envelope."""

from typing import Annotated

import typer

from cldd_core.specs.dials import BOUNDED
from cldd_service.cli.results import CsvFile, HtmlFile, deliver, submit
from cldd_service.cli.session import HELD, AsJson, Document, connect, say
from cldd_service.cli.tables import table

commands = typer.Typer()
envelope = typer.Typer(
    help="Check real decisions against the range where a recipe held.", no_args_is_help=True
)
commands.add_typer(envelope, name="envelope")


@envelope.command()
def check(
    report_id: Annotated[str, typer.Argument(metavar="REPORT", help="A sweep's or qualification's ID.")],
    book_id: Annotated[str, typer.Argument(metavar="BOOK_ID", help="A book of applicants and decisions.")],
    csv: CsvFile = None,
    html: HtmlFile = None,
    as_json: AsJson = False,
) -> None:
    """Check a book against a report's envelope. Exit status 1 means outside."""
    with connect(runs_job=True) as service:
        request = {"report_id": report_id, "book_id": book_id}
        report = deliver(service, submit(service, "/v1/envelope-checks", request), as_json, csv, html)
    if not report["inside"]:
        raise typer.Exit(HELD)


def show_check(report: Document) -> None:
    show_batch(report, report["envelope"])
    show_envelope(report["envelope"])


def show_batch(batch: Document, envelope: Document) -> None:
    like, limits = batch["resembles"], envelope["limits"] or {}
    say(
        f"{'INSIDE' if batch['inside'] else 'OUTSIDE'} the envelope: book {batch['book_id']}, "
        f"{batch['rows']:,} applicants, {batch['approval_rate']:.0%} funded.",
        *batch["reasons"],
        "Its decisions are more predictable than those at severity 1."
        if like["beyond_scale"]
        else f"It resembles severity {like['severity']:g} (from {like['low']:g} to {like['high']:g}).",
    )
    table(
        ["dial", "batch", "", "envelope"],
        ([dial, batch["dials"][dial], side, limits.get(key)] for dial, (side, key) in BOUNDED.items()),
    )


def show_envelope(envelope: Document) -> None:
    if not envelope["limits"]:
        say(f"No envelope. {envelope['undefined']}")
        return
    limits = ", ".join(
        f"{dial} {side} {envelope['limits'][key]:.3f}" for dial, (side, key) in BOUNDED.items()
    )
    hits, false_alarms = (
        f"{rate['fired']} of {rate['rounds']}" for rate in (envelope["hits"], envelope["false_alarms"])
    )
    say(
        f"Envelope, to severity {envelope['severity']:g}: {limits}.",
        f"On other replicates its alarm fired in {hits} failing rounds and {false_alarms} that held.",
    )
