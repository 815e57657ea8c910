"""A report's tidy table, as the bytes of `rows.csv`."""

import csv
import io
from collections.abc import Mapping, Sequence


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
    if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{cell}"  # or a spreadsheet would run it as a formula
    return cell
