"""Running an ONNX model in a child process, under limits on time and memory."""

import json
import subprocess
import sys
import tempfile
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cldd_core.books import conditions
from cldd_core.books.cells import Table
from cldd_core.books.features import Values, categories
from cldd_core.books.numbers import read_numbers
from cldd_core.books.spelling import name_key, tidy
from cldd_core.errors import BadInput
from cldd_core.policies.checkpoint import OnnxCheckpoint
from cldd_core.policies.scores_file import raw_scores, score_name, table_in
from cldd_core.stats.arrays import Flags, Floats

MEMORY_BYTES = 2 * 2**30
BASE_SECONDS = 30
ROWS_PER_FURTHER_SECOND = 2000
MAX_SAMPLE_ROWS = 10_000
BLANK_SPELLINGS = ("nan", "", "None")
"""ONNX text has no null. Exporters write a blank category as one of these."""
_CHILDREN = threading.BoundedSemaphore(2)  # so that many requests at once cannot multiply the memory limit
_CHILD = Path(__file__).with_name("onnx_child.py")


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
    with table_in(sample, [score_name(checkpoint.scale)]) as whole:
        table = whole.only(np.arange(len(whole)) < MAX_SAMPLE_ROWS)
        expected = raw_scores(table, checkpoint.scale)
        columns = {name: _readings(table, name) for name in table.columns}
    covered = {name_key(name) for name, readings in columns.items() if conditions.blanks(readings[0]).any()}
    misses = []
    for blank in BLANK_SPELLINGS if covered else BLANK_SPELLINGS[:1]:
        scores = _run(checkpoint, model, columns, len(table), blank)
        if not (differs := ~np.isclose(scores, expected, rtol=1e-4, atol=1e-5)).any():
            return blank, covered
        misses.append((scores, differs))
    scores, differs = min(misses, key=lambda miss: miss[1].sum())
    row = int(differs.argmax())
    raise BadInput(
        f"On {table.where(row)} of the sample the model gives {scores[row]:.6g}, "
        f"and the sample says {expected[row]:.6g} ({differs.sum():,} of {len(table):,} rows differ).",
        field="checkpoint.sample",
        remedy="Check bad_class, the order of inputs, and that the export includes all preprocessing.",
        code="sample-mismatch",
    )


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
    seconds = BASE_SECONDS + rows // ROWS_PER_FURTHER_SECOND
    with _CHILDREN, tempfile.TemporaryDirectory(prefix="cldd-") as temporary:
        folder = Path(temporary)
        stored = {name: _save(folder, place, columns[name]) for place, name in enumerate(columns)}
        for name in untested:
            stored[name]["untested_blanks"] = True
        by_key = {name_key(name): files for name, files in stored.items()}
        stored |= {
            name: by_key[name_key(name)] for name in checkpoint.inputs or [] if name_key(name) in by_key
        }
        job = checkpoint.model_dump(include={"inputs", "output", "bad_class", "classes"})
        job |= {"columns": stored, "rows": rows, "blank": blank, "seconds": seconds, "memory": MEMORY_BYTES}
        (folder / "job.json").write_text(json.dumps(job))
        (folder / "model.onnx").write_bytes(model)
        problem = f"It ran past {seconds} s or {MEMORY_BYTES >> 20:,} MiB, or crashed."
        try:
            subprocess.run(
                [sys.executable, "-I", str(_CHILD)],
                cwd=folder,
                env={"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                timeout=4 * seconds,  # the limit is on CPU time; this ends a child that only waits
                check=True,
            )
        except subprocess.TimeoutExpired, subprocess.CalledProcessError:
            pass
        else:
            if not (refusal := folder / "refusal.txt").exists():
                return np.asarray(np.load(folder / "scores.npy"), np.float64)
            problem = tidy(refusal.read_text("utf-8"))[:500]
    remedy = "Correct the model or the checkpoint, and add the policy again."
    raise BadInput(
        f"The ONNX model was refused. {problem}", field="checkpoint", remedy=remedy, code="bad-model"
    )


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
