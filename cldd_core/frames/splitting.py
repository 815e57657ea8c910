"""Cutting one file into training, selection and frame parts that share no entity."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from cldd_core.books.dates import decision_dates
from cldd_core.books.labels import identifiers
from cldd_core.books.table import Table, read_table
from cldd_core.errors import BadInput
from cldd_core.frames.frame import GENERATED_ID, Days
from cldd_core.frames.spec import SplitSpec
from cldd_core.stats.arrays import Index

PARTS = ("training", "selection", "frame")
LEFT_OUT = -1


@dataclass(frozen=True)
class Split:
    rows: dict[str, int]
    """By file written."""
    left_out: int
    notes: list[str]


def split_file(file: Path, spec: SplitSpec, folder: Path) -> Split:
    paths = [folder / f"{part}.csv" for part in PARTS]
    if existing := [path for path in paths if path.exists()]:
        raise BadInput(f"{existing[0]} exists.", field="out", remedy="Name another folder.")
    table = read_table(file, spec, expect=[name for name in (spec.entity, spec.decided_at) if name])
    rng = np.random.default_rng(spec.seed)
    columns = dict(table.columns)
    if spec.entity:
        entity = pd.factorize(identifiers(table, table.find(spec.entity, "entity")), sort=True)[0]
    else:
        if GENERATED_ID in columns:
            raise BadInput(
                f"The file has a column {GENERATED_ID}.", field="entity", remedy="Name it as the entity."
            )
        entity = rng.permutation(len(table))
        columns = {GENERATED_ID: pa.chunked_array([_row_ids(file, len(table))]), **columns}
        table.notes.append(f"With no entity named, each row is its own, under the new column {GENERATED_ID}.")

    part = _by_time(table, spec, entity) if spec.decided_at else _at_random(spec, entity, rng)
    counts = [int((part == place).sum()) for place in range(len(PARTS))]
    if not counts[0] or not counts[2]:
        detail = f"The {'frame' if counts[0] else 'training'} part would be empty."
        raise BadInput(detail, field="file", remedy="Choose other dates or shares.")
    folder.mkdir(parents=True, exist_ok=True)
    whole = pa.table(columns)
    options = csv.WriteOptions(delimiter=";" if (spec.decimal or table.mark) == "comma" else ",")
    for place, path in enumerate(paths):
        if counts[place]:
            csv.write_csv(whole.filter(part == place), path, options)
    written = {str(path): count for path, count in zip(paths, counts, strict=True) if count}
    return Split(written, len(table) - sum(counts), list(dict.fromkeys(table.notes)))


def _row_ids(file: Path, rows: int) -> list[str]:
    """The same in every split of one file and unlike any other file's, so shared IDs are shared rows.

    Only someone who has the whole file can match them to its order.
    """
    with file.open("rb") as content:
        hashed = hashlib.file_digest(content, "sha512").hexdigest()
    return [
        f"row-{hashed[:8]}-{number + 1:07}"
        for number in np.random.default_rng(int(hashed[8:], 16)).permutation(rows)
    ]


def _by_time(table: Table, spec: SplitSpec, entity: Index) -> Index:
    """An entity stays in the latest part that it reaches, so the frame keeps its returning borrowers."""
    day: Days = decision_dates(table, table.find(spec.decided_at or "", "decided_at")).astype("datetime64[D]")
    ordered = np.sort(day)
    frame_from = np.datetime64(spec.frame_from or ordered[int(len(day) * (1 - spec.frame_share))], "D")
    before = int(np.searchsorted(ordered, frame_from) * (1 - spec.selection_share / (1 - spec.frame_share)))
    selection_from = np.datetime64(spec.selection_from or ordered[min(before, len(day) - 1)], "D")
    part = np.where(day >= frame_from, 2, day >= selection_from)
    last = np.zeros(entity.max() + 1, np.intp)
    np.maximum.at(last, entity, part)
    table.notes.append(
        f"Selection starts on {min(selection_from, frame_from)}, and the frame on {frame_from}."
    )
    return np.where(part == last[entity], part, LEFT_OUT)


def _at_random(spec: SplitSpec, entity: Index, rng: np.random.Generator) -> Index:
    place = (rng.permutation(entity.max() + 1) + 0.5) / (entity.max() + 1)
    edges = [1 - spec.frame_share - spec.selection_share, 1 - spec.frame_share]
    return np.asarray(np.searchsorted(edges, place[entity]), np.intp)
