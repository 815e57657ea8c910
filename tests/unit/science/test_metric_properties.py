"""What must hold of the metrics for any scores at all."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cldd_core.stats.metrics import auc, effective_size, reliability

loans = st.lists(
    st.tuples(st.integers(0, 64).map(lambda n: n / 64), st.booleans(), st.integers(1, 4)),
    min_size=1,
    max_size=40,
)


def columns(rows):
    return map(np.array, zip(*rows, strict=True))


@given(loans)
def test_ece_lies_between_the_overall_gap_and_the_mean_error(rows):
    pd, bad, _ = columns(rows)
    assert abs(pd.mean() - bad.mean()) - 1e-12 <= reliability(pd, bad).ece <= np.abs(pd - bad).mean() + 1e-12


@given(loans)
def test_a_weight_counts_as_so_many_rows(rows):
    pd, bad, weight = columns(rows)
    assert reliability(pd, bad, weight).ece == pytest.approx(
        reliability(pd.repeat(weight), bad.repeat(weight)).ece
    )
    assert 1 <= effective_size(weight) <= len(rows)


@given(loans)
def test_auc_sees_only_the_ranking(rows):
    pd, bad, _ = columns([*rows, (0.5, True, 1), (0.25, False, 1)])
    assert auc(np.exp(pd)[::-1], bad[::-1]) == pytest.approx(auc(pd, bad))
    assert auc(-pd, bad) == pytest.approx(1 - auc(pd, bad))
