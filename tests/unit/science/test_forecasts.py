"""Forecasts and test lending, where the declines' risk is known."""

from dataclasses import replace

import numpy as np
import pytest
from lightgbm import LGBMClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import cross_val_predict

from cldd_core.errors import BadInput
from cldd_core.experiments import drawing
from cldd_core.experiments.planning import freeze
from cldd_core.experiments.sequence import half_width, interval
from cldd_core.experiments.spec import Applicant, Experiment, Progress
from cldd_core.forecasts.applicants import applicants_of
from cldd_core.forecasts.estimate import Estimate, corrected
from cldd_core.forecasts.in_sample import refuse_in_sample
from cldd_core.forecasts.job import FORECAST
from cldd_core.forecasts.risk import STREAMS
from cldd_core.forecasts.spec import ForecastPlan
from cldd_core.jobs import InMemory
from cldd_core.policies.recipe import Recipe
from tests.support.lenders import STACKED, lender, read

TABLE, TRUTH = lender()
TABLE["amount"] = np.random.default_rng(9).lognormal(8, 0.8, len(TABLE)).round()
BOOK, _ = read(TABLE, amount="amount")
TERMS = {"name": "test", "budget": 2e6, "outcome_window_days": 90, "eligible_per_month": 600}


def forecast(book=BOOK, pd=TRUTH, recipe=None, **asked):
    source = {"recipe": recipe} if recipe else {"pds": "sha256:" + "0" * 64}
    plan = ForecastPlan.parse(
        {"request": {"book_id": "b", "policy_id": "p", **asked}, "challenger": "c", **source}
    )
    return FORECAST.run_here(plan, InMemory({"b": book}, {plan.pds: pd.tobytes()}))


@pytest.fixture(scope="module")
def found():
    return forecast(max_risk=0.06, segment="debt")


def test_the_cells_and_totals_are_those_counted_by_hand(found):
    focus, approved = found.report.focus, np.quantile(TRUTH, 0.7) >= TRUTH
    kept, moved = approved & BOOK.funded, approved & ~BOOK.funded
    assert (focus.approved_n, focus.swap_in_n, focus.swap_out_n) == (
        8400,
        moved.sum(),
        (~approved & BOOK.funded).sum(),
    )
    assert (focus.cutoff, focus.swap_in_mean_pd) == pytest.approx(
        (TRUTH[approved].max(), TRUTH[moved].mean())
    )
    assert focus.bad_rate == pytest.approx((BOOK.bad[kept].sum() + moved.sum() * focus.swap_in_rate) / 8400)
    lost = BOOK.amount @ np.where(kept, BOOK.bad, moved * TRUTH)
    assert focus.profit_low < 0.1 * BOOK.amount[approved].sum() - 0.7 * lost < focus.profit_high
    assert focus.swap_in_rate == pytest.approx(TRUTH[moved].mean(), rel=0.2)
    assert sum(each.swap_in_n for each in found.report.segments.values()) == focus.swap_in_n
    assert {trait.column for trait in found.report.traits} == {"debt", "income"}


def test_every_rate_has_ordered_ranges_and_the_best_stays_within_the_limit(found):
    assert len(found.rows) == 20
    for row in found.rows:
        for name in ("bad_rate", "profit", "loss"):
            assert row[f"{name}_low"] <= row[name] <= row[f"{name}_high"]
    best = found.report.best
    assert best.bad_rate_high <= 0.06
    assert all(row["profit"] <= best.profit for row in found.rows if row["bad_rate_high"] <= 0.06)
    assert 0.3 < found.report.evidence_ends_at < 0.6


def test_a_recipe_is_cross_fitted_and_weights_count_as_rows():
    focus = forecast(recipe=STACKED).report.focus
    (own,) = applicants_of(BOOK).cross_fit([Recipe.parse(STACKED)], STREAMS.under("challenger"))
    assert focus.swap_in_low < TRUTH[(own <= focus.cutoff) & ~BOOK.funded].mean() < focus.swap_in_high
    rows = np.flatnonzero(BOOK.funded | (np.arange(len(BOOK)) % 2 == 0))
    sampled = replace(BOOK.take(rows), weight=np.where(BOOK.funded[rows], 1.0, 2.0))
    whole, weighted = (each.report.focus for each in (forecast(), forecast(sampled, TRUTH[rows])))
    assert (weighted.cutoff, weighted.profit) == pytest.approx((whole.cutoff, whole.profit), rel=0.06)


