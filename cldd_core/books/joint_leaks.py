"""Find leaks that no one column shows: in a pair's difference or ratio, in a sum, or to a quick model."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cldd_core.books.leaks import Screen
from cldd_core.books.spelling import listed

ROWS_PER_CLASS = 2000
MOST_PAIRS = 60
FEWEST_OF_EACH = 10
FEWEST_FOR_A_MODEL = 30
MODEL_SEPARATES = 0.95
"""Higher than for one column, since a model of honest columns does better than any of them."""

Mask = NDArray[np.bool_]
Floats = NDArray[np.float64]


def joint_leak(features: pd.DataFrame, known: Mask, bad: Mask) -> str | None:
    classes = [np.flatnonzero(rows) for rows in (known & bad, known & ~bad)]
    fewest = min(map(len, classes))
    if fewest < FEWEST_OF_EACH or features.shape[1] < 2:
        return None
    rows = np.concatenate([each[:: len(each) // ROWS_PER_CLASS + 1] for each in classes])
    sizes = len(classes[0]), len(classes[1])
    sample, bad = features.iloc[rows], bad[rows]
    numbers = sample.select_dtypes("number").clip(-1e100, 1e100)
    screen = Screen.of_sample(bad, sizes)
    for names, how, values in (*_pairs(numbers, bad), *_broken_sum(numbers, bad)):
        if reason := screen.marks_bad_loans(values):
            return f"Features {listed(names)} together give the outcome away: in their {how}, {reason}."
    return _found_by_trees(sample, bad) if fewest >= FEWEST_FOR_A_MODEL else None


def _pairs(numbers: pd.DataFrame, bad: Mask) -> Iterator[tuple[list[str], str, Floats]]:
    """The pairs that move together most closely among good loans, as what was due and what was paid do."""
    ranks = numbers[~bad].rank().to_numpy()
    centred = np.nan_to_num(ranks - (np.isfinite(ranks).sum(axis=0) + 1) / 2)
    centred /= np.maximum(np.linalg.norm(centred, axis=0), 1e-9)
    first, second = np.triu_indices(numbers.shape[1], 1)
    for place in np.argsort(-np.abs(centred.T @ centred)[first, second], kind="stable")[:MOST_PAIRS]:
        names = [numbers.columns[first[place]], numbers.columns[second[place]]]
        a, b = (numbers[name].to_numpy() for name in names)
        for how, values in (("difference", a - b), ("ratio", a / np.where(np.abs(b) < 1e-100, np.nan, b))):
            if len(usual := values[~bad & ~np.isnan(values)]):
                yield names, how, values
                yield names, how, np.abs(values - np.median(usual))


def _broken_sum(numbers: pd.DataFrame, bad: Mask) -> Iterator[tuple[list[str], str, Floats]]:
    """Columns that add up among good loans, as principal, interest and payments do, and may not among bad."""
    usual = numbers[~bad]
    scaled = ((numbers - usual.mean()) / usual.std().replace(0, np.nan)).dropna(axis=1, how="all")
    values = scaled.fillna(0).to_numpy()
    if not 3 <= values.shape[1] < len(usual) / 2:
        return
    spreads, directions = np.linalg.eigh(np.cov(values[~bad], rowvar=False))
    for direction in directions.T[spreads < 1e-3][:MOST_PAIRS]:
        involved = np.abs(direction) > 0.02
        yield list(scaled.columns[involved]), "sum", np.round(np.abs(values @ direction), 9)


def _found_by_trees(sample: pd.DataFrame, bad: Mask) -> str | None:
    import lightgbm  # slow to import

    values = np.column_stack([c.cat.codes if c.dtype == "category" else c for _, c in sample.items()])
    settings = {"objective": "binary", "learning_rate": 0.3, "num_leaves": 12, "min_data_in_leaf": 5}
    settings |= {
        "max_bin": 63,
        "num_threads": 1,
        "verbose": -1,
        "deterministic": True,
        "force_col_wise": True,
    }
    fold, scores, gain = np.arange(len(bad)) % 3, np.zeros(len(bad)), np.zeros(values.shape[1])
    for held in (fold == number for number in range(3)):
        trees = lightgbm.train(settings, lightgbm.Dataset(values[~held], bad[~held]), num_boost_round=30)
        scores[held] = trees.predict(values[held], num_threads=1)
        gain += trees.feature_importance("gain")
    cuts = np.unique(scores)
    above = [1 - np.searchsorted(np.sort(scores[rows]), cuts) / rows.sum() for rows in (bad, ~bad)]
    best = int((above[0] - above[1]).argmax())
    if above[0][best] - above[1][best] < MODEL_SEPARATES:
        return None
    names = [sample.columns[int(place)] for place in np.argsort(-gain)[:5] if gain[place] > 0.05 * gain.sum()]
    return (
        f"Features {listed(names)} together give the outcome away: on rows that it had not seen, a quick "
        f"model of them marks {above[0][best]:.0%} of bad loans and {above[1][best]:.1%} of good ones."
    )
