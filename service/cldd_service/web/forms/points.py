"""A scorecard as the table that a spreadsheet holds: a line for each band, with its column and points."""

import csv
import io
import math
from typing import Any

from cldd_service.web.forms.fields import Field


class PointsTable(Field):
    widget = "code"

    def spell(self, value: Any) -> str:
        text = io.StringIO()
        write = csv.writer(text, lineterminator="\n").writerow
        for each in value:
            for category, points in each.get("values", {}).items():
                write([each["column"], f"={category}", points])
            for band in each.get("bands", []):
                below = band.get("below")
                write([each["column"], "rest" if below is None else f"<{below}", band["points"]])
            for special in ("missing", "other"):
                if each.get(special) is not None:
                    write([each["column"], special, each[special]])
        return text.getvalue()

    def parse(self, text: str) -> list[dict[str, Any]]:
        columns: dict[str, dict[str, Any]] = {}
        lines = csv.reader(text.splitlines(), delimiter="\t" if "\t" in text else ",", skipinitialspace=True)
        try:
            for line in filter(any, lines):
                column, band, points = (cell.strip() for cell in line)
                empty: dict[str, Any] = {"column": column, "values": {}, "bands": []}
                _add(columns.setdefault(column, empty), band, _finite(points))
        except ValueError, csv.Error:
            raise ValueError(
                f"Line {lines.line_num} is not a column, a new band and its points, as in `income, <30, 510`."
            ) from None
        return list(columns.values())


def _add(characteristic: dict[str, Any], band: str, points: float) -> None:
    if band == "rest" or band.startswith("<"):
        below = None if band == "rest" else _finite(band[1:])
        characteristic["bands"].append({"below": below, "points": points})
    elif band in ("missing", "other") and band not in characteristic:
        characteristic[band] = points
    elif band.startswith("=") and band[1:].strip() not in characteristic["values"]:
        characteristic["values"][band[1:].strip()] = points
    else:
        raise ValueError(band)


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return number
