"""Read a column of numbers, however they are spelled."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cldd_core.books import conventions
from cldd_core.books.cells import SHEET_ERRORS, Table, is_text
from cldd_core.books.spelling import quoted

MAX_AMOUNT = 1e15  # ample in any currency, and sums of squares stay finite

_CURRENCY = r"(?:(?:us|[acr])?\p{Sc}|usd|eur|gbp|chf|jpy|cad|aud|inr|cny|sek|nok|dkk|pln|brl)"
_PLAIN = r"^[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?$"
_PARTS = r"^(?P<figure>[-+]?[.,]?\d(?:[\d.,' ]*\d)?\.?(?:e[-+]?\d+)?) ?(?P<unit>%|[\pL][\pL/.]*\d?)?$"
_GROUPED = r"^[-+]?[1-9]\d{{0,2}}(?:[{0}' ]\d{{2,3}})*[{0}' ]\d{{3}}(?:[{1}]\d*)?$"
_PROGRAM_BLANKS = ("NA", "N/A", "NULL", "null", "None", ".", "?")
_MULTIPLES = frozenset({"k", "m", "mm", "mn", "bn", "thousand", "million"})
_REWRITES = (
    ("[\u2212\u2013]", "-"),
    ("\u2019", "'"),
    (rf"^([-+(]?) ?{_CURRENCY} ?| ?{_CURRENCY}(\)?)$", r"\1\2"),
    (r"^\((.+)\)$|^([\d.,' ]*\d) ?-$", r"-\1\2"),  # Negatives as accountants write them.
    ("^true$", "1"),
    ("^false$", "0"),
)


@dataclass(frozen=True)
class Reading:
    values: NDArray[np.float64]
    """NaN for a blank or a stray cell."""
    stray: NDArray[np.bool_]
    """The cells that are neither a finite number nor blank."""


def numbers(table: Table, name: str) -> NDArray[np.float64]:
    """A column that must hold numbers, with NaN for a blank."""
    reading = read_numbers(table, name)
    table.refuse(name, reading.stray, "which is not a number", "Correct it, or list it under `blank`.")
    return reading.values


def amounts(table: Table, name: str, funded: NDArray[np.bool_]) -> NDArray[np.float64]:
    amount = numbers(table, name)
    table.refuse(name, amount < 0, "and an amount cannot be negative", "Correct it.")
    table.refuse(name, amount > MAX_AMOUNT, f"and no loan is larger than {MAX_AMOUNT:g}", "Correct it.")
    table.refuse(
        name,
        np.isnan(amount) & funded,
        "but a funded loan has an amount",
        "Fill it in, or leave out `amount`.",
    )
    return amount


def weights(table: Table, name: str) -> NDArray[np.float64]:
    weight = numbers(table, name)
    sound = (weight >= 1e-9) & (weight <= 1e12)
    table.refuse(name, ~sound, "where a weight above zero is needed", "Correct it.")
    return weight


def read_numbers(table: Table, name: str) -> Reading:
    column = table.columns[name]
    if is_text(column):
        values = _plain_numbers(table, name)
    else:
        values = None if pa.types.is_timestamp(column.type) else _floats(column)
    if values is not None and not table.options.blank and not np.isinf(values).any():
        return Reading(values, np.zeros(len(values), bool))
    return _spelled_numbers(table, name)


def share_of_numbers(table: Table, name: str) -> float:
    """About how many of a column's filled cells look like numbers, from a sample."""
    filled = table.figures(table.sample(name)).drop_null()
    return float(looks_numeric(filled).mean()) if len(filled) else 1.0


def looks_numeric(figures: pa.Array) -> NDArray[np.bool_]:
    return _matches(_rewritten(figures).fill_null(""), _PARTS)


def _floats(column: pa.Array | pa.ChunkedArray) -> NDArray[np.float64]:
    return np.asarray(column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False), np.float64)


