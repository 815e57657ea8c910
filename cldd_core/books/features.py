"""Read a column whose type is not known beforehand: numbers, categories, dates or free text."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cldd_core.books import conventions
from cldd_core.books.cells import BLANKS, Table, is_text
from cldd_core.books.dates import holds_dates, named_as_date
from cldd_core.books.numbers import Reading, read_numbers, share_of_numbers
from cldd_core.books.spec import ColumnType
from cldd_core.books.spelling import fold, quoted, tidy

Values = NDArray[np.float64] | pd.Categorical

_FEW = 20


@dataclass(frozen=True)
class Feature:
    type: ColumnType
    missing_share: float
    distinct: int
    values: Values | None = None
    """None for dates and free text, which `dates` and `categories` read if they are wanted."""


def read_feature(table: Table, name: str, *, keep_codes: bool = True) -> Feature:
    column = table.columns[name]
    if any(table.find(other, "categorical") == name for other in table.options.categorical):
        return described(categories(table, name))
    if pa.types.is_timestamp(column.type) or (named_as_date(name) and holds_dates(table, name)):
        return unread(table, name, "date")
    numeric = not is_text(column) or _starts_with_numbers(column) or share_of_numbers(table, name) >= 0.5
    if numeric and keep_codes and name in table.codes:
        table.notes.append(
            f"Column {quoted(name)} is typed as text or categories, and was kept so. For numbers, convert it."
        )
    elif numeric:
        noted = len(table.notes)
        reading = read_numbers(table, name)
        if not reading.stray.any():
            if is_text(column) and conventions.count(table.sample(name, 50), r"^0\d+$"):
                table.notes.append(
                    f"Column {quoted(name)} has leading zeros and was read as numbers. "
                    "If they are codes, list it under `categorical`."
                )
            return described(reading.values)
        del table.notes[noted:]
        if not holds_dates(table, name):
            _refuse_strays(table, name, reading)
    if holds_dates(table, name):
        return unread(table, name, "date")
    text = unread(table, name, "text")
    if text.distinct > max(_FEW, len(table) * (1 - text.missing_share) / 2):
        return text
    return described(categories(table, name))


def categories(table: Table, name: str) -> pd.Categorical:
    """Spellings that differ only in letter case or spacing are one category, under the commonest."""
    distinct, codes = table.distinct(name)
    texts = distinct.to_pylist()
    keys = [fold(text) for text in texts]
    counts = np.bincount(codes, minlength=len(texts))
    blanks = table.blanks(BLANKS)
    spelling: dict[str, str] = {}
    for index in np.argsort(-counts, kind="stable").tolist():
        if keys[index] not in blanks:
            spelling.setdefault(keys[index], tidy(texts[index]))
    position = {key: index for index, key in enumerate(sorted(spelling))}
    recoded = np.array([position.get(key, -1) for key in keys], np.int32)[codes]
    return pd.Categorical.from_codes(recoded, pd.Index([spelling[key] for key in position], dtype="str"))


def described(values: Values) -> Feature:
    if isinstance(values, pd.Categorical):
        missing, distinct = float(values.isna().mean()), len(values.categories)
        return Feature("category" if distinct else "empty", missing, distinct, values)
    filled = np.sort(values[~np.isnan(values)])
    distinct = int(np.count_nonzero(np.diff(filled))) + 1 if len(filled) else 0
    return Feature("number" if distinct else "empty", 1 - len(filled) / len(values), distinct, values)


def unread(table: Table, name: str, kind: ColumnType, blanks: frozenset[str] = BLANKS) -> Feature:
    """Count a column's cells without giving them a meaning, which cannot fail."""
    distinct, codes = table.distinct(name)
    cells = pc.utf8_lower(pc.utf8_trim_whitespace(distinct))
    blank = np.asarray(pc.is_in(cells, pa.array(list(blanks))))
    return Feature("empty" if blank.all() else kind, float(blank[codes].mean()), int((~blank).sum()))


def _starts_with_numbers(column: pa.ChunkedArray) -> bool:
    try:
        return bool(column.slice(0, 50).cast(pa.float64()).null_count < 25)
    except pa.ArrowInvalid:
        return False


def _refuse_strays(table: Table, name: str, reading: Reading) -> None:
    """Numbers with a few other cells are a damaged column. Bands and codes are categories."""
    _, codes = table.distinct(name)
    numeric = ~np.isnan(reading.values)
    strays, words = int(reading.stray.sum()), len(np.unique(codes[reading.stray]))
    share = strays / (strays + int(numeric.sum()))
    few_numbers = len(np.unique(reading.values[numeric])) <= _FEW
    bands = few_numbers and (share >= 0.3 or (share >= 0.02 and strays >= 5 * words))  # 0, 1, 2, 3+
    coded = words > _FEW and share >= 0.3 and not _has_percentages(table, name)  # 10115, SW1A
    if not is_text(table.columns[name]) or not (bands or coded):
        remedy = "Correct it or list it under `blank`; or list the column under `categorical` or `drop`."
        table.refuse(name, reading.stray, "unlike the numbers in the rest of it", remedy)
    example = quoted(table.columns[name][int(reading.stray.argmax())].as_py())
    table.notes.append(
        f"Column {quoted(name)} mixes numbers with values such as {example}, so it is not numeric."
    )


def _has_percentages(table: Table, name: str) -> bool:
    return bool(pc.any(pc.match_substring(table.sample(name), "%")).as_py())
