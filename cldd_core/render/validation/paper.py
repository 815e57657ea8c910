"""Drawing page blocks on A4."""

import io
from collections.abc import Iterable, Sequence
from pathlib import Path

import matplotlib
from fpdf import FPDF, FontFace

from cldd_core.render.blocks import (
    Bullets,
    Cell,
    Chart,
    Facts,
    Figure,
    Figures,
    Section,
    Span,
    TableBlock,
    Tone,
)
from cldd_core.render.drawing import picture

FONTS = Path(matplotlib.get_data_path(), "fonts", "ttf")
COLOURS: dict[Tone, str] = {
    "pass": "#14683c",
    "fail": "#b3361b",
    "caution": "#8a5a00",
    "plain": "#18212e",
    "quiet": "#566273",
}
RULE = "#d5dae2"
LONGEST_CELL = 900
"""A row cannot run over a page."""


class Paper(FPDF):
    def __init__(self, title: str, made: str) -> None:
        super().__init__(format="A4")
        self._made = made
        self.set_title(title)
        self.set_lang("en")
        self.set_margins(18, 18)
        self.set_auto_page_break(True, 20)
        self.add_font("sans", "", FONTS / "DejaVuSans.ttf")
        self.add_font("sans", "B", FONTS / "DejaVuSans-Bold.ttf")
        self.add_page()

    def footer(self) -> None:
        self.set_y(-14)
        self._pen(9, "quiet")
        self.cell(self.epw - 20, text=self._made[:95])
        self.cell(20, text=str(self.page_no()), align="R")

    def _pen(self, size: float, tone: Tone = "plain", bold: bool = False) -> None:
        self.set_font("sans", "B" if bold else "", size)
        self.set_text_color(COLOURS[tone])
        self.set_draw_color(RULE)

    def paragraph(self, text: str, size: float = 10, tone: Tone = "plain", bold: bool = False) -> None:
        if text:
            self._pen(size, tone, bold)
            self.multi_cell(0, size * 0.5, text.replace("`", ""), align="L", new_x="LMARGIN")
            self.ln(1.5)

    def banner(self, kind: str, name: str, decision: str, tone: Tone) -> None:
        self.paragraph(kind, 11, "quiet")
        self.paragraph(name, 20 if len(name) < 60 else 13, bold=True)
        self.paragraph(decision, 16, tone, bold=True)

    def heading(self, text: str, size: float = 13) -> None:
        if self.will_page_break(38):
            self.add_page()
        self.ln(size / 3)
        if size > 12:
            self.start_section(text)
        self.paragraph(text, size, bold=True)

    def bullets(self, items: Iterable[str]) -> None:
        for item in items:
            self._pen(10)
            self.cell(5, 5, "•")
            self.paragraph(item)

    def figures(self, figures: Sequence[Figure]) -> None:
        self.ln(3)
        self._pen(9, "quiet")
        large = FontFace(emphasis="B", size_pt=18 if len(figures) < 4 else 14, color=COLOURS["plain"])
        with self.table(
            first_row_as_headings=False,
            borders_layout="NONE",
            line_height=5,
            text_align="LEFT",
            v_align="T",
            padding=(1, 3, 1, 1),
        ) as table:
            table.row([each.label for each in figures])
            table.row([each.value for each in figures], style=large)
            table.row([each.note for each in figures])

    def facts(self, facts: Facts) -> None:
        self._pen(10)
        with self.table(
            first_row_as_headings=False,
            borders_layout="HORIZONTAL_LINES",
            col_widths=(1, 3),
            line_height=5,
            text_align="LEFT",
            padding=1.2,
        ) as table:
            for fact in facts:
                table.row(list(fact))

    def section(self, section: Section) -> None:
        self.heading(section.title)
        self.paragraph(section.lead)
        for block in section.blocks:
            match block:
                case Figures():
                    self.figures(block.items)
                case Bullets() if block.items:
                    self.heading(block.title, 10.5)
                    self.bullets(block.items)
                case TableBlock():
                    self._table(block)
                case Chart():
                    self.image(io.BytesIO(picture(block)), w=0.85 * self.epw, alt_text=block.title)
                    self.paragraph(f"{block.title}. {block.caption}", 9, "quiet")

    def _table(self, block: TableBlock) -> None:
        if block.title:
            self.heading(block.title, 10.5)
        self.paragraph(block.caption, 9, "quiet")
        shown = [
            place
            for place in range(len(block.columns))
            if not any(isinstance(row[place], Span) for row in block.rows)
        ]
        rows = [[_cell(row[place]) for place in shown] for row in [block.columns, *block.rows]]
        self._pen(9)

        def width(cells: Iterable[Cell]) -> float:
            """Room for the longest word, and then more for longer lines."""
            lines = [line for cell in cells for line in cell.text.splitlines()] or [""]
            longest = max(self.get_string_width(word) for line in lines for word in line.split(" "))
            return 1.15 * longest + 4 + min(max(map(self.get_string_width, lines)) - longest, 120) / 2

        with self.table(
            borders_layout="HORIZONTAL_LINES",
            col_widths=[width(column) for column in zip(*rows, strict=True)],
            text_align=["LEFT" if place < block.labels else "RIGHT" for place in shown],
            line_height=4.4,
            padding=1,
            v_align="T",
        ) as table:
            for cells in rows:
                row = table.row()
                for cell in cells:
                    row.cell(cell.text, style=FontFace(color=COLOURS[cell.tone]))
        self.ln(2)


def _cell(cell: str | Cell | Span) -> Cell:
    whole = (
        Cell(f"{cell.text}\n{cell.note}".strip(), cell.tone) if isinstance(cell, Cell) else Cell(str(cell))
    )
    return (
        whole
        if len(whole.text) <= LONGEST_CELL
        else Cell(f"{whole.text[:LONGEST_CELL]}… (in full in the HTML report)")
    )
