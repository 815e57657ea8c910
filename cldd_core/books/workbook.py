"""Read a worksheet of an xlsx file."""

import re
import zipfile
from collections.abc import Collection, Iterator
from itertools import islice
from typing import IO
from xml.etree import ElementTree

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from python_calamine import CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from cldd_core.books import layout, limits
from cldd_core.books.cells import Table, named, no_rows
from cldd_core.books.spec import TableOptions
from cldd_core.books.spelling import fold, listed, name_key, quoted
from cldd_core.errors import BadInput

_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s[^<>]*?\br=["']([A-Za-z]+)(\d{1,12})["'][^<>]*(?<!/)>""")
_SHARED_CELL = re.compile(rb"""t=["']s["'][^<>]*>\s*<(?:\w+:)?v>(\d{1,12})""")
_TEXT_END = re.compile(rb"</(?:\w+:)?si>|<(?:\w+:)?si/>")
_FORMULA = re.compile(rb"[<:]f[ />]")
# A formula with no result after it. One whose result is the empty text is marked t="str".
_UNCOMPUTED_CELL = re.compile(
    rb"""<(?:\w+:)?c\s(?![^<>]*t=["']str["'])[^<>]*?\br=["']([A-Za-z]+)(\d{1,12})["'][^<>]*>\s*"""
    rb"<(?:\w+:)?f\b[^<>]*(?:/>|>[^<]*</(?:\w+:)?f>)\s*(?:<(?:\w+:)?v\s*/>|<(?:\w+:)?v></(?:\w+:)?v>)?\s*</"
)
_THREE_DECIMALS = re.compile(r"-?\d{1,3}\.\d{3}")
_BATCH_CELLS = 200_000

type Uncomputed = dict[int, list[int]]
"""For a column's position, the numbers of its rows."""


def read_workbook(stream: IO[bytes], options: TableOptions, expect: Collection[str]) -> Table:
    uncomputed = _survey(stream)
    stream.seek(0)
    with CalamineWorkbook.from_filelike(stream) as workbook:
        sheet = _sheet(workbook, options, expect)
        notes = [f"Read the sheet {quoted(sheet.name)}."] if len(workbook.sheet_names) > 1 else []
    header = layout.find_header(_head(sheet), expect, "row")
    notes += header.notes

    body = islice(sheet.iter_rows(), header.body, None)
    chunks: list[list[pa.Array]] = [[] for _ in header.names]
    while batch := list(islice(body, _BATCH_CELLS // len(chunks))):
        for parts, cells in zip(chunks, zip(*batch, strict=True), strict=True):
            parts.append(pa.array([_text(cell, options.decimal) or None for cell in cells], pa.string()))
    columns = [pa.chunked_array(parts, pa.string()) for parts in chunks]
    rows = layout.data_rows(columns, lambda row: f"row {header.body + row + 1}", notes)
    formulas = uncomputed.get(_member_of(stream, sheet.name), {}) if uncomputed else {}
    left = sheet.start[1] if sheet.start else 0
    for column, lines in sorted(formulas.items()):
        name = header.names[column - left] if 0 <= column - left < len(header.names) else ""
        among = np.intersect1d(lines, header.body + rows + 1)
        if name and len(among) and name_key(name) not in map(name_key, getattr(options, "drop", ())):
            detail = (
                f"Column {quoted(name)} has formulas whose results were never saved, as on row {among[0]}."
            )
            remedy = "Open the workbook in a spreadsheet program and save it again, or write the values."
            raise BadInput(detail, field=name, remedy=remedy, code="bad-cell")
    found = named(header.names, [layout.take(column, rows) for column in columns])
    return Table(found, options, lambda row: f"row {header.body + rows[row] + 1}", notes=notes)


def _sheet(workbook: CalamineWorkbook, options: TableOptions, expect: Collection[str]) -> CalamineSheet:
    """The sheet that was asked for, or the only one that could hold the table."""
    wanted = {name_key(name) for name in expect}
    best, scores = None, [-1]
    for entry in workbook.sheets_metadata:
        if (
            fold(entry.name) == fold(options.sheet)
            if options.sheet
            else entry.visible == SheetVisibleEnum.Visible
        ):
            sheet = workbook.get_sheet_by_name(entry.name, load_merged_cells=False)
            if sheet.height > 1:
                score = max(len(wanted & {name_key(cell) for cell in row}) for row in _head(sheet))
                best = sheet if score > max(scores) else best
                scores.append(score)
    if best is not None and scores.count(max(scores)) == 1:
        return best
    if best is None and not options.sheet:
        raise no_rows()
    detail = (
        f"No sheet {quoted(options.sheet)} has rows."
        if options.sheet
        else "Several sheets could hold the table."
    )
    raise BadInput(detail, field="sheet", remedy=f"Set `sheet` to one of {listed(workbook.sheet_names)}.")


def _head(sheet: CalamineSheet) -> list[list[str]]:
    rows = islice(sheet.iter_rows(), layout.HEAD_ROWS)
    return [[_text(cell, None) for cell in row] for row in rows]


def _text(cell: object, mark: str | None) -> str:
    """A cell as text, since a column may mix typed cells with numbers and dates kept as text."""
    if not isinstance(cell, float):
        return str(cell)
    if cell.is_integer() and abs(cell) < 2**53:
        return str(int(cell))
    text = repr(cell)
    text += "0" if _THREE_DECIMALS.fullmatch(text) else ""  # 1.2340 cannot be taken for 1234.
    return text.replace(".", ",") if mark == "comma" else text


def _survey(file: IO[bytes]) -> dict[str, Uncomputed]:
    """Check the size, and find each sheet's formulas that have no result, which the reader takes for blanks.

    The reader allocates the rectangle around a sheet's cells and copies shared text into each.
    """
    uncomputed = {}
    with zipfile.ZipFile(file) as archive:
        limits.check_unpacked(sum(member.file_size for member in archive.infolist()))
        lengths = np.zeros(1, np.int64)
        for member in sorted(archive.infolist(), key=lambda member: not _is_shared_text(member)):
            with archive.open(member) as stream:
                if _is_shared_text(member):
                    lengths = _text_lengths(stream)
                elif found := _check_sheet(stream, lengths):
                    uncomputed[member.filename.rpartition("/")[2]] = found
    return uncomputed


def _member_of(file: IO[bytes], sheet: str) -> str:
    """The name of a sheet's file within the workbook."""
    with zipfile.ZipFile(file) as archive:
        sheets, links = (
            ElementTree.fromstring(archive.read(f"xl/{part}"))
            for part in ("workbook.xml", "_rels/workbook.xml.rels")
        )
    own = next(each.attrib for each in sheets.iterfind(".//{*}sheet") if each.get("name") == sheet)
    link = next(value for key, value in own.items() if key.endswith("}id"))
    return next(each.attrib["Target"] for each in links if each.get("Id") == link).rpartition("/")[2]


def _is_shared_text(member: zipfile.ZipInfo) -> bool:
    return member.filename.lower().endswith("sharedstrings.xml")


def _text_lengths(stream: IO[bytes]) -> NDArray[np.int64]:
    """The size of each shared text, with its markup."""
    ends, offset = [0], 0
    for block in _blocks(stream, b"si>"):
        ends += [offset + match.end() for match in _TEXT_END.finditer(block)]
        offset += len(block)
        limits.check(len(ends), limits.MAX_SHEET_CELLS, "cells in a worksheet")
    return np.diff([*ends, offset])


def _check_sheet(stream: IO[bytes], lengths: NDArray[np.int64]) -> Uncomputed:
    rows = columns = cells = text = 0
    uncomputed: Uncomputed = {}
    for block in _blocks(stream, b"row>"):
        places = _FILLED_CELL.findall(block)
        rows = max([rows, *map(int, {row for _, row in places})])
        columns = max([columns, *map(_column_number, {letters for letters, _ in places})])
        cells += block.count(b"</c>")  # Cells need not state their place.
        limits.check(columns, limits.MAX_COLUMNS, "columns")
        limits.check(max(rows * columns, cells), limits.MAX_SHEET_CELLS, "cells in a worksheet")
        text += int(lengths.take(np.array(_SHARED_CELL.findall(block), np.int64), mode="clip").sum())
        limits.check_unpacked(text)
        for letters, row in _UNCOMPUTED_CELL.findall(block) if _FORMULA.search(block) else ():
            uncomputed.setdefault(_column_number(letters) - 1, []).append(int(row))
    return uncomputed


def _blocks(stream: IO[bytes], end: bytes) -> Iterator[bytes]:
    """Pieces of XML, cut after a tag that closes with `end` where there is one."""
    rest = b""
    while more := stream.read(2**21):
        block, found, rest = (rest + more).rpartition(end)
        if not found:
            block, rest = rest, b""
        yield block + found
    yield rest


def _column_number(letters: bytes) -> int:
    return sum(
        (letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters.upper()[:5]))
    )
