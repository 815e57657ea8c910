import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

from cldd_core.evaluations.judging import judge
from cldd_core.evaluations.performance import performance
from cldd_core.evaluations.risk import Loans, accepted_risk
from cldd_core.evaluations.sizing import loans_needed, size
from cldd_core.evaluations.spec import SizingRequest
from cldd_core.stats.betting import betting_upper_bound
from cldd_core.stats.validation import Ranking, jeffreys_p, psi
from tests.support.frames import Frozen, decided


def judged(table, decisions=None, **changes):
    frozen = Frozen(table, **changes)
    return judge(
        frozen.frame, frozen.manifest, frozen.known(), decisions or decided([0] * len(frozen.frame)), 0.05
    )


def failed(judgement):
    return [check.name for check in judgement.checks if not check.passed]


@pytest.mark.parametrize(
    ("bad", "loans", "upper", "passes"),
    [(0, 10, 0.258866, False), (0, 58, 0.050339, False), (0, 59, 0.049508, True), (3, 200, 0.038310, True)],
)
def test_exact_bounds_at_a_five_percent_limit(bad, loans, upper, passes):
    result = judged({"bad": [1] * bad + [0] * (loans - bad)})
    assert (result.risk.upper, not failed(result)) == (pytest.approx(upper, abs=1e-6), passes)


def test_an_unresolved_loan_counts_as_bad():
    assert judged({"bad": [None] * 3 + [0] * 197}).risk.upper == pytest.approx(0.038310, abs=1e-6)


def test_accepting_nobody_is_undefined_and_fails():
    result = judged({"bad": [0] * 100}, decided([0.5] * 100, accept_at_or_below=0.1))
    assert (result.risk.upper, result.risk.undefined) == (None, "No row is accepted.")
    assert failed(result) == ["risk bound", "support"]


def test_support_counts_rows_and_not_weight():
    result = judged(
        {"bad": [0] * 100, "w": [1000] + [1] * 99},
        columns={"outcome": "bad", "weight": "w"},
        criteria={"max_risk": 0.05, "min_accepted": 200},
    )
    assert (result.risk.support, round(result.risk.labelled.effective_n, 2)) == (100, 1.21)
    assert failed(result) == ["risk bound", "support"]


def test_support_counts_entities_and_not_loans():
    result = judged(
        {"bad": [0] * 600, "who": list(range(20)) * 30}, columns={"outcome": "bad", "entity": "who"}
    )
    assert (result.risk.support, result.risk.labelled.method, failed(result)) == (
        20,
        "betting",
        ["risk bound"],
    )


def test_reviewed_cases_count_only_under_a_sampling_plan():
    table = {
        "id": [f"{n:03}" for n in range(400)],
        "bad": [0] * 400,
        "review": [None] * 300 + ["yes", "no"] * 50,
    }
    decisions = decided([0.01] * 200 + [0.2] * 200, accept_at_or_below=0.1, review={"up_to": 0.3})
    columns, criteria = {"id": "id", "outcome": "bad"}, {"max_risk": 0.05, "max_review_share": 0.4}
    unplanned = judged(table, decisions, columns=columns, criteria=criteria)
    planned = judged(table, decisions, columns=columns, review_plan={"column": "review", "rate": 0.5})
    assert (unplanned.risk.coverage, unplanned.review_share, failed(unplanned)) == (
        0.5,
        0.5,
        ["review share"],
    )
    assert (planned.risk.coverage, planned.risk.accepted) == (0.75, 250)


def test_exploration_does_not_speak_for_declines_that_it_could_not_pick():
    table = {"bad": [0] * 900, "funded": [1] * 500 + [0] * 400, "tried": [0] * 500 + [1] * 300 + [0] * 100}
    columns = {"outcome": "bad", "funded": "funded", "explored": "tried", "explore_probability": "p"}
    for first, last, basis in ((0.75, 0.75, "explored"), (1, 0, "unbounded")):
        risk = judged(
            table | {"p": [first] * 800 + [last] * 100}, population="applicants", columns=columns
        ).risk
        assert (risk.swap_in_basis, risk.upper is None) == (basis, basis == "unbounded")


@given(st.lists(st.tuples(st.floats(0.01, 100), st.floats(0, 1)), min_size=1, max_size=200))
def test_the_betting_bound_lies_above_the_rate_and_rises_with_defaults(clusters):
    weight, share = np.array(clusters).T
    upper = betting_upper_bound(weight * share, weight, 0.05, 0.05)
    assert np.average(share, weights=weight) <= upper + 1e-9
    assert betting_upper_bound(weight * share / 2, weight, 0.05, 0.05) <= upper + 1e-9


@pytest.mark.parametrize(("loans", "chance"), [(10, 0.5987), (30, 0.2146)])
def test_the_chance_of_seeing_no_defaults(loans, chance):
    sizing = size(SizingRequest(max_risk=0.05, true_rate=0.05, loans=loans))
    assert (round(sizing.chance_of_no_defaults, 4), sizing.chance_of_passing) == (chance, 0)
    assert (sizing.loans_if_none_default, sizing.loans_needed) == (59, None)
    assert "loans_needed" in sizing.undefined


