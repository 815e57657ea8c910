"""`cldd frame`."""

import json
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from cldd_service.cli.books import TableFile
from cldd_service.cli.session import BAD_INPUT, AsJson, Document, answer, connect, say
from cldd_service.cli.spec_files import SpecFile, keywords, read_setting, read_spec
from cldd_service.cli.tables import listing, table

commands = typer.Typer()
frame = typer.Typer(help="Freeze, label, audit and retire blind holdouts.", no_args_is_help=True)
commands.add_typer(frame, name="frame")

FrameId = Annotated[str, typer.Argument(metavar="ID", help="The frame's ID.")]
ManifestFile = Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A YAML or JSON file.")]
AsOf = Annotated[str | None, typer.Option(metavar="DATE", help="The day up to which outcomes are known.")]


@frame.command("add")
def add_frame(file: TableFile, manifest: ManifestFile, as_json: AsJson = False) -> None:
    """Freeze a frame as the newest of its series."""
    answer(connect().add_frame(file, **keywords(read_spec(manifest))), as_json, show_frame)


@frame.command()
def preview(file: TableFile, manifest: ManifestFile, as_json: AsJson = False) -> None:
    """Show how a file's loans would count and why, before freezing it. Nothing is stored."""
    found = connect().preview_frame(file, **keywords(read_spec(manifest)))
    if answer(found, as_json, _show_preview)["problems"]:
        raise typer.Exit(BAD_INPUT)


@frame.command()
def amend(
    frame_id: FrameId,
    changes: Annotated[
        Path | None,
        typer.Argument(exists=True, dir_okay=False, help="The manifest's keys to replace, or all of it."),
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="A key to replace. Repeat it for more."),
    ] = None,
    file: Annotated[
        Path | None,
        typer.Option(exists=True, dir_okay=False, help="Freeze this table in its place, under a new ID."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Correct a frame that nobody has looked at, or confirm something about any blind frame."""
    replaced = read_spec(changes) if changes else {}
    for setting in settings or []:
        replaced |= read_setting(setting)
    answer(connect().amend_frame(frame_id, file, **keywords(replaced)), as_json, show_frame)


@frame.command("list")
def list_frames(as_json: AsJson = False) -> None:
    """List the newest frames."""
    columns = ["id", "series", "status", "counts_at_gate", "mature", "rows", "looks_left"]
    answer(connect().frames(), as_json, partial(listing, columns))


@frame.command()
def show(frame_id: FrameId, as_json: AsJson = False) -> None:
    """Show a frame's status, maturity and looks."""
    answer(connect().frame(frame_id), as_json, show_frame)


@frame.command()
def features(
    frame_id: FrameId, file: Annotated[Path, typer.Argument(dir_okay=False, help="The CSV to write.")]
) -> None:
    """Download the IDs and features, to score them. The ledger records it."""
    file.write_bytes(connect().frame_features_csv(frame_id))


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
    answer(connect().add_labels(frame_id, file, as_of, outcomes_final=outcomes_final), as_json, show_frame)


@frame.command()
def maturity(frame_id: FrameId, as_of: AsOf = None, as_json: AsJson = False) -> None:
    """Show the outcomes as they were known on a day. For validators."""
    answer(connect().frame_maturity(frame_id, as_of), as_json, _show_maturity)


@frame.command()
def audit(
    frame_id: FrameId,
    after: Annotated[int, typer.Option(metavar="SEQ", help="Start after this entry.")] = 0,
    as_json: AsJson = False,
) -> None:
    """List who has seen how much of a frame."""
    answer(connect().frame_ledger(frame_id, after), as_json, _show_access)


@frame.command()
def expose(frame_id: FrameId, spec: SpecFile, as_json: AsJson = False) -> None:
    """Import disclosures that happened elsewhere. The frame is never blind again."""
    answer(connect().expose_frame(frame_id, **keywords(read_spec(spec))), as_json, show_frame)


@frame.command()
def retire(
    frame_id: FrameId, reason: Annotated[str, typer.Option(metavar="TEXT")], as_json: AsJson = False
) -> None:
    """Keep a frame for diagnosis only. It is never blind again."""
    answer(connect().retire_frame(frame_id, reason), as_json, show_frame)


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
    date_origin: Annotated[str | None, typer.Option(metavar="spreadsheet|sas|unix")] = None,
    sheet: Annotated[str | None, typer.Option(metavar="NAME")] = None,
    encoding: Annotated[str | None, typer.Option(metavar="NAME")] = None,
    as_json: AsJson = False,
) -> None:
    """Cut a file by entity and time into training.csv, selection.csv and frame.csv. Nothing is uploaded."""
    from cldd_core.frames.spec import SplitSpec
    from cldd_core.frames.splitting import split_file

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


def _show_preview(found: Document) -> None:
    say(f"{found['rows']:,} rows.")
    _show_outcomes(found["outcomes"])
    say(*found["notes"], *(f"Refused: {p['field']}: {p['detail']} {p['remedy']}" for p in found["problems"]))
    say("Nothing was stored." + ("" if found["problems"] else " `cldd frame add` would freeze it."))


def _show_outcomes(counts: Document) -> None:
    totals = (f"{counts[kind]:,} {kind}" for kind in ("bad", "good", "open", "unresolved"))
    say(f"Loans: {', '.join(totals)}.")
    say(*(f"  {each['counts_as']}: {each['rows']:,} {each['why']}." for each in counts["reasons"]))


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
    )
    if not stored["counts_at_gate"]:
        say("Another frame of the series counts at the gate.")
    if stored["outcomes"]:
        _show_outcomes(stored["outcomes"])
    say(*stored["notes"])


def _show_maturity(report: Document) -> None:
    from cldd_core.frames.spec import FrameMaturity
    from cldd_core.render.frames import maturity_section
    from cldd_service.cli.pages import draw_sections

    draw_sections([maturity_section(FrameMaturity.model_validate(report, extra="ignore"))])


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
