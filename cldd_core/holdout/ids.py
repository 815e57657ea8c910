"""Row IDs on their way out to a team and back: the feature download, and matching a returned file."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from cldd_core.books.cells import Table
from cldd_core.books.labels import identifiers
from cldd_core.holdout.frame import GENERATED_ID, Frame
from cldd_core.specs.manifest import Manifest
from cldd_core.stats.arrays import Index
from cldd_core.tidy import FORMULA


def id_column(manifest: Manifest) -> str:
    return manifest.columns.id or GENERATED_ID


def features_csv(frame: Frame, manifest: Manifest) -> bytes:
    columns = [_inert(pa.array(frame.ids))]
    for _, values in frame.features.items():
        if values.dtype == "category":
            levels = _inert(pa.array(values.cat.categories, pa.large_string()))
            codes = values.cat.codes.to_numpy()
            columns.append(levels.take(pa.array(codes, mask=codes < 0)))
        else:
            columns.append(pa.array(values.to_numpy(), from_pandas=True))
    names = _inert(pa.array([id_column(manifest), *frame.features.columns])).to_pylist()
    sink = pa.BufferOutputStream()
    csv.write_csv(pa.table(columns, names=names), sink)
    return bytes(sink.getvalue())


def positions(table: Table, name: str, ids: "pd.Series[str]") -> Index:
    """Where each of a table's IDs is among `ids`, or -1. They may be spelled as the download has them."""
    given, plain = pa.array(identifiers(table, name, unique=True)), pa.array(ids)
    found = np.asarray(pc.index_in(given, plain).fill_null(-1), np.intp)
    if (found < 0).any():
        escaped = np.asarray(pc.index_in(given, _inert(plain)).fill_null(-1), np.intp)
        return escaped if (escaped >= 0).sum() > (found >= 0).sum() else found
    return found


def _inert(texts: pa.Array) -> pa.Array:
    """Text that a spreadsheet will not run. Quotes already in front gain one, so two IDs never merge."""
    return pc.replace_substring_regex(texts, f"^{FORMULA}", r"'\1", max_replacements=1)
