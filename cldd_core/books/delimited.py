"""Read text with commas, semicolons, tabs, bars or spaces between its cells."""

import codecs
import csv
import io
import re
from _csv import Reader
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from functools import partial
from itertools import islice
from tempfile import TemporaryFile
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from webencodings import Encoding, iter_decode

from cldd_core.books import layout, limits
from cldd_core.books.cells import Table, named, no_rows, unreadable
from cldd_core.books.conventions import Mark
from cldd_core.books.spec import TableOptions
from cldd_core.books.spelling import name_key, quoted
from cldd_core.errors import BadInput

_DELIMITERS = ",;\t|"
_NOT_TABLES = {r'\s*(\[\s*)?\{\s*"|\s*\[\s*\[': "JSON", r"(?i)\s*<(\?xml|!doctype|html|table)": "XML or HTML"}
_HEAD_CHARACTERS = 2**19
_BLOCK_CHARACTERS = 2**19
_MAX_LINE = 2**22
_MAX_ODD_LINES = 10_000


def read_delimited(stream: IO[bytes], options: TableOptions, expect: Collection[str]) -> Table:
    try:
        with TemporaryFile("w+", encoding="utf-8") as text:  # read back with one kind of line end
            text.writelines(_decoded(stream, options.encoding or "utf-8"))
            text.seek(0)
            return _read(text, options, expect)
    except (UnicodeError, LookupError) as error:
        raise _not_text(f"The file cannot be read as text: {error!s:.120}.") from None
    except csv.Error as error:
        remedy = "Look for a quotation mark that is never closed."
        raise BadInput(f"The file is not a table: {error}.", field="file", remedy=remedy) from None


def _decoded(stream: IO[bytes], encoding: str) -> Iterable[str]:
    """A byte-order mark, which Windows puts before UTF-16, overrides `encoding`."""
    "".encode(encoding)  # refuses a codec that is not for text, such as zip
    blocks = iter(partial(stream.read, 2**20), b"")
    texts: Iterable[str] = iter_decode(blocks, Encoding(encoding, codecs.lookup(encoding)), "strict")[0]
    return texts


def _not_text(detail: str) -> BadInput:
    remedy = "Save it as UTF-8, or set `encoding` (Excel on Windows writes cp1252 in Western Europe)."
    return BadInput(detail, field="encoding", remedy=remedy)


def _read(text: IO[str], options: TableOptions, expect: Collection[str]) -> Table:
    start = text.read(_HEAD_CHARACTERS)
    if "\0" in start[:4]:
        raise _not_text("The file begins with NUL characters, as utf-16-le with no byte-order mark does.")
    for opening, what in _NOT_TABLES.items():
        if re.match(opening, start):
            raise unreadable(f"{what}, not a table")
    delimiter = _delimiter(start, expect)
    head = _head(start, delimiter)
    widest = max((len(row) for row in head), default=0)
    limits.check(widest - 1, limits.MAX_COLUMNS, "columns")  # The last may be a closing separator.
    header = layout.find_header(head, expect, "line")

    # A separator at the end of each line may be in the header only, or in the data only.
    needed = max(position for position, name in enumerate(header.names, start=1) if name.strip())
    widths = Counter(len(row) for row in head[header.body :] if len(row) >= needed)
    width = max(widths, key=widths.__getitem__, default=len(header.names))
    if any(any(row[len(header.names) :]) for row in head[header.body :]):
        width = len(header.names)

    text.seek(0)
    above = _rows(iter(text.readline, ""), delimiter)
    list(islice(above, header.body))
    spaced = delimiter == " " or f'{delimiter} "' in start
    columns, odd = _body(_unspaced(text, delimiter) if spaced else text, delimiter, width)
    records = np.delete(np.arange(len(columns[0]) + len(odd)), list(odd))

    def line(record: int) -> str:
        before = int(np.searchsorted(records, record))
        breaks = sum(pc.sum(pc.count_substring(c.slice(0, before), "\n")).as_py() or 0 for c in columns)
        return f"line {above.line_num + record + breaks + 1}"

    notes = header.notes
    _refuse_swallowed_rows(columns, delimiter, lambda row: line(int(records[row])))
    remarks = {record: row for record, row in odd.items() if "".join(row).strip()}
    for record, row in remarks.items():
        if not layout.is_remark(row, width) or (len(records) + len(odd) - record > 20 and row[0][:1] != "#"):
            raise _ragged(line(record), row, width, delimiter)
    notes += [layout.skipped(line(record), row, "a remark") for record, row in list(remarks.items())[:20]]
    rows = layout.data_rows(columns, lambda row: line(int(records[row])), notes)

    names = [*header.names, *[""] * width][:width]
    cells = named(names, [layout.take(column, rows) for column in columns])
    usual_mark: Mark | None = "point" if delimiter == "," else None
    return Table(cells, options, lambda row: line(int(records[rows[row]])), usual_mark, notes)


def _delimiter(start: str, expect: Collection[str]) -> str:
    """Cells hold spaces far more often than spaces part them, so those must find more of the names."""
    wanted = {name_key(name) for name in expect}

    def names_found(rows: list[list[str]]) -> int:
        return max((len(wanted.intersection(map(name_key, row))) for row in rows[:20]), default=0)

    best = max(_DELIMITERS, key=lambda candidate: _regularity(_head(start, candidate)))
    usual, spaced = _head(start, best), _head(start, " ")
    regular, regular_spaced = _regularity(usual)[0], _regularity(spaced)[0]
    if (
        2 * regular_spaced > len(spaced)
        and regular_spaced >= regular
        and (not regular or names_found(spaced) > names_found(usual))
    ):
        return " "
    return best


