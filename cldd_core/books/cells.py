"""A table as it was saved, before any column is given a meaning."""

import difflib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cldd_core.books import conventions
from cldd_core.books.spec import DateOrigin, TableOptions
from cldd_core.books.spelling import fold, listed, name_key, quoted, tidy
from cldd_core.errors import BadInput

BLANKS = frozenset(
    {"", "na", "n/a", "n.a", "n.a.", "#n/a", "#na", "<na>", "nan", "nat", "null", "(null)", "\\n"}
)
SHEET_ERRORS = frozenset({"#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"})
# Among numbers or dates these also mean a blank. Among categories, `none` is a value.
PLACEHOLDERS = BLANKS | SHEET_ERRORS | {"none", "missing", "-", "--", "\u2013", "\u2014", ".", "?"}


@dataclass(eq=False)
class Table:
    columns: Mapping[str, pa.ChunkedArray]
    """Text from a text file or worksheet; typed values from Parquet or a DataFrame."""
    options: TableOptions
    where: Callable[[int], str]
    """Where the user finds a row, such as `line 12`."""
    usual_mark: conventions.Mark | None = "point"
    """The decimal mark that the file's format implies, for when no cell shows it."""
    notes: list[str] = field(default_factory=list)
    """What was skipped or assumed. The column parsers add to it."""
    date_origin: DateOrigin | None = None
    """What the decision dates count from, once they have been read as numbers."""
    codes: frozenset[str] = frozenset()
    """Columns that a typed table holds as text or categories, however much they look like numbers."""

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def find(self, name: str, option: str) -> str:
        """The column that a user means by `name`, which they gave for `option`."""
        if tidy(name) in self.columns:
            return tidy(name)
        matches = self._by_key.get(name_key(name), [])
        if len(matches) == 1:
            return matches[0]
        close = matches or difflib.get_close_matches(name, self.columns, 1)
        remedy = f"Did you mean {listed(close)}? " if close else ""
        remedy += f"Name one of {listed(list(self.columns), 50)}."
        raise BadInput(f"There is no column {quoted(name)}.", field=option, remedy=remedy, code="no-column")

    def only(self, keep: NDArray[np.bool_]) -> Table:
        """Some of the rows. Messages still give their places in the file, and notes are shared."""
        if keep.all():
            return self
        rows = np.flatnonzero(keep)
        columns = {name: column.take(rows) for name, column in self.columns.items()}
        return Table(
            columns,
            self.options,
            lambda row: self.where(int(rows[row])),
            self.mark,
            self.notes,
            codes=self.codes,
        )

    def error(self, name: str, row: int, problem: str, remedy: str) -> BadInput:
        """A refusal that points at one cell."""
        value = self.columns[name][int(row)].as_py()
        cell = "a blank" if value is None else quoted(value)
        detail = f"Column {quoted(name)} has {cell} on {self.where(int(row))}, {problem}."
        return BadInput(detail, field=name, remedy=remedy, code="bad-cell")

    def refuse(self, name: str, rows: NDArray[np.bool_], problem: str, remedy: str) -> None:
        """Raise for the first of `rows`, if there is one."""
        if rows.any():
            others = f" ({rows.sum():,} rows in all)" if rows.sum() > 1 else ""
            raise self.error(name, int(rows.argmax()), problem + others, remedy)

    def distinct(self, name: str) -> tuple[pa.Array, NDArray[np.int32]]:
        """A column's different values as text, and each row's position among them. Null is ''."""
        whole = self.columns[name].dictionary_encode().combine_chunks()
        values = pa.concat_arrays([as_text(whole.dictionary).fill_null(""), pa.array([""])])
        return values, whole.indices.cast(pa.int32()).fill_null(len(values) - 1).to_numpy()

    def sample(self, name: str, size: int = 500) -> pa.Array:
        """Cells spread evenly over the filled part of a column, as text."""
        filled = self.columns[name].drop_null()
        rows = np.linspace(0, len(filled) - 1, min(size, len(filled))).astype(np.int64)
        return as_text(filled.take(rows).combine_chunks())

    def blanks(self, usual: frozenset[str]) -> frozenset[str]:
        return usual | {fold(value) for value in self.options.blank}

    def figures(self, cells: pa.Array) -> pa.Array:
        """Cells that should be numbers or dates, in trimmed lower case, with null for a blank."""
        cells = pc.utf8_lower(pc.utf8_trim_whitespace(pc.utf8_normalize(cells, "NFKC")))
        return pc.if_else(pc.is_in(cells, pa.array(list(self.blanks(PLACEHOLDERS)))), None, cells)

    @cached_property
    def mark(self) -> conventions.Mark | None:
        return conventions.decimal_mark(self._texts) or self.usual_mark

    @cached_property
    def date_order(self) -> conventions.DateOrder | None:
        return conventions.date_order(self._texts)

    @cached_property
    def _texts(self) -> pa.Array:
        samples = [self.sample(name) for name, column in self.columns.items() if is_text(column)]
        return pa.concat_arrays([pa.array([""]), *samples])

    @cached_property
    def _by_key(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for name in self.columns:
            names.setdefault(name_key(name), []).append(name)
        return names


def is_text(column: pa.ChunkedArray) -> bool:
    return bool(pa.types.is_string(column.type))


def as_text(values: pa.Array) -> pa.Array:
    if pa.types.is_floating(values.type):
        # Whole numbers are often IDs in a column that a blank turned into floats: no exponent.
        whole = pc.and_(pc.equal(values, pc.floor(values)), pc.less(pc.abs(values), 2.0**53))
        digits = values.cast(pa.int64(), safe=False).cast(pa.string())
        return pc.if_else(whole, digits, values.cast(pa.string()))
    return values.cast(pa.string())


def named(names: Sequence[str], columns: Sequence[pa.ChunkedArray]) -> dict[str, pa.ChunkedArray]:
    """Columns under tidy, different names. One with neither name nor values is a stray separator."""
    result: dict[str, pa.ChunkedArray] = {}
    for position, (raw, column) in enumerate(zip(names, columns, strict=True), start=1):
        if not tidy(raw) and column.null_count == len(column):
            continue
        name = tidy(raw) or f"column {position}"
        if name in result:
            detail = f"Column {position} repeats the name {quoted(name)}."
            raise BadInput(detail, field="file", remedy="Rename or remove one of the two.")
        result[name] = column
    return result


def no_rows() -> BadInput:
    remedy = "Send a header of column names, then one row per applicant."
    return BadInput("The table has no rows of data.", field="file", remedy=remedy, code="empty-table")


def unreadable(what: str) -> BadInput:
    remedy = "Save the table as CSV (plain or gzipped), xlsx, Parquet, SAS or Stata, with no password."
    return BadInput(f"The file is {what}.", field="file", remedy=remedy, code="unreadable-file")