def test_test_loans_overrule_a_wrong_assumption_and_narrow_the_range(found):
    rng, truth = np.random.default_rng(3), np.minimum(3 * TRUTH, 1)
    chance = np.where(~BOOK.funded, np.where(BOOK.amount < 3000, 0.9, 0.4), 0)
    outcome = np.where(rng.random(len(BOOK)) < chance, rng.random(len(BOOK)) < truth, np.nan)
    before, after = (
        found.report.focus,
        forecast(replace(BOOK, explore_probability=chance, test_outcome=outcome)).report.focus,
    )
    assert before.swap_in_high < after.swap_in_low < after.swap_in_high < 1.3 * after.swap_in_low
    moved, covered = np.flatnonzero((after.cutoff >= TRUTH) & ~BOOK.funded), []
    rate = TRUTH[moved].mean()
    for _ in range(300):
        loans = moved[rng.random(len(moved)) < chance[moved]]
        bad = rng.random(len(loans)) < truth[loans]
        found = corrected(
            Estimate(rate, rate / 1.5, rate * 1.8, rate, 0.1, rate), TRUTH[loans], bad, 1 / chance[loans]
        )
        covered.append(found.low < truth[moved].mean() < found.high)
    print(np.mean(covered))
    assert np.mean(covered) >= 0.87  # 0.9, less two standard errors


@pytest.mark.parametrize(
    "model",
    [
        LGBMClassifier(n_jobs=1, verbose=-1),
        LGBMClassifier(max_depth=4, n_estimators=60, n_jobs=1, verbose=-1),
        RandomForestClassifier(30, min_samples_leaf=5, random_state=0),
    ],
)
def test_in_sample_scores_are_refused_and_out_of_fold_ones_are_not(model):
    columns, bad = np.column_stack([BOOK.features, BOOK.incumbent_score]), BOOK.bad[BOOK.known]
    scores = model.fit(columns[BOOK.known], bad).predict_proba(columns)[:, 1]
    with pytest.raises(BadInput, match="look in-sample"):
        refuse_in_sample(BOOK, scores)
    scores[BOOK.known] = cross_val_predict(model, columns[BOOK.known], bad, cv=3, method="predict_proba")[
        :, 1
    ]
    refuse_in_sample(BOOK, scores)


def test_a_model_that_knows_more_than_the_book_is_not_called_in_sample():
    table, truth = lender(knowledge=0.8)
    refuse_in_sample(read(table)[0], truth)


def test_the_plan_spends_its_budget_and_chances_stay_true_when_it_runs_out(found):
    frozen = freeze(Experiment.parse(TERMS | {"forecast_id": "f"}), found.report)
    assert frozen.expected.lent == pytest.approx(2e6)
    pool, surplus = np.flatnonzero((frozen.design.cutoff >= TRUTH) & ~BOOK.funded), []
    for seed in range(12):
        rows = np.random.default_rng(seed).choice(pool, 4500)
        applicants = [
            Applicant(id=str(n), pd=TRUTH[row], amount=BOOK.amount[row]) for n, row in enumerate(rows)
        ]
        made, progress = drawing.assign(frozen, bytes([seed]), applicants, Progress())
        assert progress.closed
        assert 0.95 * 2e6 <= progress.spent <= 2e6
        assert progress.funded == pytest.approx(frozen.expected.loans, rel=0.15)
        surplus.append(sum(each.fund - each.explore_probability for each in made) / np.sqrt(progress.funded))
    assert abs(np.mean(surplus)) < 3 / np.sqrt(12)


@pytest.mark.parametrize(
    ("rate", "trials"),
    [(0.03, 40), *(pytest.param(rate, 400, marks=pytest.mark.slow) for rate in (0.03, 0.15))],
)
def test_a_lender_who_reads_it_monthly_and_stops_at_will_is_seldom_wrong(rate, trials):
    """The true rate is the limit itself, so any answer but continue is wrong. Risk goes with the chance."""
    rng, wrong = np.random.default_rng(1), 0
    for _ in range(trials):
        unlikely = rng.random(24 * 150) < 0.25  # half of the applicants, at a third of the others' chance
        bad = rng.random(len(unlikely)) < rate * np.where(unlikely, 1.6, 0.4)
        weight = np.where(unlikely, 1, 1 / 3)
        looks = (interval(bad[:n], np.zeros(n, bool), weight[:n], 0.05) for n in range(150, 3601, 150))
        wrong += any(not low <= rate <= high for low, high in looks)
    print(f"Wrong in {wrong} of {trials}")
    assert wrong <= 0.05 * trials


def test_the_planned_precision_is_what_a_readout_gives():
    bad = np.arange(1000) < 120
    low, high = interval(bad, np.zeros(1000, bool), np.full(1000, 0.5), 0.05)
    assert (high - low) / 2 == pytest.approx(half_width(0.12, 1000, 0.05), rel=0.15)