def _rows(lines: Iterable[str], delimiter: str) -> Reader:
    if delimiter == " ":  # aligned columns end in spaces, which would be one more cell
        lines = (line.rstrip(" \n") + "\n" for line in lines)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _head(start: str, delimiter: str) -> list[list[str]]:
    lines = io.StringIO(start)
    rows: list[list[str]] = []
    # Under the wrong delimiter a cell may run past the parser's limit. The rows before it still tell.
    try:
        rows.extend(islice(_rows(lines, delimiter), layout.HEAD_ROWS))
    except csv.Error:
        return rows
    cut_short = len(start) == _HEAD_CHARACTERS and not lines.read(1)
    return rows[:-1] if cut_short and len(rows) > 1 else rows


def _regularity(rows: list[list[str]]) -> tuple[int, int]:
    """How many rows share the commonest width above one, and that width."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _unspaced(text: IO[str], delimiter: str) -> IO[str]:
    """Arrow does not skip the spaces before a cell, so write the cells out without them."""
    plain = TemporaryFile("w+", encoding="utf-8", newline="")  # noqa: SIM115 (`_body` closes it)
    rows = _rows(text, delimiter)
    csv.writer(plain, delimiter=delimiter, lineterminator="\n").writerows(rows)
    plain.seek(0)
    return plain


def _blocks(text: IO[str], width: int) -> Iterable[bytes]:
    """UTF-8 that ends on a line end outside quotation marks, so that each block parses alone."""
    while block := text.read(_BLOCK_CHARACTERS * (1 + width // 50)):
        parts = [block, text.readline(_MAX_LINE + 1)]
        limits.check(len(parts[1]), _MAX_LINE, "characters a line")
        inside = sum(part.count('"') for part in parts) % 2
        while inside and len(parts) < 1000 and (line := text.readline(2**16)):
            parts.append(line)
            inside ^= line.count('"') % 2
        yield "".join(parts).encode()


def _body(text: IO[str], delimiter: str, width: int) -> tuple[list[pa.ChunkedArray], dict[int, list[str]]]:
    """The rows that have `width` cells, and the others by their position among all rows."""
    names = [str(position) for position in range(width)]
    blocks: list[pa.Table] = []
    odd: dict[int, list[str]] = {}
    pending: list[Any] = []
    records = filled = 0

    def set_apart(row: Any) -> str:
        pending.append(row)
        return "skip" if len(odd) + len(pending) <= _MAX_ODD_LINES else "error"

    with text:
        for block in _blocks(text, width):
            # Empty lines become rows of nulls, so count before parsing.
            limits.check(
                (records + block.count(b"\n")) * width, 2 * limits.MAX_CELLS, "cells, blank lines included"
            )
            try:
                parsed = pyarrow.csv.read_csv(
                    pa.BufferReader(block),
                    pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(block) + 1),
                    pyarrow.csv.ParseOptions(
                        delimiter=delimiter,
                        newlines_in_values=True,
                        ignore_empty_lines=False,
                        invalid_row_handler=set_apart,
                    ),
                    pyarrow.csv.ConvertOptions(
                        column_types=dict.fromkeys(names, pa.string()),
                        null_values=[""],
                        strings_can_be_null=True,
                    ),
                )
            except pa.ArrowInvalid as error:
                if not pending:
                    raise csv.Error(f"{error!s:.120}") from None
                row = _cells(pending[0].text, delimiter)
                raise _ragged(
                    f"row {records + pending[0].number} of the data", row, width, delimiter
                ) from None
            odd |= {records + row.number - 1: _cells(row.text, delimiter) for row in pending}
            records += len(parsed) + len(pending)
            pending.clear()
            blocks.append(parsed)
            filled += len(parsed) - min(column.null_count for column in parsed.columns)
            limits.check_shape(filled - layout.FOOT_ROWS, min(width, limits.MAX_COLUMNS))
            limits.check(records, 2 * limits.MAX_ROWS, "lines, blank ones included")
    if not blocks:
        raise no_rows()
    return pa.concat_tables(blocks).columns, odd


def _cells(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line[:100_000]], delimiter=delimiter), [])


def _ragged(where: str, row: list[str], width: int, delimiter: str) -> BadInput:
    detail = f"The number of cells on {where} is {len(row)}, not {width}: {quoted(delimiter.join(row))}."
    remedy = f"Complete or remove the line, and put cells that hold {delimiter!r} in quotation marks."
    return BadInput(detail, field="file", remedy=remedy, code="ragged-row")


def _refuse_swallowed_rows(
    columns: list[pa.ChunkedArray], delimiter: str, where: Callable[[int], str]
) -> None:
    """A quotation mark that is never closed takes the rows after it into one cell."""
    for column in columns:
        if (pc.max(pc.binary_length(column)).as_py() or 0) >= len(columns):
            spans = pc.greater_equal(pc.count_substring(column, delimiter), len(columns) - 1)
            row = pc.index(pc.and_(spans, pc.match_substring(column, "\n")), True).as_py()
            if row >= 0:
                detail = f"A quotation mark on {where(row)} is not closed before the next row."
                raise BadInput(detail, field="file", remedy="Close it or remove it.", code="open-quote")
