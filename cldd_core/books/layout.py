"""Find the table on a page that a person laid out: titles above, totals below, gaps between."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cldd_core.books.cells import PLACEHOLDERS, no_rows
from cldd_core.books.spelling import fold, name_key, quoted
from cldd_core.errors import BadInput

HEAD_ROWS = 100
FOOT_ROWS = 10
_FIGURE = re.compile(r"[^\w]*\d[\d\W]*([eE][-+]?\d+)?")
_TOTAL = re.compile(r"(grand |sub-? ?)?(totals?|totale|totaal|sum|summe|gesamt|average|mean)\b ?(:.*)?")
_CAPTION = re.compile(r"total |#\D|[a-z ]+: ")

Row = Sequence[str]


@dataclass(frozen=True)
class Header:
    names: list[str]
    body: int
    """How many rows come before the data."""
    notes: list[str]


def find_header(head: Sequence[Row], expect: Collection[str], unit: str) -> Header:
    """The row that holds the names the user gave, or else the first that spans the table."""
    filled = [index for index, row in enumerate(head) if _filled(row)]
    if not filled:
        raise no_rows()
    widest = max(len(_filled(head[index])) for index in filled)
    spanning = [index for index in filled if 2 * len(_filled(head[index])) > widest]
    wanted = {name_key(name) for name in expect}

    def merit(index: int) -> tuple[int, int]:
        return len(wanted & {name_key(cell) for cell in head[index]}), len(set(_filled(head[index])))

    # Export details (`Created, 2024-01-31`) span a narrow table too, so look on for the names.
    first = next((index for index in spanning if merit(index)[0]), spanning[0])
    above = [index for index in spanning if index < first and _figures(head[index]) > 1]
    if above or (not merit(first)[0] and 2 * _figures(head[first]) > widest):
        detail = f"{unit.capitalize()} {(above or [first])[0] + 1} holds data, with no column names above it."
        raise BadInput(detail, field="file", remedy="Put a header above the first row of data.")

    lines = [first]
    following = [index for index in filled if index > first]
    if following and _continues_header(head[following[0]], [head[index] for index in following[1:]]):
        lines.append(following[0])
    chosen = max(reversed(lines), key=merit)
    notes = [
        skipped(f"{unit} {index + 1}", head[index], "above the data")
        for index in filled
        if index <= lines[-1] and index != chosen
    ]
    # A name that is merged over both lines of a header is saved in only one of them.
    names = list(head[chosen])
    for index in lines:
        for position, cell in enumerate(head[index][: len(names)]):
            names[position] = names[position].strip() or ("" if fold(cell) in PLACEHOLDERS else cell)
    return Header(names, lines[-1] + 1, notes)


def data_rows(
    columns: Sequence[pa.ChunkedArray], where: Callable[[int], str], notes: list[str]
) -> NDArray[np.intp]:
    """The positions of the rows that are neither empty nor closing totals and remarks."""
    empty = np.arange(len(columns[0]))
    for column in columns:
        if len(empty):
            blank = pc.equal(pc.utf8_trim_whitespace(column.take(empty)), "").fill_null(True)
            empty = empty[blank.to_numpy()]
    rows = np.delete(np.arange(len(columns[0])), empty)
    if len(rows) and (between := int((empty < rows[-1]).sum())):
        notes.append(skipped_empty(between))
    for last in rows[: -FOOT_ROWS - 1 : -1].tolist():
        row = [column[last].as_py() or "" for column in columns]
        if not is_remark(row, len(columns)) or _recurs(columns, row):
            break
        notes.append(skipped(where(last), row, "below the data"))
        rows = rows[:-1]
    if not len(rows):
        raise no_rows()
    return rows


def take(column: pa.ChunkedArray, rows: NDArray[np.intp]) -> pa.ChunkedArray:
    """Rows in rising order, with no copy when none is missing before the last."""
    return column.slice(0, len(rows)) if rows[-1] == len(rows) - 1 else column.take(rows)


def is_remark(row: Row, width: int) -> bool:
    """Whether a row is a total, or a sentence alone on its line."""
    cells = [fold(cell) for cell in _filled(row)]
    words = [cell for cell in cells if not _FIGURE.fullmatch(cell)]
    if len(words) == 1 and _TOTAL.fullmatch(words[0]):
        return True
    if len(row) < width and cells and _CAPTION.match(cells[0]):
        return True  # A sentence that its own commas split into cells.
    if len(cells) != 1 or not words or (len(row) == width and width < 3):
        return False
    return " " in words[0] or words[0].startswith(("#", "```"))


def skipped(where: str, row: Row, place: str) -> str:
    return f"Skipped {where}, {place}: {quoted(' '.join(_filled(row)))}."


def skipped_empty(rows: int) -> str:
    return f"Skipped {rows:,} empty row{'s' * (rows > 1)}."


def _filled(row: Row) -> list[str]:
    return [cell.strip() for cell in row if cell.strip()]


def _figures(row: Row) -> int:
    return sum(bool(_FIGURE.fullmatch(cell)) for cell in _filled(row))


def _recurs(columns: Sequence[pa.ChunkedArray], row: Row) -> bool:
    """Whether a row's words are values of their column, as `Average` is of a rating."""
    return any(
        pc.sum(pc.equal(column, cell)).as_py() > 1
        for column, cell in zip(columns, row, strict=True)
        if cell.strip() and not _FIGURE.fullmatch(cell.strip())
    )


def _continues_header(row: Row, below: Sequence[Row]) -> bool:
    """Names or units stand over columns of numbers and never recur, which no row of data does."""
    words = over_numbers = 0
    for position, cell in enumerate(cell.strip() for cell in row):
        if fold(cell) in PLACEHOLDERS:
            continue
        column = _filled([other[position] for other in below if position < len(other)])
        if _FIGURE.fullmatch(cell) or cell in column:
            return False
        words += 1
        over_numbers += 2 * _figures(column) > len(column)
    return over_numbers >= 2 or (over_numbers == words and len(row) > 2)
