import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom
from sklearn.calibration import calibration_curve
from sklearn.metrics import roc_auc_score
from statsmodels.stats.proportion import proportion_confint
from statsmodels.stats.weightstats import DescrStatsW

from cldd_core.errors import BadInput
from cldd_core.stats.bounds import lower_bound, mean_interval, rate_needed, upper_bound
from cldd_core.stats.metrics import auc, effective_size, reliability
from cldd_core.stats.profit import best_cutoff_profit, empc
from cldd_core.stats.sampling import lowest
from cldd_core.stats.streams import Streams

scored_loans = st.lists(
    st.tuples(st.integers(0, 8).map(lambda n: n / 8), st.booleans()), min_size=1, max_size=40
)


def arrays(score, bad):
    return np.array(score, dtype=float), np.array(bad, dtype=bool)


@pytest.mark.parametrize(
    ("pd", "bad", "weight", "bins", "expected"),
    [
        ([0.95, 1.0], [1, 0], None, 10, 0.475),
        ([0.02] * 100, [1] * 10 + [0] * 90, None, 10, 0.08),
        ([0.02] * 100, [1] * 10 + [0] * 90, None, 3, 0.08),
        ([0.1] * 90 + [0.9] * 10, [1] * 9 + [0] * 81 + [1] * 4 + [0] * 6, None, 10, 0.05),
        ([0.1, 0.1], [0, 1], np.array([9.0, 1.0]), 10, 0),
    ],
)
def test_ece_known_answers(pd, bad, weight, bins, expected):
    assert reliability(*arrays(pd, bad), weight, bins).ece == pytest.approx(expected)


def test_reliability_agrees_with_scikit_learn():
    pd, chance = np.random.default_rng(0).random((2, 2000))
    bins = reliability(pd, chance < pd**2)
    observed, predicted = calibration_curve(chance < pd**2, pd, n_bins=10, strategy="uniform")
    assert bins.observed / bins.weight == pytest.approx(observed)
    assert bins.predicted / bins.weight == pytest.approx(predicted)


@pytest.mark.parametrize("pd", [-0.2, 1.4, np.nan])
def test_a_pd_that_is_no_probability_is_refused(pd):
    with pytest.raises(BadInput, match="Row 2"):
        reliability(*arrays([0.5, pd], [0, 1]))


def test_ece_of_no_rows_is_undefined():
    assert reliability(*arrays([], [])).ece is None


@given(scored_loans)
def test_auc_agrees_with_scikit_learn_or_is_undefined(loans):
    score, bad = arrays(*zip(*loans, strict=True))
    expected = pytest.approx(roc_auc_score(bad, score)) if 0 < bad.sum() < len(bad) else None
    assert auc(score, bad) == expected


@pytest.mark.parametrize(
    ("score", "bad", "expected"),
    [
        ([0.1, 0.2, 0.8, 0.9], [0, 0, 1, 1], 0.1375),
        ([0.3] * 10, [0] * 9 + [1], 0),
        ([0.1, 0.2, 0.2, 0.3, 0.5, 0.5, 0.7, 0.9], [0, 1, 0, 0, 1, 0, 1, 0], 0.05281),
    ],
)
def test_empc_known_answers(score, bad, expected):
    assert empc(*arrays(score, bad)) == pytest.approx(expected, abs=5e-6)


@given(scored_loans)
def test_empc_agrees_with_direct_integration(loans):
    score, bad = arrays(*zip(*loans, strict=True))
    loss = np.linspace(0, 1, 2001)
    declined = [score >= cutoff for cutoff in [*score, np.inf]]
    best = np.max([loss * (bad & rows).mean() - 0.2644 * (~bad & rows).mean() for rows in declined], axis=0)
    expected = 0.55 * best[0] + 0.10 * best[-1] + 0.35 * np.trapezoid(best, loss)
    assert empc(score, bad) == pytest.approx(expected, abs=1e-6)


def test_a_cutoff_never_splits_a_tie():
    score = np.array([0.1, 0.2, 0.2])
    assert best_cutoff_profit(score, np.array([1.0, 5, -9])) == 1
    assert best_cutoff_profit(score, np.array([1.0, -9, 5])) == 1
    assert best_cutoff_profit(score, np.array([-1.0, -1, -1])) == 0


def test_bounds_known_answers():
    uppers = [upper_bound(bad, n, 0.05) for bad, n in [(0, 10), (0, 58), (0, 59), (3, 200)]]
    assert uppers == pytest.approx([0.258866, 0.050339, 0.049508, 0.038310], abs=1e-6)
    assert [lower_bound(held, 50, 0.01) for held in (46, 47)] == pytest.approx([0.785, 0.813], abs=5e-4)
    assert effective_size(np.array([1000.0] + [1] * 99)) == pytest.approx(1.21, abs=0.005)


@given(st.integers(0, 60), st.integers(0, 60))
def test_bounds_agree_with_statsmodels(events, others):
    trials = max(1, events + others)
    ours = lower_bound(events, trials, 0.01), upper_bound(events, trials, 0.01)
    assert ours == pytest.approx(proportion_confint(events, trials, 0.02, method="beta"))


def test_the_rate_needed_has_the_stated_power():
    assert binom.sf(46, 50, rate_needed(50, 0.8, 0.01, 0.9)) == pytest.approx(0.9)


def test_mean_interval_agrees_with_statsmodels():
    assert mean_interval([1.0, 2, 7]) == pytest.approx(DescrStatsW([1.0, 2, 7]).tconfint_mean())
    assert mean_interval([1.0]) is None


def test_ties_are_not_broken_by_row_order():
    chosen = lowest(np.zeros(1000), 500, np.random.default_rng(0).random(1000))
    assert chosen.sum() == 500
    assert 200 < chosen[:500].sum() < 300


def test_neighbouring_seeds_share_no_stream():
    draws = [
        Streams(seed, ("flat", n)).rng(use).random() for seed in range(5) for n in range(5) for use in "ab"
    ]
    assert len(set(draws)) == len(draws)
