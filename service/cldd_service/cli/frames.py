"""`cldd frame`."""

import json
from collections import Counter
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from cldd_service.cli.books import TableFile
from cldd_service.cli.session import AsJson, Document, answer, connect, say
from cldd_service.cli.spec_files import SpecFile, read_spec
from cldd_service.cli.tables import listing, table

commands = typer.Typer()
frame = typer.Typer(help="Freeze, label, audit and retire blind holdouts.", no_args_is_help=True)
commands.add_typer(frame, name="frame")

FrameId = Annotated[str, typer.Argument(metavar="ID", help="The frame's ID.")]
AsOf = Annotated[str | None, typer.Option(metavar="DATE", help="The day up to which outcomes are known.")]


@frame.command("add")
def add_frame(
    file: TableFile,
    manifest: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A YAML or JSON file.")],
    as_json: AsJson = False,
) -> None:
    """Freeze a frame as the newest of its series."""
    form = {"manifest": json.dumps(read_spec(manifest))}
    with connect() as service, file.open("rb") as content:
        answer(service.post("/v1/frames", data=form, files={"file": content}), as_json, show_frame)


@frame.command("list")
def list_frames(as_json: AsJson = False) -> None:
    """List the newest frames."""
    columns = ["id", "series", "status", "newest", "mature", "rows", "looks_left"]
    with connect() as service:
        answer(service.get("/v1/frames"), as_json, partial(listing, columns))


@frame.command()
def show(frame_id: FrameId, as_json: AsJson = False) -> None:
    """Show a frame's status, maturity and looks."""
    with connect() as service:
        answer(service.get(f"/v1/frames/{frame_id}"), as_json, show_frame)


@frame.command()
def features(
    frame_id: FrameId, file: Annotated[Path, typer.Argument(dir_okay=False, help="The CSV to write.")]
) -> None:
    """Download the IDs and features, to score them. The ledger records it."""
    with connect() as service:
        file.write_bytes(service.get(f"/v1/frames/{frame_id}/features.csv").content)


