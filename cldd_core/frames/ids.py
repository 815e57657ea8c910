"""A frame's ID column, and the download of its features."""

import pyarrow as pa
from pyarrow import csv

from cldd_core.books.ids import inert
from cldd_core.frames.frame import GENERATED_ID, Frame
from cldd_core.frames.manifest import Manifest


def id_column(manifest: Manifest) -> str:
    return manifest.columns.id or GENERATED_ID


def features_csv(frame: Frame, manifest: Manifest) -> bytes:
    columns = [inert(pa.array(frame.ids))]
    for _, values in frame.features.items():
        if values.dtype == "category":
            levels = inert(pa.array(values.cat.categories, pa.large_string()))
            codes = values.cat.codes.to_numpy()
            columns.append(levels.take(pa.array(codes, mask=codes < 0)))
        else:
            columns.append(pa.array(values.to_numpy(), from_pandas=True))
    names = inert(pa.array([id_column(manifest), *frame.features.columns])).to_pylist()
    sink = pa.BufferOutputStream()
    csv.write_csv(pa.table(columns, names=names), sink)
    return bytes(sink.getvalue())