@pytest.mark.parametrize(("limit", "rate"), [(0.05, 0.025), (0.1, 0.07), (0.02, 0.002)])
def test_loans_needed_is_the_first_size_with_enough_power(limit, rate):
    sizes = np.arange(1, 2000)
    power = stats.binom.cdf(stats.binom.ppf(0.05, sizes, limit) - 1, sizes, rate)
    needed = loans_needed(limit, 0.05, rate, 0.8)
    assert needed == sizes[np.argmax(power >= 0.8)]
    sizing = size(SizingRequest(max_risk=limit, true_rate=rate, loans=needed))
    assert sizing.chance_of_passing == pytest.approx(power[needed - 1])


def test_declines_to_fund_are_costed():
    sizing = size(SizingRequest(max_risk=0.05, true_rate=0.02, loans=2000, swap_in_share=0.2, amount=1000))
    assert sizing.expected_loss == pytest.approx(sizing.declines_to_fund * 0.04 * 1000 * 0.6)
    assert sizing.net_cost == pytest.approx(
        sizing.expected_loss - sizing.declines_to_fund * 0.96 * 1000 * 0.1
    )


@pytest.mark.parametrize(
    ("rate", "loans", "swap_in_rate"), [(0.13, 7000, None), (0.11, 7000, 0.2), (0.11, None, 0.2)]
)
def test_a_plan_with_swap_ins_passes_as_often_as_it_says(rate, loans, swap_in_rate):
    asked = {"max_risk": 0.15, "true_rate": rate, "swap_in_share": 0.145, "swap_in_rate": swap_in_rate}
    plan, rng = size(SizingRequest(**asked, loans=loans)), np.random.default_rng(0)
    said, loans = plan.chance_of_passing if loans else 0.8, loans or plan.loans_needed
    swap_ins = round(loans * 0.145 / 0.855 + 0.5)
    rows, funded, passes = np.arange(loans + swap_ins), plan.declines_to_fund or swap_ins, 0
    approved, seen, ones = rows < loans, rows < loans + funded, np.ones(len(rows))
    for _ in range(500):
        bad = seen & (rng.random(len(rows)) < np.where(approved, rate, plan.request.swap_in_rate))
        sample = Loans(rows, ones, approved, seen & ~approved, seen, bad, ones * funded / swap_ins)
        passes += accepted_risk(sample, rows, len(rows), 0.05, 0.15, None, 1).upper <= 0.15
    assert stats.binomtest(passes, 500, said).pvalue > 0.001
    assert (plan.declines_to_fund is None) == (said < 0.8) == (plan.loans_needed > loans)
    if said < 0.8:
        assert f"It takes {plan.loans_needed:,} loans" in plan.undefined["declines_to_fund"]


def test_the_battery_agrees_with_scikit_learn_and_scipy():
    rng = np.random.default_rng(0)
    pd, weight = rng.beta(1, 8, 3000).round(2), rng.integers(1, 4, 3000)
    bad = rng.random(3000) < pd
    found = performance(pd, bad, weight.astype(float), np.arange(3000))
    for ours, theirs in [
        (found.auc, metrics.roc_auc_score),
        (found.brier, metrics.brier_score_loss),
        (found.average_precision, metrics.average_precision_score),
    ]:
        assert ours.value == pytest.approx(theirs(bad, pd, sample_weight=weight))
    each = [np.repeat(pd[rows], weight[rows]) for rows in (bad, ~bad)]
    assert found.ks.value == pytest.approx(stats.ks_2samp(*each, method="asymp").statistic)
    assert found.gini.low == pytest.approx(2 * found.auc.low - 1)
    assert sum(grade.loans for grade in found.grades) == sum(b.loans for b in found.reliability) == 3000


def test_the_interval_on_a_paired_auc_difference_covers_for_clusters():
    rng, entity, covered = np.random.default_rng(1), np.repeat(np.arange(300), 3), 0
    truth = stats.norm.cdf(1 / 2**0.5) - stats.norm.cdf(0.5)
    for _ in range(600):
        bad = (rng.random(300) < 0.3)[entity]
        ours = bad + rng.normal(size=300)[entity]
        theirs = ours + rng.normal(size=300)[entity]
        gain = Ranking(ours, bad, np.ones(900)).auc() - Ranking(theirs, bad, np.ones(900)).auc()
        low, high = gain.interval(entity)
        covered += low <= truth <= high
    assert stats.binomtest(covered, 600, 0.95).pvalue > 0.01


def test_auc_on_good_loans_alone_is_null_with_a_reason():
    auc = performance(np.array([0.1, 0.2]), np.zeros(2, bool), np.ones(2), np.arange(2)).auc
    assert (auc.value, auc.undefined) == (None, "It needs both good and bad loans.")


def test_jeffreys_and_psi():
    assert [jeffreys_p(5, 100, 0.02), jeffreys_p(0, 50, 0.01)] == pytest.approx(
        [0.028614, 0.685115], abs=1e-6
    )
    assert psi([90, 10], [50, 50]) == (pytest.approx(0.87889, abs=1e-5), 0)
    index, empty = psi([100, 0], [50, 50])
    assert (np.isfinite(index), empty) == (True, 1)
