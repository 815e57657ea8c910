"""`cldd book`."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from cldd_service.cli import starters
from cldd_service.cli.session import AsJson, answer, connect, say
from cldd_service.cli.tables import listing, table

commands = typer.Typer()
book = typer.Typer(help="Add and list loan books.", no_args_is_help=True)
commands.add_typer(book, name="book")

TableFile = Annotated[
    Path,
    typer.Argument(
        metavar="FILE",
        exists=True,
        dir_okay=False,
        help="Delimited text, gzip, xlsx, Parquet, Arrow, SAS or Stata.",
    ),
]


def _column(what: str) -> Any:
    return typer.Option(None, metavar="COL", help=what)


def _several(metavar: str, what: str) -> Any:
    return typer.Option(None, metavar=metavar, help=f"{what} Repeat it for more.")


@book.command("add", context_settings={"allow_extra_args": True})
def add_book(
    context: typer.Context,
    file: TableFile,
    outcome: str | None = _column("How each loan ended."),
    bad: list[str] | None = _several("VALUE", "An outcome that means a default."),
    good: list[str] | None = _several("VALUE", "An outcome that means repaid."),
    unresolved: list[str] | None = _several("VALUE", "An outcome of a loan that is still open."),
    funded: str | None = _column("Who got a loan. Without it, every row did."),
    funded_values: list[str] | None = _several("VALUE", "A value that means funded, if not 1, true or yes."),
    id: str | None = _column("Identifies each row."),
    entity: str | None = _column("Identifies the borrower."),
    amount: str | None = _column("The loan amounts."),
    decided_at: str | None = _column("The decision dates."),
    weight: str | None = _column("How many applicants each row stands for."),
    incumbent_score: str | None = _column("The score on which the lender decided."),
    incumbent_scale: str | None = typer.Option(
        None, metavar="points|pd|rank|band", help="What that score is."
    ),
    incumbent_higher_is: str | None = typer.Option(None, metavar="safer|riskier", help="Its direction."),
    explored: str | None = _column("Marks the declines who got a test loan."),
    explore_probability: str | None = _column("Each decline's chance of one."),
    protected: list[str] | None = _several("COL", "An attribute for fair-lending figures, never a feature."),
    drop: list[str] | None = _several("COL", "A column to leave out."),
    keep: list[str] | None = _several("COL", "A column to use although a check sets it aside."),
    categorical: list[str] | None = _several("COL", "A column of numbers that are really categories."),
    special: list[str] | None = _several("COL=V,V", "Codes among numbers, each to be its own level."),
    blank: list[str] | None = _several("VALUE", "A further value that means a blank."),
    decimal: str | None = typer.Option(None, metavar="point|comma", help="The decimal mark."),
    percent: str | None = typer.Option(None, metavar="fraction|points", help="12.5% as 0.125, or as 12.5."),
    date_order: str | None = typer.Option(None, metavar="day-first|month-first", help="For 01/02/2024."),
    date_origin: str | None = typer.Option(
        None, metavar="spreadsheet|sas|unix", help="For dates as numbers."
    ),
    sheet: str | None = typer.Option(None, metavar="NAME", help="The worksheet to read."),
    encoding: str | None = typer.Option(None, metavar="NAME", help="For text that is not UTF-8 or UTF-16."),
    starter: bool = typer.Option(False, "--starter", help="Also write standard.yaml and policy.yaml here."),
    as_json: AsJson = False,
) -> None:
    """Store a loan book, and show what was understood from it."""
    # Each other option is the form field of the same name.
    own = ("file", "starter", "as_json")
    form = {name: value for name, value in context.params.items() if value and name not in own}
    if context.args and not protected:
        context.fail(f"Got unexpected extra arguments ({' '.join(context.args)})")
    if protected:  # it takes several columns at once
        form["protected"] = [*protected, *context.args]
    if starter:
        starters.require_room()
    stored = answer(connect().add_book(file, **form), as_json, _show_book)
    if starter:
        starters.write(file.name.split(".")[0] or "book", stored)


@commands.command()
def example(
    folder: Annotated[Path, typer.Argument(metavar="DIR", file_okay=False, help="Where to write the files.")],
    as_json: AsJson = False,
) -> None:
    """Write a made-up lender's applications, a challenger's scores and a policy, for the quick start."""
    written = {"files": [str(path) for path in connect().example(folder)]}
    answer(written, as_json, lambda each: say(*(f"Wrote {path}" for path in each["files"])))


@book.command("share")
def share_book(
    book_id: Annotated[str, typer.Argument(metavar="BOOK_ID", help="A book that a standard names.")],
    team: list[str] | None = _several("TEAM", "A team that may qualify on it."),
    everyone: bool = typer.Option(False, "--everyone", help="Share it with every team."),
    as_json: AsJson = False,
) -> None:
    """Set whom a book is shared with. With no option, it is shared with nobody."""

    def show(shared: dict[str, Any]) -> None:
        say(f"Shared with {'every team' if shared['everyone'] else ', '.join(shared['teams']) or 'nobody'}.")

    answer(connect().share_book(book_id, team or [], everyone), as_json, show)


@book.command("list")
def list_books(as_json: AsJson = False) -> None:
    """List the newest books."""
    columns = ["id", "team", "rows", "funded", "bad"]
    answer(connect().books(), as_json, partial(listing, columns))


def _show_book(stored: dict[str, Any]) -> None:
    say(
        f"Book {stored['id']}",
        f"{stored['rows']:,} rows: {stored['rows'] - stored['funded']:,} declined and {stored['funded']:,} "
        f"funded, of which {stored['bad']:,} bad and {stored['unresolved']:,} unresolved.",
    )
    if rate := stored.get("bad_rate"):
        say(f"By weight, the bad rate is {rate:.1%}.")
    table(
        ["column", "role", "type", "missing", "distinct"],
        (
            [c["name"], c["role"], c["type"], f"{c['missing_share']:.1%}", c["distinct"]]
            for c in stored["columns"]
        ),
    )
    say(*(f"Set aside {c['name']}: {c['set_aside']}" for c in stored["columns"] if c["set_aside"]))
    say(*stored["notes"])
