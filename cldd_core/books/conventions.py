"""What a set of cells shows about its writer's habits: the decimal mark and the order in dates."""

from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc

Mark = Literal["point", "comma"]
DateOrder = Literal["day-first", "month-first"]

_BEFORE, _AFTER = r"^[^\pL\d.,]*(?:[A-Z]{3} ?)?", r"(?:[eE][-+]?\d+)?[^\d.,]*$"
EITHER_MARK = _BEFORE + r"[1-9]\d{0,2}[.,]\d{3}[^\d.,]*$"
_POINT = _BEFORE + r"(?:[\d,'\pZ]*\.\d+|\d{1,3}(?:,\d{2,3})+,\d{3})" + _AFTER
_COMMA = _BEFORE + r"(?:(?:\d{1,3}(?:[.'\pZ]\d{3})+|\d*),\d+|\d{1,3}(?:\.\d{3}){2,})" + _AFTER

_ABOVE_12 = r"(?:1[3-9]|2\d|3[01])"
_YEAR = r"(?:\d{4}|\d\d)(?:[ T,]|$)"


def count(cells: pa.Array, pattern: str) -> int:
    return int(pc.sum(pc.match_substring_regex(cells, pattern)).as_py() or 0)


def decimal_mark(cells: pa.Array) -> Mark | None:
    """The mark of the cells that can be read only one way, if they agree."""
    clear = cells.filter(pc.invert(pc.match_substring_regex(cells, EITHER_MARK)))
    points, commas = count(clear, _POINT), count(clear, _COMMA)
    if points > 4 * commas:
        return "point"
    return "comma" if commas > 4 * points else None


def date_order(cells: pa.Array) -> DateOrder | None:
    """The order of the dates that can be read only one way, if they agree."""
    day_first = count(cells, rf"^\s*{_ABOVE_12}[/.-]\d\d?[/.-]{_YEAR}")
    month_first = count(cells, rf"^\s*\d\d?[/.-]{_ABOVE_12}[/.-]{_YEAR}")
    if day_first and month_first:
        return None
    if month_first:
        return "month-first"
    # Dates with dots are written day first wherever they are in use.
    return "day-first" if day_first or count(cells, r"^\s*\d\d?\.\d\d?\.\d{4}") else None
