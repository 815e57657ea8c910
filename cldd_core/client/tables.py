"""Converting tables for upload, and reading downloaded ones."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Protocol

from cldd_core.errors import BadInput

if TYPE_CHECKING:
    import pandas as pd

type TableSource = "pd.DataFrame | ArrowTable | str | PathLike[str]"


class ArrowTable(Protocol):
    """A polars DataFrame, an Arrow table or the like."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


@contextmanager
def as_file(table: TableSource) -> Iterator[IO[bytes]]:
    """A file's own bytes, or a table in memory as Parquet."""
    if not isinstance(table, str | PathLike):
        yield _parquet(table)
    elif Path(table).is_file():
        with Path(table).open("rb") as file:
            yield file
    else:
        raise BadInput(f"There is no file {str(table)!r}.", field="file", remedy="Check the path.")


def _parquet(frame: object) -> IO[bytes]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    from cldd_core.books.cells import as_text
    from cldd_core.books.spec import TableOptions
    from cldd_core.books.table import from_frame

    # Not `to_parquet`, which stops at a column of mixed objects or a name that is not text.
    file, table = io.BytesIO(), from_frame(frame, TableOptions())
    columns = dict(table.columns)
    for name in table.codes & columns.keys():  # Parquet marks only text as categories
        if not pa.types.is_timestamp(columns[name].type):
            columns[name] = as_text(columns[name].combine_chunks()).dictionary_encode()
    pq.write_table(pa.table(columns), file)
    return file


def from_csv(content: bytes, ids_first: bool = False) -> pd.DataFrame:
    """Read a CSV file from the service, removing the escapes that guard against spreadsheet formulas."""
    import pandas as pd

    from cldd_core.tidy import FORMULA

    guard = f"^'{FORMULA}"
    types = dict.fromkeys({0, *_quoted_columns(content)}, str) if ids_first else None
    # Read in one pass: chunked reading can give one column both numbers and text.
    table = pd.read_csv(
        io.BytesIO(content), dtype=types, keep_default_na=False, na_values=[""], low_memory=False
    )
    for name in table.columns[table.dtypes == "str"]:
        if table[name].str.startswith("'").any():  # replacing takes ten times as long as reading
            table[name] = table[name].str.replace(guard, r"\1", regex=True)
    table.columns = table.columns.str.replace(guard, r"\1", regex=True)
    return table.set_index(table.columns[0]) if ids_first else table


def _quoted_columns(content: bytes) -> set[int]:
    """A frame's features quote all text and no number, so that a code such as "007" can stay as it is."""
    rows = csv.reader(io.TextIOWrapper(io.BytesIO(content), "utf-8", newline=""), quoting=csv.QUOTE_STRINGS)
    unseen, quoted = set(range(len(next(rows)))), set()
    for row in rows:
        filled = {place for place in unseen if row[place] is not None}
        quoted |= {place for place in filled if isinstance(row[place], str)}
        if not (unseen := unseen - filled):
            break
    return quoted
