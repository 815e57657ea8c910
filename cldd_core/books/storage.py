"""A book as bytes, and the digest of its values."""

import hashlib
import json
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from cldd_core.books.book import Book
from cldd_core.books.spelling import fold, name_key
from cldd_core.canonical import digest_of

_FEATURE, _PROTECTED = "feature:", "protected:"
_TEXTS = ("ids", "entities")
_ARRAYS = (
    "funded",
    "known",
    "bad",
    "amount",
    "decided_at",
    "weight",
    "incumbent_score",
    "explore_probability",
    "test_outcome",
)


def to_bytes(book: Book) -> bytes:
    columns = {_FEATURE + name: _stored(book.features[name]) for name in book.features.columns}
    columns |= {_PROTECTED + name: _stored(values) for name, values in _protected(book).items()}
    columns |= {name: pa.array(values) for name, values in _present(book, _TEXTS + _ARRAYS).items()}
    sink = pa.BufferOutputStream()
    # Trying a dictionary on every column of numbers costs more time and memory than it saves in size.
    coded = [name for name, column in columns.items() if pa.types.is_dictionary(column.type)]
    table = pa.table(columns, metadata={"telling": json.dumps(book.telling)})
    pq.write_table(table, sink, compression="zstd", use_dictionary=coded, data_page_size=2**18)
    return bytes(sink.getvalue())


def from_bytes(content: bytes) -> Book:
    file = pq.ParquetFile(pa.BufferReader(content))
    features: dict[str, Any] = {}
    protected: dict[str, Any] = {}
    fields: dict[str, Any] = {"telling": tuple(json.loads(file.schema_arrow.metadata[b"telling"]))}
    for name in file.schema_arrow.names:
        column = file.read([name], use_threads=False).column(name)
        if name.startswith(_FEATURE):
            features[name.removeprefix(_FEATURE)] = column.to_pandas()
        elif name.startswith(_PROTECTED):
            protected[name.removeprefix(_PROTECTED)] = column.to_pandas()
        elif name in _TEXTS:
            fields[name] = pd.Series(column, dtype="str")
        else:
            values = column.to_numpy()
            fields[name] = values.astype("datetime64[s]") if name == "decided_at" else values
    fields["protected"] = pd.DataFrame(protected) if protected else None
    return Book(pd.DataFrame(features, index=pd.RangeIndex(file.metadata.num_rows), copy=False), **fields)


def book_digest(book: Book) -> str:
    """The same for the same values, whatever the file format, letter case or library version."""
    features = [[name_key(name), _feature_hash(book.features[name])] for name in book.features.columns]
    texts = {name: _text_hash(values) for name, values in _present(book, _TEXTS).items()}
    arrays = {name: _array_hash(values) for name, values in _present(book, _ARRAYS).items()}
    telling = [name_key(name) for name in book.telling]
    groups = {_PROTECTED + name_key(name): _feature_hash(values) for name, values in _protected(book).items()}
    return digest_of({"features": features, "telling": telling, **texts, **arrays, **groups})


def _protected(book: Book) -> dict[str, pd.Series[Any]]:
    return {} if book.protected is None else {name: book.protected[name] for name in book.protected.columns}


def _present(book: Book, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: getattr(book, name) for name in names if getattr(book, name) is not None}


def _stored(feature: pd.Series[Any]) -> pa.Array:
    # As a plain array, floats keep their NaN and need no copy.
    return pa.array(feature if feature.dtype == "category" else feature.to_numpy())


def _feature_hash(feature: pd.Series[Any]) -> object:
    if feature.dtype != "category":
        return _array_hash(feature.to_numpy())
    return [[fold(level) for level in feature.cat.categories], _array_hash(feature.cat.codes.to_numpy())]


def _array_hash(values: NDArray[Any]) -> str:
    if values.dtype.kind == "M":
        values = values.astype("datetime64[s]").astype(np.int64)
    numbers = np.add(values, 0.0, dtype="<f8")  # Adding zero turns -0.0 into 0.0.
    numbers[np.isnan(numbers)] = np.nan  # NaN has many bit patterns.
    return hashlib.sha256(numbers.data).hexdigest()


def _text_hash(values: pd.Series[str]) -> object:
    texts = pa.table({"text": values}).column(0).cast(pa.large_string()).combine_chunks()
    joined = pc.binary_join(pa.LargeListArray.from_arrays([0, len(texts)], texts), pa.scalar("", texts.type))
    return [
        _array_hash(pc.binary_length(texts).to_numpy()),
        hashlib.sha256(joined[0].as_buffer()).hexdigest(),
    ]
