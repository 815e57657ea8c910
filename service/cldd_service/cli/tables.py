"""Tables for the terminal."""

from collections.abc import Iterable, Sequence

from cldd_service.cli.session import Document, printable


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    drawn = Table(
        *(Column(name, overflow="fold") for name in headings),
        box=box.SIMPLE_HEAD,
        pad_edge=False,
        show_edge=False,
    )
    for row in rows:
        drawn.add_row(*map(figure, row))
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 200  # a log or a pipe keeps each ID on one line
    console.print(drawn)


def listing(columns: Sequence[str], records: Iterable[Document]) -> None:
    table(columns, ([record[column] for column in columns] for record in records))


def figure(value: object) -> str:
    if value is None:
        return "-"
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
    return printable(value)
