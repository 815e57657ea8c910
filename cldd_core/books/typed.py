"""Take in tables whose columns already have types: Parquet files and DataFrames."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from cldd_core.books import limits
from cldd_core.books.cells import Table, named, no_rows
from cldd_core.books.layout import skipped_empty
from cldd_core.books.spec import TableOptions
from cldd_core.books.spelling import quoted
from cldd_core.errors import BadInput

_DELTAS = {"DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"}


def read_parquet(path: Path, options: TableOptions) -> Table:
    metadata = pq.read_metadata(path)
    limits.check_shape(metadata.num_rows, metadata.num_columns)
    groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
    chunks = [group.column(index) for group in groups for index in range(group.num_columns)]
    limits.check_unpacked(sum(chunk.total_uncompressed_size for chunk in chunks))
    fields = metadata.schema.to_arrow_schema()
    limits.check_unpacked(
        metadata.num_rows * sum(metadata.schema.column(i).length for i in range(metadata.num_columns))
    )

    deltas = {chunk.path_in_schema for chunk in chunks if _DELTAS.intersection(chunk.encodings)}
    flat = [field.name for field in fields if not pa.types.is_nested(field.type)]
    notes = [_unread(field.name) for field in fields if pa.types.is_nested(field.type)]

    # One long text on every row packs to nothing, so measure text before it is spelled out: in its
    # dictionary, or a few rows at a time in the encodings that Arrow cannot read as a dictionary.
    columns, text = [], 0
    with pq.ParquetFile(path, read_dictionary=list(set(flat) - deltas), pre_buffer=False) as file:
        for name in flat:
            parts = []
            for batch in file.iter_batches(
                512 if name in deltas else 2**20, columns=[name], use_threads=False
            ):
                parts.append(batch.column(0))
                text += _text_bytes(parts[-1])
                limits.check_unpacked(text)
            columns.append(pa.chunked_array(parts or [pa.nulls(0)]))
    return _table(flat, columns, options, notes)


def from_frame(frame: pd.DataFrame, options: TableOptions) -> Table:
    """A DataFrame's columns, and its index where that has a name."""
    if not isinstance(frame, pd.DataFrame):
        detail = f"The table is a {type(frame).__name__}."
        raise BadInput(detail, field="table", remedy="Pass a pandas DataFrame.")
    limits.check_shape(*frame.shape)
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    series: list[Any] = [pd.Series(frame.index.get_level_values(name), name=name) for name in levels]  # type: ignore[arg-type]
    series += [column for _, column in frame.items()]
    names = [" ".join(map(str, s.name)) if isinstance(s.name, tuple) else str(s.name) for s in series]
    return _table(names, [_arrow(column) for column in series], options, [])


def _arrow(column: pd.Series[Any]) -> pa.ChunkedArray:
    if isinstance(column.dtype, pd.SparseDtype):
        column = pd.Series(column.to_numpy())
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object)
    try:
        values = pa.table({"values": pa.array(column, from_pandas=True)}).column(0)
        if not pa.types.is_nested(values.type) and not isinstance(values.type, pa.BaseExtensionType):
            return values
    except pa.ArrowException, OverflowError:
        pass  # Mixed or unusual objects are read as the text they print.
    return pa.chunked_array(
        [pa.array(column.map(str, na_action="ignore").astype(object), pa.string(), from_pandas=True)]
    )


def _table(
    names: Sequence[str], columns: Sequence[pa.ChunkedArray], options: TableOptions, notes: list[str]
) -> Table:
    if not columns or not len(columns[0]):
        raise no_rows()
    plain = [_plain(column) for column in columns]
    filled = np.zeros(len(plain[0]), bool)
    for column in plain:
        filled |= column.is_valid().to_numpy()
    rows = np.flatnonzero(filled)
    if not len(rows):
        raise no_rows()
    if empty := len(filled) - len(rows):
        notes.append(skipped_empty(empty))
        plain = [column.take(rows) for column in plain]
    return Table(named(names, plain), options, lambda row: f"row {rows[row] + 1} of the data", notes=notes)


def _plain(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Text, integers, doubles, booleans or times: the types that the parsers know."""
    kind = column.type
    if pa.types.is_dictionary(kind):
        return _plain(column.cast(kind.value_type))
    if pa.types.is_float64(kind):
        absent = pc.is_nan(column)
        return pc.if_else(absent, None, column) if pc.any(absent).as_py() else column
    if pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        # Through text, a float32 0.1 is 0.1 as in the CSV of the same table, and a long ID stays whole.
        text = column.cast(pa.string())
        return text if pa.types.is_decimal(kind) and not kind.scale else _plain(text.cast(pa.float64()))
    if pa.types.is_duration(kind):
        return pa.chunked_array([pa.array(column.to_numpy() / np.timedelta64(1, "D"), from_pandas=True)])
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return column.cast(pa.timestamp("s"), safe=False)
    if pa.types.is_integer(kind) or pa.types.is_boolean(kind):
        return column
    try:
        return column.cast(pa.string())
    except pa.ArrowException:  # Bytes, such as a UUID.
        return pa.chunked_array(
            [[None if value is None else str(value) for value in column.to_pylist()]], pa.string()
        )


def _text_bytes(values: pa.Array) -> int:
    if pa.types.is_dictionary(values.type):
        return int(pc.sum(pc.binary_length(values.dictionary).take(values.indices)).as_py() or 0)
    return 0 if pa.types.is_primitive(values.type) else int(values.nbytes)


def _unread(name: str) -> str:
    return f"Column {quoted(name)} holds lists or records and was not read."
