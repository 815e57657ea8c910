"""Each row's chance of a label, and whether the chances that a validator states fit the frame."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import bdtr, bdtrc

from cldd_core.books.spelling import quoted
from cldd_core.errors import BadInput
from cldd_core.frames.frame import Frame
from cldd_core.frames.manifest import Manifest
from cldd_core.stats.arrays import Flags, Floats, Index

FALSE_ALARM = 0.001
"""The chance that true chances are refused."""
_ROWS_FOR_THE_CUTOFF = 20_000


def decline_chances(frame: Frame, manifest: Manifest) -> Floats:
    """What is not stated is 0, so that nothing is claimed for it."""
    if frame.explore_probability is not None:
        return np.nan_to_num(frame.explore_probability)
    return np.full(len(frame), manifest.explore_probability or 0.0)


def label_chances(frame: Frame, manifest: Manifest) -> Floats:
    return np.where(frame.approved, 1.0, decline_chances(frame, manifest))


def loan_weights(frame: Frame, manifest: Manifest) -> Floats:
    """How many applicants each loan stands for: its sampling weight over its chance. 0 for any other row."""
    chance = label_chances(frame, manifest)
    return np.divide(frame.weights, chance, out=np.zeros(len(frame)), where=frame.funded & (chance > 0))


def chance_problems(frame: Frame, manifest: Manifest) -> Iterator[BadInput]:
    if frame.explored.any() and frame.explore_probability is None and not manifest.explore_probability:
        yield BadInput(
            f"{frame.explored.sum():,} declines were explored, and their chances are not stated. "
            "If some declines were likelier to be funded than others, their risk would be misjudged.",
            field="explore_probability",
            remedy="Name each decline's chance under `columns.explore_probability`, "
            "with 0 for those that had "
            "none. If every decline had the same chance, give it as `explore_probability`.",
            code="chances-unstated",
        )
    elif misfit := _misfit(frame, decline_chances(frame, manifest)):
        yield BadInput(
            f"The stated chances of being explored do not fit the file: {misfit}.",
            field="explore_probability",
            remedy="Name each decline's own chance under `columns.explore_probability`, with 0 for those "
            "that had none, and keep every decline in the file.",
            code="chances-misfit",
        )


def _misfit(frame: Frame, chances: Floats) -> str | None:
    """The group of declines in which the number explored is least likely, if it is too unlikely."""
    rows = np.flatnonzero(~frame.approved & (chances > 0))
    if not len(rows):
        return None
    amounts = np.ones(len(rows)), frame.explored[rows], chances[rows]
    names, totals = ["in all"], [np.array([[values.sum()] for values in amounts])]
    for name, group, ordered in _groupings(frame, rows):
        each = np.array([np.bincount(group, values) for values in amounts])
        if ordered:  # also every tail, blanks aside
            each = np.hstack([each, each[:, 1:].cumsum(axis=1), each[:, :0:-1].cumsum(axis=1)])
        names += [f"with some values of {name}"] * each.shape[1]
        totals.append(each)
    declines, explored, expected = np.hstack(totals)
    # Unequal chances vary less than the binomial with their mean, so its tails are safe to use.
    mean, counts = (
        np.minimum(expected / np.maximum(declines, 1), 1),
        (explored.astype(int), declines.astype(int)),
    )
    tail = np.minimum(bdtr(*counts, mean), np.where(explored > 0, bdtrc(counts[0] - 1, counts[1], mean), 1))
    worst = int(np.argmin(np.where(declines > 0, tail, 1)))
    if 2 * tail[worst] * np.count_nonzero(declines) >= FALSE_ALARM:
        return None
    return (
        f"of {declines[worst]:,.0f} declines {names[worst]}, {explored[worst]:,.0f} were explored, "
        f"and the chances would give about {expected[worst]:,.0f}"
    )


def _groupings(frame: Frame, rows: Index) -> Iterator[tuple[str, Index, bool]]:
    """Declines by category or decile, with blanks as group 0. Not by amount, which only loans may have."""
    columns = {
        quoted(name): values for table in (frame.features, frame.slices) for name, values in table.items()
    }
    others = {
        "the incumbent's PD": frame.incumbent_pd,
        "the decision date": None if frame.decided_at is None else frame.decided_at.astype(float),
        "their likeness to the approved": _likeness_to(frame.features, frame.approved),
    }
    for name, values in (
        columns | {name: pd.Series(v) for name, v in others.items() if v is not None}
    ).items():
        if values.dtype == "category":
            yield name, np.asarray(values.cat.codes, np.intp)[rows] + 1, False
        elif len(filled := (numbers := values.to_numpy()[rows])[~np.isnan(numbers)]):
            deciles = np.quantile(filled[:: len(filled) // 10_000 + 1], np.arange(1, 10) / 10)
            yield name, np.where(np.isnan(numbers), 0, np.searchsorted(deciles, numbers) + 1), True


def _likeness_to(features: pd.DataFrame, approved: Flags) -> Floats:
    """A rough stand-in for the lender's score, since exploring only near the cutoff is the usual fault."""
    some = slice(None, None, len(features) // _ROWS_FOR_THE_CUTOFF + 1)
    likeness = np.zeros(len(features))
    for _, values in features.select_dtypes("number").items():
        sample = values.to_numpy()[some]
        if len(filled := sample[~np.isnan(sample)]):
            low, middle, high = np.quantile(filled, [0.01, 0.5, 0.99])
            scaled = np.nan_to_num((values.to_numpy().clip(low, high) - middle) / (high - low or 1))
            if spread := scaled[some].var():
                likeness += scaled * np.mean(scaled[some] * (approved[some] - approved[some].mean())) / spread
    return likeness
