"""Read a column of dates, however they are spelled. Times with an offset become UTC."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cldd_core.books import conventions
from cldd_core.books.cells import Table
from cldd_core.books.day_numbers import (
    LENDING,
    LIFETIME,
    Era,
    Times,
    certain_origin,
    from_origin,
    typical_days,
)
from cldd_core.books.spec import DateOrigin
from cldd_core.books.spelling import quoted

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_GAP = r"[-/., ]+"
_SHAPES = (
    r"(?:19|20)\d\d[-/.]\d\d?[-/.]\d\d?",
    r"(?:19|20)\d\d[-/](?:0[1-9]|1[0-2])",
    r"\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d)",
    r"\d\d?/(?:19|20)\d\d",
    rf"\d\d?(?:st|nd|rd|th)?(?:{_GAP})?{_MONTH}(?:{_GAP})?\d{{2,4}}",
    rf"{_MONTH}{_GAP}(?:\d\d?(?:st|nd|rd|th)?{_GAP})?\d{{2,4}}",
)
_CLOCK = (
    r"[t ,:]+(?P<hour>[01]?\d|2[0-3]):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d)(?:[.,]\d+)?)?"
    r" ?(?P<half>[ap]m)?"
    r" ?(?:z|utc|gmt)?(?:(?P<sign>[-+])(?P<ahead>\d\d):?(?P<ahead_minutes>\d\d)?)?"
)
_DATE = rf"^(?P<day>{'|'.join(_SHAPES)}|\d+(?:\.\d+)?)(?:{_CLOCK})?$"
WRITTEN_DATE = rf"^(?:{'|'.join(_SHAPES)})(?:{_CLOCK})?$"
_FORMATS = ("%Y-%m-%d", "%d-%b-%Y", "%b-%d-%Y", "%d-%b-%y", "%b-%d-%y", "%b-%Y", "%b-%y", "%Y-%m", "%m-%Y")
_ORDERED = {"day-first": ("%d-%m-%Y", "%d-%m-%y"), "month-first": ("%m-%d-%Y", "%m-%d-%y")}
_DATE_NAME = re.compile(r"(?i)(^|[ _.-])(date|datum)|date$|[ _.-](d|dt|at|on|timestamp)$")
# Under a date's name, a smaller number is more likely an amount, as in `paid_to_date`.
_LEAST_DAY_NUMBER = 20_000


def named_as_date(name: str) -> bool:
    return bool(_DATE_NAME.search(name))


def holds_dates(table: Table, name: str) -> bool:
    """Whether most cells are written as dates. Plain numbers count only under a name for a date."""
    if pa.types.is_timestamp(table.columns[name].type):
        return True
    cells = table.figures(table.sample(name)).drop_null()
    if named_as_date(name) and len(cells) and conventions.count(cells, r"^\d+(\.\d+)?$") == len(cells):
        counts = _counts(cells)
        counted = ~np.isnat(from_origin(counts, "unix")) & (counts > _LEAST_DAY_NUMBER)
        return bool((counted | ~np.isnat(_days(cells, ()))).all())
    return 2 * conventions.count(cells, WRITTEN_DATE) > len(cells)


def dates(table: Table, name: str, era: Era = LIFETIME) -> Times:
    """Times to the second, with NaT for a blank."""
    if pa.types.is_timestamp(table.columns[name].type):
        return np.asarray(table.columns[name].to_numpy(), "datetime64[s]")
    distinct, codes = table.distinct(name)
    cells = table.figures(distinct)
    parts = pc.extract_regex(cells, _DATE)
    days = pc.struct_field(parts, "day").dictionary_encode()
    spellings = pa.concat_arrays([days.dictionary, pa.array([""])])
    day_codes = days.indices.fill_null(len(spellings) - 1).to_numpy()

    order = table.options.date_order or conventions.date_order(spellings) or table.date_order
    readings = [_days(spellings, formats) for key, formats in _ORDERED.items() if order in (None, key)]
    differ = readings[0].astype(np.int64) != readings[-1].astype(np.int64)
    problem = "and the file does not settle whether days or months come first"
    table.refuse(name, differ[day_codes][codes], problem, "Set `date_order` to day-first or month-first.")

    counts = np.where(np.isnat(readings[0]), _counts(spellings), np.nan)
    if origin := _origin(table, name, counts[day_codes][codes], era):
        readings[0] = np.where(np.isnan(counts), readings[0], from_origin(counts, origin))
    times: Times = readings[0][day_codes] + _clock(parts)
    stray = np.isnat(times) & np.asarray(cells.is_valid())
    table.refuse(
        name, stray[codes], "which is not a date", "Write it as 2024-01-31, or list it under `blank`."
    )
    return times[codes]


def decision_dates(table: Table, name: str) -> Times:
    times = dates(table, name, LENDING)
    table.refuse(
        name, np.isnat(times), "where the decision's date is needed", "Fill it in, or remove the row."
    )
    return times


def _origin(table: Table, name: str, counts: NDArray[np.float64], era: Era) -> DateOrigin | None:
    """What a column's plain numbers count from, or None if it has none that could be dates."""
    numbered = ~np.isnan(counts)
    typical = typical_days(counts[numbered][:: len(counts) // 10_000 + 1])
    if not typical or table.options.date_origin:
        return table.options.date_origin
    origin = certain_origin(typical, era) or table.date_origin
    if origin is None:
        readings = ", or ".join(f"{day} as {name} dates" for name, day in typical.items())
        problem = f"and the file does not settle what its numbers count from: they centre on {readings}"
        raise table.error(
            name, int(numbered.argmax()), problem, f"Set `date_origin` to {' or '.join(typical)}."
        )
    if era == LENDING:
        table.date_origin = origin
    table.notes.append(f"Column {quoted(name)} was read as {origin} dates, around {typical.get(origin)}.")
    return origin


def _counts(spellings: pa.Array) -> NDArray[np.float64]:
    return pd.to_numeric(pd.Series(spellings, dtype="str"), errors="coerce").to_numpy(np.float64)


def _days(spellings: pa.Array, ordered: tuple[str, ...]) -> Times:
    texts = pd.Series(spellings, dtype="str")
    days = np.full(len(texts), np.datetime64("NaT", "s"))
    dashed = (
        texts.str.replace(r"^((?:19|20)\d\d)(\d\d)(\d\d)?$", r"\1-\2-\3", regex=True)
        .str.replace(r"(\d)(?:st|nd|rd|th)", r"\1", regex=True)
        .str.replace(r"([a-z]{3})[a-z]*", r"-\1-", regex=True)
        .str.replace(_GAP, "-", regex=True)
        .str.strip("-")
    )
    for layout in (*_FORMATS, *ordered):
        if (unread := np.isnat(days)).any():
            days[unread] = pd.to_datetime(dashed[unread], format=layout, errors="coerce").to_numpy(
                "datetime64[s]"
            )
    return days


def _clock(parts: pa.Array) -> NDArray[np.timedelta64]:
    def text(part: str) -> pa.Array:
        return pc.struct_field(parts, part).fill_null("")

    def number(part: str) -> NDArray[np.int64]:
        return np.asarray(pc.utf8_lpad(text(part), 1, "0").cast(pa.int64()))

    def equals(part: str, value: str) -> NDArray[np.bool_]:
        return np.asarray(pc.equal(text(part), value))

    hours = np.where(equals("half", ""), number("hour"), number("hour") % 12 + 12 * equals("half", "pm"))
    ahead = (60 * number("ahead") + number("ahead_minutes")) * np.where(equals("sign", "-"), -1, 1)
    return np.asarray(60 * (60 * hours + number("minute") - ahead) + number("second"), "timedelta64[s]")