@frame.command()
def labels(
    frame_id: FrameId,
    file: Annotated[
        Path | None, typer.Argument(exists=True, dir_okay=False, help="IDs and outcomes.")
    ] = None,
    as_of: AsOf = None,
    outcomes_final: Annotated[
        bool, typer.Option("--outcomes-final", help="Attest an undated frame.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Add late or corrected outcomes."""
    form = {name: value for name, value in (("as_of", as_of), ("outcomes_final", outcomes_final)) if value}
    with connect() as service, file.open("rb") if file else nullcontext() as content:
        files = {"file": content} if content else None
        answer(service.post(f"/v1/frames/{frame_id}/labels", data=form, files=files), as_json, show_frame)


@frame.command()
def maturity(frame_id: FrameId, as_of: AsOf = None, as_json: AsJson = False) -> None:
    """Show the outcomes as they were known on a day. For validators."""
    with connect() as service:
        answer(service.get(f"/v1/frames/{frame_id}/maturity", as_of=as_of), as_json, _show_maturity)


@frame.command()
def audit(
    frame_id: FrameId,
    after: Annotated[int, typer.Option(metavar="SEQ", help="Start after this entry.")] = 0,
    as_json: AsJson = False,
) -> None:
    """List who has seen how much of a frame."""
    with connect() as service:
        answer(service.get(f"/v1/frames/{frame_id}/ledger", after=after), as_json, _show_access)


@frame.command()
def expose(frame_id: FrameId, spec: SpecFile, as_json: AsJson = False) -> None:
    """Import disclosures that happened elsewhere. The frame is never blind again."""
    with connect() as service:
        answer(service.post(f"/v1/frames/{frame_id}/exposures", json=read_spec(spec)), as_json, show_frame)


@frame.command()
def retire(
    frame_id: FrameId, reason: Annotated[str, typer.Option(metavar="TEXT")], as_json: AsJson = False
) -> None:
    """Keep a frame for diagnosis only. It is never blind again."""
    with connect() as service:
        answer(service.post(f"/v1/frames/{frame_id}/retire", json={"reason": reason}), as_json, show_frame)


@frame.command()
def split(
    context: typer.Context,
    file: TableFile,
    out: Annotated[Path, typer.Option(metavar="FOLDER", file_okay=False, help="Where to write the parts.")],
    entity: Annotated[str | None, typer.Option(metavar="COL", help="Identifies the borrower.")] = None,
    decided_at: Annotated[str | None, typer.Option(metavar="COL", help="The decision dates.")] = None,
    selection_from: Annotated[str | None, typer.Option(metavar="DATE")] = None,
    frame_from: Annotated[str | None, typer.Option(metavar="DATE")] = None,
    selection_share: Annotated[float, typer.Option(help="Used where no date is given.")] = 0.2,
    frame_share: Annotated[float, typer.Option(help="Used where no date is given.")] = 0.3,
    seed: Annotated[int | None, typer.Option(help="Makes a random split repeatable.")] = None,
    date_order: Annotated[str | None, typer.Option(metavar="day-first|month-first")] = None,
    sheet: Annotated[str | None, typer.Option(metavar="NAME")] = None,
    encoding: Annotated[str | None, typer.Option(metavar="NAME")] = None,
    as_json: AsJson = False,
) -> None:
    """Cut a file by entity and time into training.csv, selection.csv and frame.csv. Nothing is uploaded."""
    from cldd_core.holdout.splitting import split_file
    from cldd_core.specs.split import SplitSpec

    spec = SplitSpec.parse(
        {name: value for name, value in context.params.items() if name in SplitSpec.model_fields}
    )
    done = split_file(file, spec, out)
    if as_json:
        typer.echo(json.dumps(vars(done)))
        return
    say(*(f"{path}: {rows:,} rows" for path, rows in done.rows.items()), *done.notes)
    if done.left_out:
        say(f"Left out the earlier rows of entities that reach a later part ({done.left_out:,}).")


def show_frame(stored: Document) -> None:
    counts = stored["maturity"]
    waits = (
        f"it matures on {counts['matures_on']}"
        if counts["matures_on"]
        else "its outcomes are not attested final"
    )
    say(
        f"Frame {stored['id']}",
        f"{stored['status'].capitalize()}, in the series {stored['series']}"
        f"{'' if stored['newest'] else ', which has a newer frame'}. {stored['status_reason'] or ''}".strip(),
        f"{stored['rows']:,} rows of {stored['entities']:,} entities: "
        + ("all mature." if stored["mature"] else f"{counts['mature']:,} mature; {waits}."),
        f"Looks left: {stored['looks_left']} of {stored['looks']}.",
        *stored["notes"],
    )


def _show_maturity(report: Document) -> None:
    say(
        ("PROVISIONAL" if report["provisional"] else "Mature")
        + (f", as of {report['as_of']}." if report["as_of"] else ".")
    )
    columns = list(report["overall"])
    groups = [("", report["overall"]), *((by, each) for by, found in report["by"].items() for each in found)]
    table(["by", *columns], ([by, *(each[column] for column in columns)] for by, each in groups))
    if report["lags"]:
        table(list(report["lags"][0]), (list(lag.values()) for lag in report["lags"]))


def _show_access(page: Document) -> None:
    entries = [{"who": entry["actor"], **entry, **entry["facts"]} for entry in page["entries"]]
    table(
        ["when", "who", "action", "scope", "policy", "metric revision"],
        (
            [
                e["at"][:19],
                e["who"],
                e["action"],
                e.get("scope"),
                " ".join(key[:19] for key in e.get("policy_digests", [])) or e.get("policy_digest"),
                e.get("metric_revision"),
            ]
            for e in entries
        ),
    )
    scopes = Counter(entry["scope"] for entry in entries if "scope" in entry)
    say(f"Reads by scope: {', '.join(f'{scope} {count}' for scope, count in scopes.items()) or 'none'}.")
    if page["next"]:
        say(f"There are more: add --after {page['next']}.")
