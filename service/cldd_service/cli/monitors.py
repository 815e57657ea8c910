"""`cldd monitor`."""

from functools import partial
from typing import Annotated

import typer

from cldd_service.cli.books import TableFile
from cldd_service.cli.results import CsvFile, HtmlFile, deliver
from cldd_service.cli.session import HELD, AsJson, Document, answer, connect, say
from cldd_service.cli.spec_files import SpecFile, keywords, read_spec
from cldd_service.cli.tables import listing

commands = typer.Typer()
monitor = typer.Typer(help="Watch a live model as its outcomes arrive.", no_args_is_help=True)
commands.add_typer(monitor, name="monitor")

READING = ("date_order", "date_origin", "decimal", "sheet", "encoding")

MonitorId = Annotated[str, typer.Argument(metavar="ID", help="The monitor's ID.")]
Reason = Annotated[str, typer.Option(metavar="TEXT", help="For the ledger.")]


@monitor.command("add")
def add_monitor(spec: SpecFile, as_json: AsJson = False) -> None:
    """Start watching a live model."""
    answer(connect().add_monitor(**keywords(read_spec(spec))), as_json, _show_monitor)


@monitor.command()
def update(
    context: typer.Context,
    monitor_id: MonitorId,
    file: TableFile,
    as_of: Annotated[str, typer.Option(metavar="DATE", help="The day of the extract.")],
    date_order: Annotated[str | None, typer.Option(metavar="day-first|month-first")] = None,
    date_origin: Annotated[str | None, typer.Option(metavar="spreadsheet|sas|unix")] = None,
    decimal: Annotated[str | None, typer.Option(metavar="point|comma")] = None,
    sheet: Annotated[str | None, typer.Option(metavar="NAME")] = None,
    encoding: Annotated[str | None, typer.Option(metavar="NAME")] = None,
    csv: CsvFile = None,
    html: HtmlFile = None,
    as_json: AsJson = False,
) -> None:
    """Send new rows, changed rows or the whole book, and seal a report. Exits 1 if it is red."""
    given = {name: context.params[name] for name in READING if context.params[name]}
    report = connect(runs_job=True).update_monitor(monitor_id, file, as_of, **given)
    if deliver(report, as_json, csv, html)["status"] == "red":
        raise typer.Exit(HELD)


@monitor.command()
def show(
    monitor_id: MonitorId,
    as_of: Annotated[str | None, typer.Option(metavar="DATE", help="An earlier day to see it on.")] = None,
    csv: CsvFile = None,
    html: HtmlFile = None,
    as_json: AsJson = False,
) -> None:
    """Show a monitor's status and its latest report."""
    client = connect()
    if report_id := answer(client.monitor(monitor_id, as_of), as_json, _show_monitor)["report_id"]:
        report = client.report(report_id)
        if not as_json:
            say("")
            deliver(report, as_json)
        if csv:
            report.save_csv(csv)
        if html:
            report.save_html(html)


@monitor.command("list")
def list_monitors(as_json: AsJson = False) -> None:
    """List the newest monitors."""
    answer(
        connect().monitors(),
        as_json,
        partial(listing, ["id", "name", "status", "as_of", "holding", "retired"]),
    )


@monitor.command()
def clear(
    monitor_id: MonitorId,
    reason: Reason,
    until: Annotated[
        str | None, typer.Option(metavar="DATE", help="Red updates up to this day do not hold it again.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Record a reason to lift `hold:monitoring`. For validators."""
    answer(connect().clear_monitor(monitor_id, reason, until), as_json, _show_monitor)


@monitor.command()
def retire(monitor_id: MonitorId, reason: Reason, as_json: AsJson = False) -> None:
    """Stop watching for good. Any hold stays until it is cleared. For validators."""
    answer(connect().retire_monitor(monitor_id, reason), as_json, _show_monitor)


def _show_monitor(stored: Document) -> None:
    say(f"Monitor {stored['id']}")
    if stored["status"]:
        say(f"{stored['name']} is {stored['status']} as of {stored['as_of']}.")
    elif not stored["withheld"]:
        say(f"{stored['name']} has no update yet. Send one with `cldd monitor update`.")
    if stored["holding"]:
        say(f"It holds {stored['watch']['spec']['policy_id']} at the gate, until a validator clears it.")
    if cleared := stored["cleared"]:
        until = f", until {cleared['until']}" if cleared["until"] else ""
        say(f"Last cleared by {cleared['actor']} on {cleared['at'][:10]}{until}: {cleared['reason']}")
    say(*filter(None, [stored["withheld"], stored["retired"] and "It is retired."]))
    if earlier := stored["updates"][1:7]:
        say("Before that: " + ", ".join(f"{each['as_of']} {each['status']}" for each in earlier) + ".")
