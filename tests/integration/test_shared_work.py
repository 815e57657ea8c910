"""Workers share what they work out from a book."""

import numpy as np
import pandas as pd
import pytest

from cldd_core.frontier.sweep import SWEEP
from cldd_core.learners.design import Design
from cldd_core.levers.propensity import cross_fitted_propensity
from cldd_core.registry.inputs import StoredInputs
from cldd_core.stats.metrics import auc
from cldd_core.stats.streams import Streams
from cldd_core.worlds.book import ResolvedLoans
from tests.support.service import TINY_SWEEP
from tests.support.synthetic import add_book


def test_a_second_worker_gets_the_same_results_without_the_cross_fit(any_service, monkeypatch):
    plan = SWEEP.plan.parse(
        TINY_SWEEP | {"worlds": [{"kind": "book", "book_id": add_book(any_service.user())}]}
    )
    first = SWEEP.run_here(plan, StoredInputs(any_service.db, "one version"))
    monkeypatch.setattr(ResolvedLoans, "_cross_fit", lambda _: 1 / 0)
    assert SWEEP.run_here(plan, StoredInputs(any_service.db, "one version")) == first
    with pytest.raises(ZeroDivisionError):
        SWEEP.run_here(plan, StoredInputs(any_service.db, "another version"))


def test_narrowing_a_wide_book_finds_real_selection_and_invents_none():
    rng = np.random.default_rng(0)
    wide = pd.DataFrame(rng.standard_normal((2000, 300))).add_prefix("x")
    for funded, low, high in (
        ((wide.x7 < 1) & (wide.x250.abs() < 1.5), 0.97, 1),
        (pd.Series(rng.random(2000) < 0.6), 0.45, 0.55),
    ):
        assert (
            low
            < auc(cross_fitted_propensity(Design(wide), funded.to_numpy(), Streams(0)), funded.to_numpy())
            <= high
        )
