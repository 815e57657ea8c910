"""The one way in for users' tables. A file's format is told by its content, never its name."""

import gzip
import os
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

import pyarrow as pa
from python_calamine import CalamineError

from cldd_core.books import limits, statistical
from cldd_core.books.cells import Table, unreadable
from cldd_core.books.delimited import read_delimited
from cldd_core.books.shifts import refuse_shifted_rows
from cldd_core.books.spec import MAX_FILE_BYTES, TableFile, TableOptions
from cldd_core.books.typed import from_frame, read_arrow, read_parquet
from cldd_core.books.workbook import read_workbook
from cldd_core.errors import BadInput, is_full_disk

__all__ = ["Table", "from_frame", "read_table"]

_DAMAGE = (pa.ArrowException, OSError, EOFError, zlib.error, zipfile.BadZipFile, CalamineError, RuntimeError)
_NOT_READ = {
    b"\xd0\xcf\x11\xe0": "an old (xls) or password-protected workbook",
    b"%PDF-": "a PDF document",
    b"$FL2": "an SPSS file",
    b"**COMPRESSED**": "a SAS CPORT file, which only SAS reads",
}


def read_table(
    file: TableFile, options: TableOptions | None = None, *, expect: Collection[str] = ()
) -> Table:
    """Read a file's cells. `expect` names columns it should have, which helps to find the header."""
    with _opened(file) as stream:
        limits.check(stream.seek(0, os.SEEK_END), MAX_FILE_BYTES, "bytes")
        try:
            table = _read(stream, options or TableOptions(), expect)
        except MemoryError:
            raise
        except _DAMAGE as error:
            if is_full_disk(error):
                raise
            raise unreadable(f"damaged or is not a table: {str(error)[:150]!r}") from None
    limits.check_shape(len(table), len(table.columns))
    refuse_shifted_rows(table)
    return table


@contextmanager
def _opened(file: TableFile) -> Iterator[IO[bytes]]:
    if not isinstance(file, str | os.PathLike):
        yield file
    elif Path(file).is_file():
        with Path(file).open("rb") as stream:
            yield stream
    else:
        raise BadInput(f"There is no file {str(file)!r}.", field="file", remedy="Check the path.")


def _read(stream: IO[bytes], options: TableOptions, expect: Collection[str]) -> Table:
    stream.seek(0)
    magic = stream.read(32)
    stream.seek(0)
    if magic.startswith(b"PAR1\x15"):
        return read_parquet(stream, options)
    if magic.startswith(b"ARROW1\0\0"):
        return read_arrow(stream, options)
    if magic.startswith(b"PK\x03\x04"):
        return read_workbook(stream, options, expect)
    if reader := statistical.reader_for(magic):
        return statistical.read(stream, reader, options)
    for start, what in _NOT_READ.items():
        if magic.startswith(start):
            raise unreadable(what)
    if magic.startswith(b"\x1f\x8b"):
        with gzip.open(stream) as unpacked:
            limits.check_stream(unpacked)
            unpacked.seek(0)
            return read_delimited(cast(IO[bytes], unpacked), options, expect)
    return read_delimited(stream, options, expect)
