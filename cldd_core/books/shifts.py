"""Find rows whose cells have moved one column, though the row has the right number of them."""

from collections import Counter
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cldd_core.books.cells import Table, as_text, is_text
from cldd_core.books.dates import WRITTEN_DATE
from cldd_core.books.numbers import looks_numeric
from cldd_core.books.spelling import quoted
from cldd_core.errors import BadInput

_MOST_EXAMINED = 1000
_USUAL_SHARE = 0.6


def refuse_shifted_rows(table: Table) -> None:
    """A shift carries a word or a date into a neighbouring column of numbers, so only those are searched."""
    names = list(table.columns)
    samples = [table.sample(name, 200) for name in names]
    usual = [_usual(_kinds(table, sample)) for sample in samples]
    borders = {
        place
        for left, right in pairwise(range(len(names)))
        for place, other in ((left, right), (right, left))
        if usual[place] == "number"
        and usual[other] in ("word", "date")
        and is_text(table.columns[names[place]])
    }
    suspects = sorted({row for place in borders for row in _not_numbers(table, names[place])})[
        :_MOST_EXAMINED
    ]
    if not suspects:
        return
    cells = [as_text(column.take(suspects).combine_chunks()) for column in table.columns.values()]
    kinds = [_kinds(table, column) for column in cells]
    words = [set(sample.to_pylist()) for sample in samples]
    shifted = []
    for index, row in enumerate(suspects):
        found = [column[index] for column in kinds]
        misfits = _misfits(found, usual)
        for step in (-1, 1):
            # One odd cell is a typing error, unless it is a value of the next column and has left a gap
            # there.
            home = misfits[0] - step if misfits else -1
            moved = (
                0 <= home < len(names) and not found[home] and cells[misfits[0]][index].as_py() in words[home]
            )
            if (len(misfits) > 1 or moved) and _fits_when_moved_back(found, usual, step):
                shifted.append((row, misfits[0], step))
                break
    if shifted:
        raise _refusal(table, *shifted[0], len(shifted))


def _kinds(table: Table, cells: pa.Array) -> list[str | None]:
    plain = table.figures(cells)
    dated = np.asarray(pc.match_substring_regex(plain, WRITTEN_DATE).fill_null(False))
    kinds = np.select(
        [np.asarray(plain.is_null()), dated, looks_numeric(plain)], ["", "date", "number"], "word"
    )
    return [kind or None for kind in kinds.tolist()]


def _usual(kinds: list[str | None]) -> str | None:
    """None for a column that may hold anything."""
    counts = Counter(filter(None, kinds))
    return next((kind for kind, count in counts.items() if count >= _USUAL_SHARE * counts.total()), None)


def _not_numbers(table: Table, name: str) -> list[int]:
    try:
        table.columns[name].cast(pa.float64())
    except pa.ArrowInvalid:
        distinct, codes = table.distinct(name)
        odd = np.array([kind in ("word", "date") for kind in _kinds(table, distinct)])
        return np.flatnonzero(odd[codes])[:_MOST_EXAMINED].tolist()
    return []


def _misfits(found: list[str | None], usual: list[str | None]) -> list[int]:
    return [
        place
        for place, (kind, own) in enumerate(zip(found, usual, strict=True))
        if kind and own and kind != own
    ]


def _fits_when_moved_back(found: list[str | None], usual: list[str | None], step: int) -> bool:
    """Whether taking out the cell that was added, or putting back the one that was lost, mends the row."""
    first = _misfits(found, usual)[0]
    if step > 0:
        mended = [*found[:first], *found[first + 1 :], None]
    elif found[-1]:  # a lost cell leaves the last column empty
        return False
    else:
        mended = [*found[:first], None, *found[first:-1]]
    return not _misfits(mended, usual)


def _refusal(table: Table, row: int, place: int, step: int, count: int) -> BadInput:
    name = list(table.columns)[place]
    others = f" ({count:,}{' or more' * (count == _MOST_EXAMINED)} rows in all)" if count > 1 else ""
    side, cause = ("right", "a separator too many") if step > 0 else ("left", "a missing cell")
    return BadInput(
        f"Some rows are shifted by a column{others}: "
        f"on {table.where(row)} the cells have moved to the {side}, "
        f"so that {quoted(name)} has {quoted(table.columns[name][row].as_py())}.",
        field="file",
        remedy=f"Look for {cause} at or before that column, and correct or export those rows again.",
        code="shifted-rows",
    )
