"""A forecast beside one model's fit, and an assignment beside a gate answer."""

import itertools
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier

from benchmarks.speed.measure import Ratio, medians, new_shell, seconds, seconds_and_growth
from benchmarks.speed.scale import loan_table
from benchmarks.speed.service import client_of
from cldd_core.worlds.example import example_lender
from tests.support.service import SOUND, quick_standard

ROLES = {
    "id": "application",
    "funded": "approved",
    "outcome": "status",
    "bad": "defaulted",
    "amount": "amount",
}


def forecasts() -> Iterator[Ratio]:
    with new_shell() as shell:
        pid, cldd = shell.serve("--workers", 1).pid, client_of(shell)
        for rows in (5000, 1_000_000):  # the first pays for imports
            table, scores = example_lender(rows, seed=1)
            table = table.drop(columns=["decided", "sex"]).join(loan_table("f", rows).iloc[:, 6:])
            book = cldd.add_book(table, **ROLES, incumbent_score="legacy_score")
            taken, grown = seconds_and_growth(pid, lambda: cldd.forecast(book, scores).wait(progress=False))  # noqa: B023
        columns = table[book.features].apply(
            lambda each: each.astype("category") if each.dtype == "str" else each
        )
        fit = seconds(
            partial(LGBMClassifier(verbose=-1).fit, columns, np.asarray(table["status"] == "defaulted"))
        )
        yield Ratio("A forecast of 1,000,000 rows / one LightGBM fit on them", taken, fit)
        yield Ratio(
            "The same: memory / the table's",
            grown,
            pd.Series(table.memory_usage(deep=True)).sum() / 2**20,
            "MiB",
        )

        cldd.add_standard(**quick_standard())
        cldd.qualify(policy := cldd.add_policy("p", SOUND), "quick").wait(progress=False)
        terms = {"cutoff": 0.2, "expected_bad_rate": 0.1, "typical_amount": 1000, "eligible_per_month": 1000}
        experiment, numbers = (
            cldd.add_experiment("e", budget=1e6, outcome_window_days=90, **terms),
            itertools.count(),
        )
        times = medians(
            300,
            lambda: cldd.assign_one(experiment, f"A{next(numbers)}", 0.1, 1000),
            partial(cldd.gate, policy, "quick"),
        )
        yield Ratio("One assignment over HTTP / a gate answer", *(1000 * each for each in times), "ms")
