"""Forecasts of the swap-ins' bad rate, beside the rules of the trade and the hidden outcomes."""

import numpy as np
import pandas as pd

from benchmarks.truth.cases import RECIPES, TREES, Case
from benchmarks.truth.grading import Row, pds
from cldd_core.books.book import Book
from cldd_core.client import Client
from cldd_core.errors import BadInput
from cldd_core.experiments.drawing import chance
from cldd_core.experiments.planning import freeze
from cldd_core.experiments.spec import Experiment
from cldd_core.forecasts.spec import ForecastReport
from cldd_core.stats.arrays import Flags, Floats
from cldd_core.worlds.from_books import amounts

INFERENCE = {
    name: {"learner": TREES, "calibration": "none", "lever": {"kind": name}}
    for name in ("fuzzy", "parcelling")
}


def forecast(cldd: Client, case: Case, book_id: str, book: Book, recipe: str) -> Row:
    own, rate = pds(book, RECIPES[recipe]), book.funded.mean() + 0.1
    scores = pd.DataFrame({"loan": book.ids, "pd": own})
    try:
        report = cldd.forecast(book_id, scores, approval_rates=[rate]).wait(progress=False).result
    except BadInput as refusal:
        return {"refused": refusal.code}
    found, moved = report.focus, (own <= report.focus.cutoff) & ~book.funded
    return {
        "refused": None,
        "truth": max(case.lent.bad[moved].mean(), 0.5 / moved.sum()),
        "forecast": found.swap_in_rate,
        "low": found.swap_in_low,
        "high": found.swap_in_high,
        "own PD": own[moved].mean(),
        "twice the PD": 2 * own[moved].mean(),
        **{name: pds(book, each)[moved].mean() for name, each in INFERENCE.items()},
        **_test_lending(report, own, amounts(book, np.arange(len(book))), moved, ~book.funded, case.lent.bad),
    }


def _test_lending(
    report: ForecastReport, own: Floats, amount: Floats, moved: Flags, declined: Flags, bad: Flags
) -> Row:
    """The real loss of our design over that of uniform funding, at the same variance of the swap-ins' bad
    rate.
    """
    terms = {
        "name": "test",
        "forecast_id": "given",
        "outcome_window_days": 365,
        "months": 1,
        "eligible_per_month": int(moved.sum()),
    }
    budget = 0.2 * amount[moved].sum()
    design = freeze(
        Experiment(**terms, budget=budget, max_amount=budget, typical_amount=amount[moved].mean()), report
    ).design
    ours = np.array([chance(design, *each) for each in zip(own[moved], amount[moved], strict=True)])
    misses, lost = np.square(bad[moved] - bad[moved].mean()), amount * bad
    if not misses.any():
        return {}
    uniform, loss = misses.sum() / (misses / ours).sum(), ours @ lost[moved]
    return {
        "against declines": loss / (uniform * lost[declined].sum()),
        "against swap-ins": loss / (uniform * lost[moved].sum()),
    }
