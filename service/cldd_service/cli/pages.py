"""Drawing a page's blocks in a terminal."""

from collections.abc import Iterable

from cldd_core.render import layout
from cldd_core.render.blocks import Bullets, Cell, Chart, Figure, Figures, Section, Span, Swaps, TableBlock
from cldd_core.render.sheet import sheet
from cldd_service.cli.session import say
from cldd_service.cli.tables import table


def draw_report(sealed: bytes) -> None:
    drawn = sheet(sealed)
    page = drawn.page
    say(
        f"{page.title.replace(' ', '-')} {drawn.report.id}",
        *filter(None, [page.stamp]),
        page.verdict,
        page.boundary,
    )
    _figures(page.figures)
    draw_sections(page.sections)
    say("", page.standing, *(f"Note: {note}" for note in page.not_claimed))


def draw_sections(sections: Iterable[Section]) -> None:
    """Charts are left to the HTML page, unless one is marked to be tabulated."""
    for section in sections:
        blocks = [b for b in section.blocks if not isinstance(b, Chart) or b.tabulate]
        if blocks:
            say("", section.title.upper(), *filter(None, [section.lead]))
        for block in blocks:
            match block:
                case Chart():
                    _table(layout.by_series(block))
                case TableBlock():
                    _table(block)
                case Figures():
                    _figures(block.items)
                case Swaps():
                    say(block.title)
                    _figures([block.both_fund, block.swap_in, block.swap_out, block.both_decline])
                case Bullets() if block.items:
                    say(block.title, *(f"  {item}" for item in block.items))


def _figures(figures: Iterable[Figure]) -> None:
    say(*(f"  {each.label}: {_text(Cell(each.value, note=each.note))}" for each in figures))


def _table(block: TableBlock) -> None:
    say(*filter(None, [block.title, block.caption]))
    table(block.columns, ([_text(cell) for cell in row] for row in block.rows))


def _text(cell: str | Cell | Span) -> str:
    if isinstance(cell, Cell):
        return cell.text + (f" ({', '.join(cell.note.splitlines())})" if cell.note else "")
    return cell if isinstance(cell, str) else ""
