"""The largest table that is read. Readers check these before they allocate."""

from io import BufferedIOBase
from typing import IO

from cldd_core.errors import TooLarge

MAX_ROWS = 2_000_000
MAX_COLUMNS = 1_000
MAX_CELLS = 150_000_000
MAX_SHEET_CELLS = 20_000_000
MAX_UNPACKED_BYTES = 2**30

_REMEDY = "Send a sample of the rows, or fewer columns."


def check(count: int, limit: int, unit: str) -> None:
    if count > limit:
        raise TooLarge(f"The table is over the limit of {limit:,} {unit}.", field="file", remedy=_REMEDY)


def check_shape(rows: int, columns: int) -> None:
    check(rows, MAX_ROWS, "rows")
    check(columns, MAX_COLUMNS, "columns")
    check(rows * columns, MAX_CELLS, "cells")


def check_unpacked(size: int) -> None:
    check(size, MAX_UNPACKED_BYTES, "bytes when unpacked")


def check_stream(stream: IO[bytes] | BufferedIOBase) -> None:
    """Unpack without keeping anything: the size that an archive declares may be false."""
    size = 0
    while block := stream.read(2**20):
        size += len(block)
        check_unpacked(size)
