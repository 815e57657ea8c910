"""A report's tidy table, as the bytes of `rows.csv`."""

import csv
import io
import re
from collections.abc import Mapping, Sequence

FORMULA = r"('*\s*[=+\-@])"
"""How text starts if it gets a quote in front. Quotes already there gain one, so that this can be undone."""


def rows_csv(rows: Sequence[Mapping[str, object]]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    columns = list(rows[0]) if rows else []
    writer.writerow(map(_spell, columns))
    writer.writerows([_spell(row[column]) for column in columns] for row in rows)
    return text.getvalue().encode()


def _spell(cell: object) -> object:
    if isinstance(cell, bool):
        return "true" if cell else "false"
    if isinstance(cell, str) and re.match(FORMULA, cell):
        return f"'{cell}"  # or a spreadsheet would run it as a formula
    return cell
