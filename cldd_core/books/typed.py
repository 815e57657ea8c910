"""Take in tables whose columns already have types: Parquet and Arrow files, and tables in memory."""

import json
from collections.abc import Collection, Sequence
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from cldd_core.books import limits
from cldd_core.books.cells import Table, is_text, named, no_rows
from cldd_core.books.layout import skipped_empty
from cldd_core.books.spec import TableOptions
from cldd_core.books.spelling import quoted, tidy
from cldd_core.errors import BadInput

_DELTAS = {"DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"}
_LZ4_AND_ZSTD = (0x184D2204, 0xFD2FB528)


def read_parquet(stream: IO[bytes], options: TableOptions) -> Table:
    metadata = pq.read_metadata(stream)
    limits.check_shape(metadata.num_rows, metadata.num_columns)
    groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
    chunks = [group.column(index) for group in groups for index in range(group.num_columns)]
    limits.check_unpacked(sum(chunk.total_uncompressed_size for chunk in chunks))
    fields = metadata.schema.to_arrow_schema()
    limits.check_unpacked(
        metadata.num_rows * sum(metadata.schema.column(i).length for i in range(metadata.num_columns))
    )

    deltas = {chunk.path_in_schema for chunk in chunks if _DELTAS.intersection(chunk.encodings)}
    flat, notes = _flat(fields)

    # One long text on every row packs to nothing, so measure text before it is spelled out: in its
    # dictionary, or a few rows at a time in the encodings that Arrow cannot read as a dictionary.
    columns, text = [], 0
    dictionaries = list(set(flat) - deltas)
    # In nanoseconds, Spark's and Hive's 9999-12-31 would wrap round to 1816.
    with pq.ParquetFile(
        stream, read_dictionary=dictionaries, pre_buffer=False, coerce_int96_timestamp_unit="ms"
    ) as file:
        for name in flat:
            parts = []
            for batch in file.iter_batches(
                512 if name in deltas else 2**20, columns=[name], use_threads=False
            ):
                parts.append(batch.column(0))
                text += _text_bytes(parts[-1])
                limits.check_unpacked(text)
            columns.append(_from_period(pa.chunked_array(parts or [pa.nulls(0)]), fields.field(name)))
    return typed_table(flat, columns, options, notes, _categorical(fields))


def read_arrow(stream: IO[bytes], options: TableOptions) -> Table:
    """An Arrow IPC file, also called Feather."""
    limits.check_unpacked(_unpacked_size(stream))
    return _from_arrow(pa.ipc.open_file(stream).read_all(), options)


