"""Converting tables for upload, and reading downloaded ones."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import IO, TYPE_CHECKING

from cldd_core.errors import BadInput

if TYPE_CHECKING:
    import pandas as pd

type TableSource = "pd.DataFrame | str | PathLike[str]"


@contextmanager
def as_file(table: TableSource) -> Iterator[IO[bytes]]:
    """A file's own bytes, or a DataFrame as Parquet."""
    if not isinstance(table, str | PathLike):
        yield _parquet(table)
    elif Path(table).is_file():
        with Path(table).open("rb") as file:
            yield file
    else:
        raise BadInput(f"There is no file {str(table)!r}.", field="file", remedy="Check the path.")


def _parquet(frame: pd.DataFrame) -> IO[bytes]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    from cldd_core.books.spec import TableOptions
    from cldd_core.books.table import from_frame

    # Not `to_parquet`, which stops at a column of mixed objects or a name that is not text.
    file = io.BytesIO()
    pq.write_table(pa.table(dict(from_frame(frame, TableOptions()).columns)), file)
    return file


def from_csv(content: bytes, ids_first: bool = False) -> pd.DataFrame:
    """Read a CSV file from the service, removing the escapes that guard against spreadsheet formulas."""
    import pandas as pd

    from cldd_core.tidy import FORMULA

    guard = f"^'{FORMULA}"
    types = {0: str} if ids_first else None
    # Read in one pass: chunked reading can give one column both numbers and text.
    table = pd.read_csv(
        io.BytesIO(content), dtype=types, keep_default_na=False, na_values=[""], low_memory=False
    )
    for name in table.columns[table.dtypes == "str"]:
        if table[name].str.startswith("'").any():  # replacing takes ten times as long as reading
            table[name] = table[name].str.replace(guard, r"\1", regex=True)
    table.columns = table.columns.str.replace(guard, r"\1", regex=True)
    return table.set_index(table.columns[0]) if ids_first else table
