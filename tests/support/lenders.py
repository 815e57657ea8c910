"""Made-up lenders whose declines' outcomes are known, and qualifications run in this process."""

import numpy as np
import pandas as pd
from scipy.special import expit

from cldd_core.books.build import book_from
from cldd_core.books.spec import BookSpec
from cldd_core.books.table import from_frame
from cldd_core.frontier.qualification import QUALIFICATION
from cldd_core.frontier.spec import QualificationPlan
from cldd_core.jobs import InMemory

LINEAR = {"learner": {"kind": "logistic"}, "calibration": "none", "lever": {"kind": "naive"}}
STACKED = LINEAR | {"lever": {"kind": "incumbent-score"}}
OPTIONS = {"outcome": "status", "bad": ["bad"], "funded": "funded", "id": "loan", "incumbent_score": "score"}
ONE_BOOK = {"worlds": [{"kind": "book", "book_id": "b"}]}
QUICK = {"severities": [0], "required_severity": 0, "replicates": 10, "min_hold_rate": 0.5}


def lender(count=12_000, seed=0, level=-2.3, noise=0.15, knowledge=0.0, rate=0.6):
    """Its export, and every applicant's true PD. The score holds a bureau's data that the columns lack."""
    rng = np.random.default_rng(seed)
    debt, income, bureau, unlogged, error, whim = rng.standard_normal((6, count))
    logged = 0.7 * debt - 0.5 * income + 1.1 * bureau
    pd_ = expit(level + logged + knowledge * unlogged)
    score = logged + 0.4 * error
    index = score + knowledge * unlogged + noise * score.std() * whim
    funded, bad = index <= np.quantile(index, rate), rng.random(count) < pd_
    table = pd.DataFrame(
        {
            "loan": [f"L{seed}-{number}" for number in range(count)],
            "debt": debt.round(3),
            "income": income.round(3),
            "score": (600 - 40 * score).round(),
            "funded": funded.astype(int),
            "status": np.where(funded, np.where(bad, "bad", "good"), ""),
        }
    )
    return table, pd_


def read(table, **changes):
    spec = BookSpec.parse({name: value for name, value in (OPTIONS | changes).items() if value})
    return book_from(from_frame(table, spec), spec)


def qualify(book, recipe, seed=1, **standard):
    asked = ONE_BOOK | QUICK | standard
    plan = {"policy_id": "p", "standard": "s", "recipe": recipe, "requirement": asked, "seed": seed}
    plan = QualificationPlan.parse(plan | {"realistic": asked.get("realistic_selection", True)})
    return QUALIFICATION.run_here(plan, InMemory({"b": book})).report
