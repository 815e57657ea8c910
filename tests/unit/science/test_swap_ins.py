"""The verdict at a realistic selection, on lenders whose declines' risk is known."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from cldd_core.books.build import read_book
from cldd_core.books.spec import BookSpec
from cldd_core.errors import BadInput
from cldd_core.forecasts.applicants import applicants_of
from cldd_core.forecasts.decisions import fit_cutoff, knocked_out
from cldd_core.forecasts.risk import TREES, risk_model
from cldd_core.frontier.stopping import stopping
from cldd_core.frontier.sweep import run_sweep
from cldd_core.learners.design import Design
from cldd_core.policies.recipe import Recipe
from cldd_core.policies.starter import starter_recipe
from cldd_core.stats.logistic import fit_logistic
from cldd_core.swap_ins.check import Selection
from cldd_core.worlds.spec import BookWorld
from tests.support.lenders import LINEAR, ONE_BOOK, STACKED, lender, qualify, read

TABLE, TRUTH = lender()
BOOK, _ = read(TABLE)
OWN = Selection(0, BookWorld(book_id="b"), "own", None, lambda _: BOOK, 1)


def test_a_recipe_that_underprices_its_swap_ins_is_held_and_told_what_would_pass():
    held = qualify(BOOK, LINEAR)
    (found,) = held.at_lenders
    moved = OWN.swap_ins(OWN.pd(Recipe.parse(LINEAR)))
    assert TRUTH[moved].mean() > 2 * found.swap_ins.mean_pd
    assert found.swap_ins.low < TRUTH[moved].mean() < found.swap_ins.high
    assert (held.passed, list(held.holds), found.approval_rate) == (
        False,
        ["swap-in-risk"],
        pytest.approx(0.7),
    )
    assert f"The {found.swap_ins.n:,} applicants you would newly approve are priced at" in held.shortfalls[0]
    assert "this recipe would have held" in held.shortfalls[0]
    advised = LINEAR | {"lever": found.would_hold}
    assert qualify(BOOK, advised, seed=2).passed
    free = ONE_BOOK | {"recipe": advised, "realistic_selection": True, "replicates": 1, "severities": [0]}
    assert run_sweep(free, {"b": BOOK}).report.at_lenders[0].result == "pass"


def test_the_standard_can_turn_it_off_or_plan_another_approval_rate():
    assert qualify(BOOK, LINEAR, realistic_selection=False, limits={"min_auc": 0.5}).passed
    assert qualify(BOOK, STACKED, approval_rate=0.65).at_lenders[0].approval_rate == 0.65


def test_limits_that_a_validator_set_still_bind():
    assert list(qualify(BOOK, STACKED, limits={"min_auc": 0.99}).holds) == ["frontier"]


@pytest.mark.parametrize(
    ("spoil", "check"),
    [
        (lambda pd: np.minimum(1.8 * pd, 1), "funded"),
        (lambda pd: BOOK.bad[BOOK.funded].mean() + 0.01 * pd, "spread"),
        (lambda pd: np.random.default_rng(0).permutation(pd), "ranking"),
        (lambda pd: np.where(pd < np.quantile(pd, 0.25), pd / 20, pd), "bands"),
        (lambda pd: np.where(BOOK.funded, pd, pd / 2.5), "swap-ins"),
    ],
)
def test_each_way_of_spoiling_true_pds_fails_its_check(spoil, check):
    recipe = Recipe.parse(LINEAR)
    assert OWN.judge_scores(recipe, TRUTH).result == "pass"
    assert check in {f.check for f in OWN.judge_scores(recipe, spoil(TRUTH)).findings if f.result == "fail"}


def test_a_nearly_constant_pd_that_keeps_the_order_does_not_qualify():
    flat = LINEAR | {"learner": {"kind": "logistic", "params": {"C": 1e-5}}}
    assert "swap-in-risk" in qualify(read(lender(6000, rate=1)[0])[0], flat).holds


def test_funded_loans_alone_go_through_simulated_lenders_which_offer_a_score_only_if_the_book_has_one():
    table, _ = lender(9000, rate=1)
    report = qualify(read(table)[0], STACKED)
    assert [each.lender for each in report.at_lenders] == ["bureau", "stale", "rules", "judgement"]
    assert report.passed
    scoreless, _ = read(table.drop(columns="score"), incumbent_score=None)
    assert "--incumbent-score" in qualify(scoreless, TREES).holds["swap-in-risk"][0]
    with pytest.raises(BadInput, match="needs the lender's score"):
        qualify(scoreless, STACKED)


@pytest.mark.parametrize("realistic", [True, False])
@pytest.mark.parametrize("level", [-6.8, -5.5])
def test_noise_on_a_low_default_book_is_never_called_a_failing_recipe(level, realistic):
    book, _ = read(lender(20_000, level=level, rate=1)[0], incumbent_higher_is="safer")
    report = qualify(book, STACKED, realistic_selection=realistic)
    assert set(report.holds) <= {"too-little-data"}
    assert all(" times as " in text or "more loans" in text for text in report.shortfalls)


def test_a_real_lenders_decisions_are_what_its_starter_recipe_is_judged_at(real_data):
    options = {"outcome": "DEFAULT", "bad": ["1"], "funded": "CARDHLDR"}
    book, summary = read_book(real_data / "card-applications.csv", BookSpec.parse(options))
    report = qualify(book, starter_recipe(summary.model_dump()))
    assert [(each.lender, round(each.lender_rate, 2)) for each in report.at_lenders] == [("own", 0.78)]
    assert report.passed == (report.at_lenders[0].result == "pass")


def test_the_lever_can_train_a_model_that_needs_no_incumbent():
    ratios = {}
    for name, lever in {
        "naive": {"kind": "naive"},
        "alone": {**STACKED["lever"], "needs_score": False},
    }.items():
        pd = OWN.pd(Recipe.parse(LINEAR | {"lever": lever}))
        ratios[name] = TRUTH[~BOOK.funded].mean() / pd[~BOOK.funded].mean()
    assert 1 < ratios["alone"] < 0.6 * ratios["naive"]


@pytest.mark.parametrize(("noise", "knowledge"), [(0.15, 0), (0.45, 0), (0.1, 0.8)])
def test_the_forecast_tells_harmless_noise_from_unlogged_knowledge(noise, knowledge):
    errors = []
    for seed in range(3):
        table, truth = lender(30_000, seed, noise=noise, knowledge=knowledge)
        book, _ = read(table)
        moved = ~book.funded & (table.score > table.score.quantile(0.3)).to_numpy()
        found = risk_model(applicants_of(book)).estimate(moved)
        assert found.low < truth[moved].mean() < found.high
        errors.append(abs(np.log(found.rate / truth[moved].mean())))
    assert np.median(errors) < np.log(1.5)


def test_a_cutoff_and_a_knock_out_rule_are_recovered():
    rng = np.random.default_rng(5)  # not the lender's, or the score would be its first column
    score, ones = rng.standard_normal(len(TABLE)), np.ones(len(TABLE))
    lapsed, ruled_out = rng.random(len(TABLE)) < 0.1, (TABLE.debt > 1.2).to_numpy()
    funded = (score + 0.3 * rng.standard_normal(len(TABLE)) < 0.4) & ~lapsed
    assert fit_cutoff(score, funded, ones).spread == pytest.approx(0.3, abs=0.03)
    assert not knocked_out(Design(BOOK.features), score, funded, ones).any()
    assert (knocked_out(Design(BOOK.features), score, funded & ~ruled_out, ones) == ruled_out).mean() > 0.99


def test_the_small_logistic_fit_agrees_with_scikit_learn():
    columns, weight = BOOK.features.to_numpy(), np.random.default_rng(0).uniform(1, 3, len(BOOK))
    theirs = LogisticRegression(alpha=1e-9, tol=1e-9).fit(columns, BOOK.funded, sample_weight=weight)
    ours = fit_logistic(columns, BOOK.funded, [(0, 1e4)] * 2, weight)
    assert ours.coefficients == pytest.approx([*theirs.intercept_, *theirs.coef_[0]], abs=1e-4)


@pytest.mark.parametrize("asked", [(50, 0.8, 0.01), (21, 0.8, 0.01), (100, 0.9, 0.05), (40, 0.5, 0.04)])
def test_stopping_early_keeps_false_passes_within_alpha(asked):
    replicates, hold_rate, alpha = asked
    rule, trials = stopping(*asked), 400_000
    steps = np.diff(rule.looks, prepend=0)
    failures = np.random.default_rng(0).binomial(steps, 1 - hold_rate, (trials, len(steps))).cumsum(axis=1)
    passed = np.any(
        [rule.has_passed(failures[:, place], look) for place, look in enumerate(rule.looks)], axis=0
    )
    assert rule.looks[-1] == replicates
    assert alpha / 4 < passed.mean() <= alpha + 3 * np.sqrt(alpha / trials)


def test_a_settled_verdict_stops_the_replicates_and_curves_keep_to_the_first_set():
    standard = {
        "realistic_selection": False,
        "replicates": 50,
        "min_hold_rate": 0.8,
        "worlds": [{"kind": "flat"}],
    }
    passed, failed = (
        qualify(None, LINEAR, **standard),
        qualify(None, LINEAR, **standard, limits={"min_auc": 0.99}),
    )
    assert (passed.passed, passed.replicates_run, failed.passed, failed.replicates_run) == (
        True,
        24,
        False,
        8,
    )
    assert passed.worlds[0].levers[0].curve[0].figures["declined_ece"].replicates == 8
