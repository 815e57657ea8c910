"""A team's own scores for the rows of a frame or a book."""

import io
from collections.abc import Collection, Iterator
from contextlib import contextmanager

import numpy as np
import pandas as pd

from cldd_core.books.cells import Table
from cldd_core.books.ids import positions
from cldd_core.books.numbers import numbers
from cldd_core.books.spec import TableOptions
from cldd_core.books.spelling import listed, name_key
from cldd_core.books.table import read_table
from cldd_core.errors import BadInput
from cldd_core.policies.checkpoint import Scale
from cldd_core.stats.arrays import Flags, Floats

MAX_SAMPLE_ROWS = 10_000


@contextmanager
def table_in(content: bytes, expect: Collection[str], options: TableOptions | None = None) -> Iterator[Table]:
    yield read_table(io.BytesIO(content), options, expect=expect)


def score_name(scale: Scale) -> str:
    return "pd" if scale.kind == "pd" else "score"


def raw_scores(table: Table, scale: Scale) -> Floats:
    """The column `pd`. Points and log odds may be under `score` instead."""
    keys = {name_key(name) for name in table.columns}
    name = table.find("pd" if "pd" in keys and "score" not in keys else score_name(scale), "scores")
    scores = numbers(table, name)
    table.refuse(name, np.isnan(scores), "where a score is needed", "Score every row.")
    if scale.kind == "pd":
        remedy = "Give PDs from 0 to 1, or declare checkpoint.scale as points or log-odds."
        table.refuse(name, (scores < 0) | (scores > 1), "which is not a probability", remedy)
    return scores


@contextmanager
def sample_in(content: bytes, scale: Scale) -> Iterator[tuple[Table, Floats]]:
    """A model's inputs, and the scores that its team got for them."""
    with table_in(content, [score_name(scale)]) as whole:
        table = whole.only(np.arange(len(whole)) < MAX_SAMPLE_ROWS)
        yield table, raw_scores(table, scale)


def misses(scores: Floats, expected: Floats) -> Flags:
    return ~np.isclose(scores, expected, rtol=1e-4, atol=1e-5)


def require_reproduced(sample: Table, scores: Floats, expected: Floats) -> None:
    if (differs := misses(scores, expected)).any():
        row = int(differs.argmax())
        raise BadInput(
            f"On {sample.where(row)} of the sample the model gives {scores[row]:.6g}, "
            f"and the sample says {expected[row]:.6g} ({differs.sum():,} of {len(sample):,} rows differ).",
            field="checkpoint.sample",
            remedy="Check bad_class, the order of inputs, and that the export includes all preprocessing.",
            code="sample-mismatch",
        )


def read_scores(content: bytes, id_name: str, ids: pd.Series[str], scale: Scale) -> Floats:
    """One score for each of `ids`, in their order."""
    with table_in(content, [id_name, score_name(scale)]) as table:
        name = table.find(id_name, "scores")
        rows = positions(table, name, ids)
        remedy = "Use the IDs exactly as given, with any leading zeros."
        table.refuse(name, rows < 0, "which is not the ID of a row to score", remedy)
        scores = np.full(len(ids), np.nan)
        scores[rows] = raw_scores(table, scale)
    if (missing := np.isnan(scores)).any():
        detail = (
            f"The file has no score for {missing.sum():,} of the rows: {listed(ids[missing][:3].tolist())}."
        )
        raise BadInput(detail, field="scores", remedy="Score every row.", code="missing-scores")
    return scores
