import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from cldd_core.jobs import InMemory
from cldd_core.policies.recipe import Recipe
from cldd_core.studies import run_study
from cldd_core.studies.counterfactual import follows_dose
from cldd_core.studies.g_computation import LearnedGraph
from cldd_core.studies.queries import PUBLISHED_RANGES, graded_queries
from cldd_core.studies.replicated import draw_of
from cldd_core.studies.spec import Counterfactual
from cldd_core.studies.what_if import WhatIf
from cldd_core.worlds.interventions import SETTABLE, descendants, intervene
from cldd_core.worlds.scm import GRAPH, draw_noise, realise
from tests.support.frontier import QUICK

NOISE = draw_noise(200, np.random.default_rng(0))
BEFORE = realise(NOISE).terms


def what_if(applicants=200):
    study = Counterfactual(applicants=1000)
    return WhatIf(study.world, draw_of(study, study.world, 0, InMemory()), applicants)


@given(st.sampled_from(list(SETTABLE)), st.floats(-2.5, 2.5))
def test_an_intervention_sets_its_column_and_moves_only_descendants(name, latent):
    value = SETTABLE[name].marginal(np.full(200, latent))
    after = intervene(NOISE, [name] * 200, value).terms
    assert after[name] == pytest.approx(value, rel=1e-6, abs=1e-6)
    moved = {other for other in GRAPH if not np.array_equal(after[other], BEFORE[other])}
    assert moved - {name} <= descendants(name)


def test_an_intervention_matches_the_equations_by_hand():
    after = intervene(NOISE, ["annual_revenue"] * 200, 2 * BEFORE["annual_revenue"]).terms
    assert after["feed_revenue"] / BEFORE["feed_revenue"] == pytest.approx(2 ** (0.62 * 0.6063 / 0.6137))
    assert after["debt_to_revenue"] == pytest.approx(BEFORE["debt_to_revenue"] / 2)
    assert (after["payroll_regularity"] > BEFORE["payroll_regularity"]).all()


def test_the_replayed_applicants_are_the_worlds_own():
    asked = what_if()
    replayed = realise(asked.subjects.noise)
    pd.testing.assert_frame_equal(pd.DataFrame(replayed.columns), asked.cohort.features)
    assert expit(asked.subjects.logit(replayed)) == pytest.approx(asked.cohort.true_risk)


def test_g_computation_learns_a_chain_that_it_was_not_told():
    rng = np.random.default_rng(1)
    a = rng.standard_normal(20_000)
    b = 0.8 * a + 0.6 * rng.standard_normal(len(a))
    rows = pd.DataFrame({"a": np.exp(a), "b": 10 + 3 * b, "c": np.exp(rng.standard_normal(len(a)) - b)})
    graph = LearnedGraph(rows, {"a": [], "b": ["a"], "c": ["b"]})
    asked = rows[:500].assign(b=rows["b"][:500].mask(np.arange(500) < 100))
    moved = graph.propagate(asked, ["a"] * 500, asked["a"].to_numpy() * np.e, rng)
    assert moved.before[moved.query >= 100].to_numpy().tolist() == rows[100:500].to_numpy().tolist()
    for queries in (moved.query < 100, moved.query >= 100):  # through a blank, and through a value
        before, after = moved.before[queries], moved.after[queries]
        assert (after["b"] - before["b"]).median() == pytest.approx(3 * 0.8, rel=0.05)
        assert np.log(after["c"] / before["c"]).median() == pytest.approx(-0.8, rel=0.05)


def test_nothing_about_a_decline_but_its_features_reaches_an_estimate():
    queries, recipe = graded_queries("in-support", 200, np.random.default_rng(0)), Recipe.parse(QUICK)
    honest, altered = what_if(), what_if()
    cohort = altered.draw.cohort
    cohort.bad[~cohort.funded_at(0.4, 0.6)] ^= True
    cohort.true_risk[:] = altered.cohort.true_risk[:] = 0.5
    for name, effect in honest.estimates(queries, 0.4, recipe).items():
        assert np.array_equal(effect, altered.estimates(queries, 0.4, recipe)[name])


def test_the_published_queries_lie_in_their_ranges():
    queries = graded_queries("published", 900, np.random.default_rng(0))
    low, high = np.array([PUBLISHED_RANGES[name] for name in queries.column]).T
    along = (queries.value - low) / (high - low)
    assert (along.min(), along.max()) == pytest.approx((0.2, 0.85), abs=0.01)
    assert queries.strong.all()


def test_the_dose_check_can_fail():
    rising = np.arange(5.0)
    assert follows_dose(np.r_[rising, -rising])
    for wrong in (np.r_[rising, rising], np.zeros(10), np.r_[rising[[0, 2, 1, 3, 4]], -rising]):
        assert not follows_dose(wrong)


def test_propagating_beats_conditioning_until_selection_hides_the_defaults():
    found = run_study({"kind": "counterfactual", "recipe": QUICK, "replicates": 4})
    errors = {(point.severity, point.slice): point for point in found.report.errors}
    mild = errors[0.4, "strong-propagation"]
    assert mild.gap.positive == 4
    assert mild.g_computation.mean < 0.7 * mild.naive.mean
    assert errors[1.0, "strong-propagation"].g_computation.mean > mild.g_computation.mean
    assert all(c.passed == 4 for c in found.report.checks if c.check == "no-op" or c.severity == 0.4)
    assert list(found.rows[0])[:5] == ["replicate", "severity", "estimator", "slice", "mae"]


def test_a_recipe_that_cannot_be_fitted_gives_nulls_and_passes_no_check():
    world = {"kind": "scm", "default_rate": 0.005, "approval_rate": 0.05}
    found = run_study({"kind": "counterfactual", "world": world, "applicants": 200, "replicates": 1})
    assert all(row["mae"] is None and row["undefined"] for row in found.rows)
    assert {check.estimator for check in found.report.checks if check.passed} == {"truth"}
