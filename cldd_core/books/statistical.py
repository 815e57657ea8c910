"""Read the files of SAS and Stata."""

import re
from collections.abc import Mapping
from typing import IO, Any

import pandas as pd

from cldd_core.books import limits
from cldd_core.books.cells import Table, unreadable
from cldd_core.books.spec import TableOptions
from cldd_core.books.spelling import quoted
from cldd_core.books.typed import from_frame
from cldd_core.errors import BadInput

_READERS = {
    rb"\x00{12}\xc2\xea\x81\x60\xb3\x14\x11\xcf": "read_sas7bdat",
    rb"HEADER RECORD\*{7}LIB": "read_xport",
    rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01": "read_dta",
}


def reader_for(magic: bytes) -> str | None:
    return next((reader for start, reader in _READERS.items() if re.match(start, magic)), None)


def read(stream: IO[bytes], reader: str, options: TableOptions) -> Table:
    import pyreadstat

    def call(**how: object) -> tuple[pd.DataFrame, Any]:
        stream.seek(0)
        try:
            return getattr(pyreadstat, reader)(stream, encoding=options.encoding, **how)  # type: ignore[no-any-return]
        except UnicodeError as error:
            detail = f"The file's text cannot be read: {error!s:.120}."
            raise BadInput(
                detail, field="encoding", remedy="Set `encoding`, for example to cp1252."
            ) from None
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, OverflowError, ValueError) as error:
            raise unreadable(f"a damaged SAS or Stata file: {str(error)[:150]!r}") from None

    _, about = call(metadataonly=True)
    # A transport file does not state its rows, and is never packed.
    limits.check_shape(rows := about.number_rows or 0, about.number_columns)
    limits.check_unpacked(rows * sum(about.variable_storage_width.values()))
    most = min(limits.MAX_ROWS, limits.MAX_CELLS // max(about.number_columns, 1))
    frame, about = call(row_limit=most + 1)
    labelled = _apply_labels(frame, about.variable_value_labels)
    table = from_frame(frame, options)
    table.notes.extend(f"Column {quoted(name)} was read by its value labels." for name in labelled)
    return table


def _apply_labels(frame: pd.DataFrame, labels: Mapping[str, Mapping[Any, str]]) -> list[str]:
    """A column whose every value has a label is categories. One with a few labels stays numbers."""
    whole = [name for name in labels if frame[name].dropna().isin(list(labels[name])).all()]
    for name in whole:
        frame[name] = frame[name].map(labels[name]).astype("category")
    return whole
