"""Scoring rows with a team's fitted estimator."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd

from cldd_core.books import conditions
from cldd_core.books.features import categories, read_feature
from cldd_core.errors import BadInput
from cldd_core.learners.estimator import versions
from cldd_core.policies import limited
from cldd_core.policies.checkpoint import EstimatorCheckpoint
from cldd_core.policies.scores_file import require_reproduced, sample_in
from cldd_core.stats.arrays import Flags, Floats


def score(checkpoint: EstimatorCheckpoint, model: bytes, features: pd.DataFrame, allowed: Flags) -> Floats:
    """NaN for rows that are not `allowed`, if the model cannot score them."""
    table = pd.DataFrame({name: conditions.column(features, name) for name in checkpoint.inputs})

    def prepare(folder: Path) -> dict[str, str]:
        (folder / "model.skops").write_bytes(model)
        (folder / "table.pickle").write_bytes(pickle.dumps((table, allowed)))
        return {"bad_class": checkpoint.bad_class}

    return limited.run("cldd_core.policies.estimator_child", "fitted estimator", len(table), prepare)


def check_sample(checkpoint: EstimatorCheckpoint, model: bytes, sample: bytes, like: pd.DataFrame) -> None:
    """Refuse a model that does not give its team's scores on a sample, read with the types of `like`."""
    with sample_in(sample, checkpoint.scale) as (table, expected):
        columns = {}
        for name in checkpoint.inputs:
            found = table.find(name, "checkpoint.sample")
            is_text = isinstance(conditions.column(like, name), pd.Categorical)
            values = None if is_text else read_feature(table, found).values
            columns[name] = categories(table, found) if values is None else values
    scores = score(checkpoint, model, pd.DataFrame(columns), np.ones(len(table), bool))
    require_reproduced(table, scores, expected)


def require_same_libraries(checkpoint: EstimatorCheckpoint) -> None:
    """A library may read another release's model wrongly, and only a sample would show that."""
    ours = versions.installed(checkpoint.written_with)
    other = {
        library: stated
        for library, stated in checkpoint.written_with.items()
        if stated.split(".")[:2] != ours.get(library, "").split(".")[:2]
    }
    if other:
        raise BadInput(
            f"The fitted estimator has {', and '.join(versions.differences(other))}.",
            field="checkpoint.sample",
            remedy="Pass some of its inputs as `sample`, on which the service must reproduce its scores.",
            code="sample-needed",
        )