def _plain_numbers(table: Table, name: str) -> NDArray[np.float64] | None:
    """The quick way, for a column that a program wrote: no grouping, signs or units."""
    column = table.columns[name]
    absent = pc.is_in(column, pa.array(_PROGRAM_BLANKS))
    if pc.any(absent).as_py():
        column = pc.if_else(absent, None, column)
    mark = table.options.decimal or table.mark
    if mark != "point" and pc.any(pc.match_substring(column, ".")).as_py():
        return None
    try:
        return _floats(pc.replace_substring(column, ",", ".") if mark == "comma" else column)
    except pa.ArrowInvalid:
        return None


def _spelled_numbers(table: Table, name: str) -> Reading:
    distinct, codes = table.distinct(name)
    cells = table.figures(distinct)
    blank = np.asarray(cells.is_null())
    if errors := int(_among(pc.utf8_lower(distinct), SHEET_ERRORS)[codes].sum()):
        table.notes.append(f"Column {quoted(name)}: spreadsheet errors were read as blanks ({errors:,}).")

    parts = pc.extract_regex(_rewritten(cells), _PARTS)
    figures, units = (pc.struct_field(parts, part).fill_null("") for part in ("figure", "unit"))
    if is_text(table.columns[name]):
        figures = _with_point(figures, _mark(table, name, figures, codes))
    valid = _matches(figures, _PLAIN) & ~blank & ~_among(units, _MULTIPLES)

    # Every number must carry the same unit (`36 months`); only a zero may go without.
    units = pc.replace_substring_regex(units, r"(\pL{3})s$", r"\1").dictionary_encode()
    unit_codes = units.indices.to_numpy()
    weights = np.bincount(codes, minlength=len(cells)) * valid
    usual = int(np.bincount(unit_codes, weights).argmax())
    unit = units.dictionary[usual].as_py()
    valid &= (unit_codes == usual) | _matches(figures, r"^0\.?0*$")
    if unit == "%" and table.options.percent == "fraction":
        # Shifting the exponent gives exactly the number that 0.1049 does; dividing by 100 does not.
        figures = pc.binary_join_element_wise(figures, "e-2", "")
        valid &= _matches(figures, _PLAIN)
        table.notes.append(f"Column {quoted(name)}: percentages were read as fractions (12% is 0.12).")
    elif unit and valid.any():
        table.notes.append(f"Column {quoted(name)}: numbers were read without their unit {quoted(unit)}.")

    values = _floats(pc.if_else(valid, figures, None))
    finite = np.isfinite(values)
    return Reading(np.where(finite, values, np.nan)[codes], (~finite & ~blank)[codes])


def _mark(table: Table, name: str, figures: pa.Array, codes: NDArray[np.int32]) -> conventions.Mark:
    if table.options.decimal:
        return table.options.decimal
    own = conventions.decimal_mark(figures)
    either = _matches(figures, conventions.EITHER_MARK)
    # One mistyped cell must not turn a column of thousands into decimals.
    outvoted = 2 * either.sum() > conventions.count(figures, "[.,]")
    mark = (table.mark or own) if outvoted else (own or table.mark)
    if mark is None:
        problem = "which could be a decimal or a number of thousands"
        table.refuse(name, either[codes], problem, "Set `decimal` to point or comma.")
    return mark or "point"


def _with_point(figures: pa.Array, mark: conventions.Mark) -> pa.Array:
    """Figures with a decimal point and no grouping. One that breaks the convention is emptied."""
    group, decimal = (",", ".") if mark == "point" else (".", ",")
    grouped = _matches(figures, _GROUPED.format(group, decimal))
    bare = pc.replace_substring_regex(figures, f"[{group}' ]", "")
    kept = pc.if_else(grouped | pc.equal(bare, figures).to_numpy(zero_copy_only=False), bare, "")
    return pc.replace_substring(kept, decimal, ".")


def _rewritten(cells: pa.Array) -> pa.Array:
    for pattern, replacement in _REWRITES:
        if conventions.count(cells, pattern):
            cells = pc.replace_substring_regex(cells, pattern, replacement)
    return cells


def _among(cells: pa.Array, values: frozenset[str]) -> NDArray[np.bool_]:
    return np.asarray(pc.is_in(cells, pa.array(list(values))), bool)


def _matches(cells: pa.Array, pattern: str) -> NDArray[np.bool_]:
    return np.asarray(pc.match_substring_regex(cells, pattern), bool)
