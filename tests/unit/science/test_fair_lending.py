"""Fair-lending figures, against other libraries and by simulation."""

import numpy as np
import pytest
from fairlearn.metrics import MetricFrame, demographic_parity_ratio, selection_rate
from scipy.stats import binomtest

from cldd_core.books.storage import book_digest, from_bytes, to_bytes
from cldd_core.errors import BadInput
from cldd_core.fairness.figures import _approvals, fair_lending
from tests.support.lenders import lender, read

TABLE, TRUTH = lender(4000)
RNG = np.random.default_rng(7)
TABLE["sex"] = np.where(TABLE.income + RNG.standard_normal(4000) > 0, "m", "f")
TABLE["AGE"] = RNG.integers(18, 80, 4000)
APPROVED = np.quantile(TRUTH, 0.7) > TRUTH


@pytest.mark.parametrize("weight", [None, "stands_for"])
def test_rates_and_ratios_are_fairlearns(weight):
    table = TABLE.assign(stands_for=RNG.uniform(1, 3, 4000))
    book, _ = read(table, protected=["sex"], weight=weight)
    (found,) = fair_lending(book, TRUTH, APPROVED)
    for side, decided in (("champion", book.funded), ("challenger", APPROVED)):
        given = {"y_true": decided, "y_pred": decided, "sensitive_features": table.sex}
        rates = MetricFrame(
            metrics=selection_rate, sample_params={"sample_weight": book.weights}, **given
        ).by_group
        ours = {group.name: getattr(group, side) for group in found.groups}
        assert {name: each.rate.value for name, each in ours.items()} == pytest.approx(rates.to_dict())
        assert ours["f"].impact_ratio.value == pytest.approx(
            demographic_parity_ratio(**given, sample_weight=book.weights)
        )
    assert found.proxies[0].column == "income"
    assert "debt" not in [each.column for each in found.proxies]


def test_intervals_are_wilsons_and_the_ratios_covers_the_truth():
    rng, covered = np.random.default_rng(0), []
    for _ in range(2000):
        groups = [(rng.random(size) < rate, np.ones(size)) for size, rate in ((80, 0.4), (400, 0.7))]
        small, _ = _approvals(groups)
        covered.append(small.impact_ratio.low <= 0.4 / 0.7 <= small.impact_ratio.high)
    assert np.mean(covered) == pytest.approx(0.95, abs=0.015)
    assert (small.rate.low, small.rate.high) == pytest.approx(
        binomtest(groups[0][0].sum(), 80).proportion_ci(method="wilson"), abs=1e-4
    )


def test_an_attribute_is_kept_apart_from_the_features_and_one_that_is_not_is_pointed_out():
    book, summary = read(TABLE, protected=["sex"])
    assert (list(book.features), list(book.protected)) == (["AGE", "debt", "income"], ["sex"])
    assert [note for note in summary.notes if "named like" in note] == [
        "Feature 'AGE' is named like age. If it is that, list it under `protected`."
    ]
    assert (
        book_digest(from_bytes(to_bytes(book)))
        == book_digest(book)
        != book_digest(read(TABLE, drop=["sex"])[0])
    )
    assert len(fair_lending(read(TABLE, protected=["age"])[0], TRUTH, APPROVED)[0].groups) == 5
    with pytest.raises(BadInput):
        read(TABLE, protected=["sex"], keep=["sex"])