def _unpacked_size(stream: IO[bytes]) -> int:
    """Arrow has no call for this. In its files, each packed buffer comes after its true size, in 8 bytes."""
    size, last = 0, b""
    while block := stream.read(2**22):
        words = np.frombuffer(last + block[: len(block) // 8 * 8], "<u8")
        stated = words[:-1][np.isin(words[1:] & 0xFFFFFFFF, _LZ4_AND_ZSTD)]
        size, last = size + int(stated[stated < 2**44].sum()), block[-8:]
    return size


def _from_arrow(table: pa.Table, options: TableOptions) -> Table:
    limits.check_shape(*table.shape)
    table.validate(full=True)
    flat, notes = _flat(table.schema)
    fields = [
        (field, column)
        for field, column in zip(table.schema, table.columns, strict=True)
        if field.name in flat
    ]
    limits.check_unpacked(sum(_text_bytes(part) for _, column in fields for part in column.chunks))
    columns = [_from_period(column, field) for field, column in fields]
    return typed_table(flat, columns, options, notes, _categorical(table.schema))


def _flat(fields: pa.Schema) -> tuple[list[str], list[str]]:
    """The names of the columns that can be read, and a note on each of the others."""
    nested = [pa.types.is_nested(getattr(field.type, "storage_type", field.type)) for field in fields]
    return (
        [name for name, skipped in zip(fields.names, nested, strict=True) if not skipped],
        [_unread(name) for name, skipped in zip(fields.names, nested, strict=True) if skipped],
    )


def _categorical(fields: pa.Schema) -> set[str]:
    """Parquet keeps categories of numbers as plain numbers, and only pandas's own note tells them apart."""
    noted = (fields.pandas_metadata or {}).get("columns", [])
    return {field.name for field in fields if pa.types.is_dictionary(field.type)} | {
        each["field_name"] for each in noted if each["pandas_type"] == "categorical"
    }


def _from_period(column: pa.ChunkedArray, field: pa.Field) -> pa.ChunkedArray:
    """pandas stores a period as a count of months, say. It becomes the period's first moment."""
    noted = field.metadata or {}
    if getattr(field.type, "extension_name", None) == "pandas.period":  # once pandas has registered the type
        frequency = field.type.freq
    elif noted.get(b"ARROW:extension:name") == b"pandas.period":
        frequency = json.loads(noted[b"ARROW:extension:metadata"])["freq"]
    else:
        return column
    counts = column.cast(pa.int64()).fill_null(np.iinfo(np.int64).min).to_numpy()
    return _arrow(pd.Series(pd.PeriodIndex.from_ordinals(counts, freq=frequency)))


def from_frame(frame: object, options: TableOptions) -> Table:
    """A pandas DataFrame's columns and named index, or the columns of a polars or Arrow table."""
    if not isinstance(frame, pd.DataFrame):
        if hasattr(frame, "__arrow_c_stream__") and (hasattr(frame, "columns") or hasattr(frame, "schema")):
            return _from_arrow(pa.table(frame), options)
        detail = f"The table is a {type(frame).__name__}."
        remedy = "Pass a pandas or polars DataFrame, an Arrow table or a path. Collect a lazy one first."
        raise BadInput(detail, field="table", remedy=remedy)
    limits.check_shape(*frame.shape)
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    series: list[Any] = [pd.Series(frame.index.get_level_values(name), name=name) for name in levels]  # type: ignore[arg-type]
    series += [column for _, column in frame.items()]
    names = [" ".join(map(str, s.name)) if isinstance(s.name, tuple) else str(s.name) for s in series]
    categorical = {name for name, s in zip(names, series, strict=True) if s.dtype == "category"}
    return typed_table(names, [_arrow(column) for column in series], options, [], categorical)


def _arrow(column: pd.Series[Any]) -> pa.ChunkedArray:
    if isinstance(column.dtype, pd.SparseDtype):
        column = pd.Series(column.to_numpy())
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object)
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    try:
        values = pa.table({"values": pa.array(column, from_pandas=True)}).column(0)
        if not pa.types.is_nested(values.type) and not isinstance(values.type, pa.BaseExtensionType):
            return values
    except pa.ArrowException, OverflowError:
        pass  # Mixed or unusual objects are read as the text they print.
    return pa.chunked_array(
        [pa.array(column.map(str, na_action="ignore").astype(object), pa.string(), from_pandas=True)]
    )


def typed_table(
    names: Sequence[str],
    columns: Sequence[pa.ChunkedArray],
    options: TableOptions,
    notes: list[str],
    categorical: Collection[str] = (),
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
    cells = named(names, plain)
    untyped = all(map(is_text, plain))  # as `read_csv(dtype=str)` gives
    codes = {name for name, column in cells.items() if _holds_codes(column, untyped)} | set(
        map(tidy, categorical)
    )
    return Table(
        cells, options, lambda row: f"row {rows[row] + 1} of the data", notes=notes, codes=frozenset(codes)
    )


def _holds_codes(column: pa.ChunkedArray, untyped: bool) -> bool:
    """Digits that were kept as text are codes. Text such as `12.5%` or `36 months` is a spelled number."""
    if not is_text(column) or column.null_count == len(column):
        return False
    digits = pc.ascii_is_decimal(column)
    if pc.any(pc.and_(digits, pc.and_(pc.starts_with(column, "0"), pc.not_equal(column, "0")))).as_py():
        return True
    return not untyped and bool(pc.all(pc.or_(digits, pc.equal(column, ""))).as_py())


def _plain(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Text, integers, doubles, booleans or times: the types that the parsers know."""
    kind = column.type
    if pa.types.is_dictionary(kind):
        values = kind.value_type  # Arrow cannot spell out a dictionary of views, which polars gives
        values = pa.large_string() if pa.types.is_string_view(values) else values
        return _plain(column.cast(pa.dictionary(kind.index_type, values)).cast(values))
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
        if pa.types.is_primitive(values.type.value_type):
            return 0
        lengths = pc.binary_length(values.dictionary.cast(pa.large_binary()))
        return int(pc.sum(lengths.take(values.indices)).as_py() or 0)
    return 0 if pa.types.is_primitive(values.type) else int(values.nbytes)


def _unread(name: str) -> str:
    return f"Column {quoted(name)} holds lists or records and was not read."
