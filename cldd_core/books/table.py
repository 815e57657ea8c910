"""The one way in for users' tables. A file's format is told by its content, never its name."""

import gzip
import zipfile
import zlib
from collections.abc import Collection
from pathlib import Path
from typing import IO, cast

import pyarrow as pa
from python_calamine import CalamineError

from cldd_core.books import limits
from cldd_core.books.cells import Table
from cldd_core.books.delimited import read_delimited
from cldd_core.books.spec import MAX_FILE_BYTES, TableOptions
from cldd_core.books.typed import from_frame, read_parquet
from cldd_core.books.workbook import read_workbook
from cldd_core.errors import BadInput

__all__ = ["Table", "from_frame", "read_table"]

_DAMAGE = (pa.ArrowException, OSError, EOFError, zlib.error, zipfile.BadZipFile, CalamineError, RuntimeError)
_REMEDY = "Save the table again as CSV (plain or gzipped), xlsx or Parquet, with no password."


def read_table(path: Path, options: TableOptions | None = None, *, expect: Collection[str] = ()) -> Table:
    """Read a file's cells. `expect` names columns it should have, which helps to find the header."""
    path = Path(path)
    if not path.is_file():
        raise BadInput(f"There is no file {str(path)!r}.", field="file", remedy="Check the path.")
    limits.check(path.stat().st_size, MAX_FILE_BYTES, "bytes")
    try:
        table = _read(path, options or TableOptions(), expect)
    except MemoryError:
        raise
    except _DAMAGE as error:
        cause = str(error).replace(str(path), "the file")
        detail = f"The file is damaged or is not a table: {cause[:150]!r}."
        raise BadInput(detail, field="file", remedy=_REMEDY, code="unreadable-file") from None
    limits.check_shape(len(table), len(table.columns))
    return table


def _read(path: Path, options: TableOptions, expect: Collection[str]) -> Table:
    with path.open("rb") as stream:
        magic = stream.read(5)
    if magic == b"PAR1\x15":
        return read_parquet(path, options)
    if magic.startswith(b"PK\x03\x04"):
        return read_workbook(path, options, expect)
    if magic.startswith(b"\xd0\xcf\x11\xe0"):
        detail = "The file is an old (xls) or password-protected workbook."
        raise BadInput(detail, field="file", remedy=_REMEDY, code="unreadable-file")
    if magic.startswith(b"\x1f\x8b"):
        with gzip.open(path) as unpacked:
            limits.check_stream(unpacked)
        return read_delimited(lambda: cast(IO[bytes], gzip.open(path)), options, expect)
    return read_delimited(lambda: path.open("rb"), options, expect)
