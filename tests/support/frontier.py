"""Quick recipes, small books and made-up rounds for tests of the frontier."""

import numpy as np
import pandas as pd
from scipy.special import expit

from cldd_core.books.book import Book
from cldd_core.frontier.records import DIALS, FIGURES, Grade, Replicate, Round

QUICK = {"learner": {"kind": "logistic"}, "calibration": "none", "lever": {"kind": "naive"}}
CONSTANT = QUICK | {"learner": {"kind": "sklearn-gbm", "params": {"max_iter": 1, "min_samples_leaf": 10**6}}}
SOUND = {"declined_ece": 0.02, "observed_ratio": 1, "declined_auc": 0.7, "swap_in_n": 9, "swap_in_ratio": 1}


def awkward_book(rows=1500, **fields):
    """A book with one telling column among blank, constant, enormous and high-cardinality ones."""
    rng = np.random.default_rng(0)
    signal = rng.standard_normal(rows)
    features = pd.DataFrame(
        {
            "signal": signal,
            "blank": np.nan,
            "constant": 0.1,
            "almost_blank": np.where(np.arange(rows) == 0, 1.0, np.nan),
            "enormous": rng.choice([-1e300, 0, 1e300], rows),
            "region": pd.Categorical(rng.choice(["north", "south", None], rows)),
            "blank_text": pd.Categorical([None] * rows, categories=["unused"]),
            "street": pd.Categorical([f"street {row}" for row in range(rows)]),
        }
    )
    everyone = np.ones(rows, dtype=bool)
    bad = rng.random(rows) < expit(1.5 * signal - 1.8)
    return Book(**{"features": features, "funded": everyone, "known": everyone, "bad": bad} | fields)


def made_up_grade(**changes):
    """A grade that holds both rules, but for the changes. None makes a figure undefined."""
    figures = {name: value for name, value in (SOUND | changes).items() if value is not None}
    return Grade(figures=figures, undefined={name: "Not made up." for name in FIGURES if name not in figures})


def made_up_replicate(grades, grid, world=0, replicate=0):
    rounds = [
        Round(severity=severity, dials=dict.fromkeys([*DIALS, "selection_z"], 0.5), grades=[grade])
        for severity, grade in zip(grid, grades, strict=False)
    ]
    return Replicate(world=world, replicate=replicate, rounds=rounds)
