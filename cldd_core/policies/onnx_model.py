"""Running an ONNX model in a child process, under limits on time and memory."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cldd_core.books import conditions
from cldd_core.books.cells import Table
from cldd_core.books.features import Values, categories
from cldd_core.books.numbers import read_numbers
from cldd_core.books.spelling import name_key
from cldd_core.policies import limited
from cldd_core.policies.checkpoint import OnnxCheckpoint
from cldd_core.policies.scores_file import misses, require_reproduced, sample_in
from cldd_core.stats.arrays import Flags, Floats

BLANK_SPELLINGS = ("nan", "", "None")
"""ONNX text has no null. Exporters write a blank category as one of these."""


def score(
    checkpoint: OnnxCheckpoint, model: bytes, sample: bytes, features: pd.DataFrame, allowed: Flags
) -> Floats:
    """Refused if an `allowed` row has a blank category that the sample does not show how to score."""
    columns = {name: [conditions.column(features, name)] for name in features.columns}
    with_blanks = {
        name
        for name, (values,) in columns.items()
        if isinstance(values, pd.Categorical) and (conditions.blanks(values) & allowed).any()
    }
    blank, covered = check_sample(checkpoint, model, sample) if with_blanks else (BLANK_SPELLINGS[0], set())
    untested = [name for name in with_blanks if name_key(name) not in covered]
    return _run(checkpoint, model, columns, len(features), blank, untested)


def check_sample(checkpoint: OnnxCheckpoint, model: bytes, sample: bytes) -> tuple[str, set[str]]:
    """Refuse a model that does not give the scores that its team got from the original.

    Returns how the model spells a blank category, and the keys of the columns on which the sample shows it.
    """
    with sample_in(sample, checkpoint.scale) as (table, expected):
        columns = {name: _readings(table, name) for name in table.columns}
    covered = {name_key(name) for name, readings in columns.items() if conditions.blanks(readings[0]).any()}
    tried = {}
    for blank in BLANK_SPELLINGS if covered else BLANK_SPELLINGS[:1]:
        tried[blank] = _run(checkpoint, model, columns, len(table), blank)
        if not misses(tried[blank], expected).any():
            break
    closest = min(tried, key=lambda blank: misses(tried[blank], expected).sum())
    require_reproduced(table, tried[closest], expected)
    return closest, covered


def _readings(table: Table, name: str) -> list[Values]:
    """A column as text and, if it can be, as numbers. The model's own input type picks one."""
    reading = read_numbers(table, name)
    return [categories(table, name), *([] if reading.stray.any() else [reading.values])]


def _run(
    checkpoint: OnnxCheckpoint,
    model: bytes,
    columns: Mapping[str, Sequence[Values]],
    rows: int,
    blank: str,
    untested: Sequence[str] = (),
) -> Floats:
    def prepare(folder: Path) -> dict[str, Any]:
        stored = {name: _save(folder, place, columns[name]) for place, name in enumerate(columns)}
        for name in untested:
            stored[name]["untested_blanks"] = True
        by_key = {name_key(name): files for name, files in stored.items()}
        stored |= {
            name: by_key[name_key(name)] for name in checkpoint.inputs or [] if name_key(name) in by_key
        }
        job = checkpoint.model_dump(include={"inputs", "output", "bad_class", "classes"})
        (folder / "model.onnx").write_bytes(model)
        return job | {"columns": stored, "blank": blank}

    return limited.run("cldd_core.policies.onnx_child", "ONNX model", rows, prepare)


def _save(folder: Path, place: int, readings: Sequence[Values]) -> dict[str, Any]:
    files: dict[str, Any] = {}
    for values in readings:
        if isinstance(values, pd.Categorical):
            files |= {"codes": f"codes-{place}.npy", "levels": values.categories.tolist()}
            np.save(folder / files["codes"], values.codes)
        else:
            files["numbers"] = f"numbers-{place}.npy"
            np.save(folder / files["numbers"], values)
    return files
