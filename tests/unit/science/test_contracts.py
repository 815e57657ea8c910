"""What every world, learner and lever must do. A new registration is covered without a new test."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
from pydantic import TypeAdapter
from sklearn.ensemble import HistGradientBoostingClassifier

from cldd_core.frontier.draw import Draw
from cldd_core.frontier.sweep import run_sweep
from cldd_core.learners.design import Design
from cldd_core.learners.fitting import fit_model
from cldd_core.learners.spec import LEARNERS
from cldd_core.learners.training import Training, Unfittable
from cldd_core.levers.catalog import LEVERS
from cldd_core.levers.lender import Lender
from cldd_core.policies.recipe import Recipe
from cldd_core.stats.metrics import auc
from cldd_core.stats.streams import Streams
from cldd_core.worlds.catalog import POPULATIONS, WORLDS, open_world
from cldd_core.worlds.spec import WorldSpec
from tests.support.frontier import QUICK, awkward_book

BOOK = awkward_book(3000)
STREAMS = Streams(1)
CALIBRATIONS = ["isotonic", "sigmoid", "none"]
REQUIRED = {"estimator": {"estimator": {"class": "sklearn.linear_model.LogisticRegression"}}}


def learner_of(kind, **fields):
    return Recipe.parse({"learner": {"kind": kind, **REQUIRED.get(kind, {}), **fields}}).learner


def world_of(kind):
    spec = TypeAdapter(WorldSpec).validate_python(
        {"kind": kind} | ({"book_id": "b"} if kind not in POPULATIONS else {})
    )
    return open_world(spec, lambda _: BOOK)


@pytest.mark.parametrize("kind", WORLDS)
class TestEveryWorld:
    def test_a_draw_depends_on_its_stream_alone(self, kind):
        first = world_of(kind).draw(500, STREAMS)
        other = world_of(kind).draw(500, STREAMS, number=1)
        again = world_of(kind).draw(500, STREAMS)
        pd.testing.assert_frame_equal(first.features, again.features)
        assert np.array_equal(first.profit, again.profit)
        assert np.array_equal(first.risk_score, again.risk_score)
        assert not np.array_equal(first.bad, other.bad)

    def test_severity_moves_risk_into_the_declines(self, kind):
        cohort = world_of(kind).draw(3000, STREAMS)
        funded = [cohort.funded_at(severity, 0.6) for severity in (0, 0.4, 1)]
        assert [rows.sum() for rows in funded] == [1800] * 3
        coin_flip, mild, perfect = (cohort.bad[~rows].mean() for rows in funded)
        assert coin_flip == pytest.approx(cohort.bad.mean(), abs=0.03)
        assert coin_flip < mild < perfect

    def test_its_truth_is_consistent(self, kind):
        cohort = world_of(kind).draw(3000, STREAMS)
        assert cohort.true_risk.mean() == pytest.approx(cohort.bad.mean(), abs=0.02)
        assert (cohort.risk_score.mean(), cohort.risk_score.std()) == pytest.approx((0, 1), abs=0.1)
        returns = cohort.profit / cohort.amount
        assert returns[~cohort.bad] == pytest.approx(0.0875, abs=1e-4)
        assert returns[cohort.bad].mean() == pytest.approx(0.03 + 30.87 / 60 * 1.0575 - 1, abs=0.03)


@pytest.mark.parametrize("kind", LEARNERS)
class TestEveryLearner:
    design = Design(BOOK.features)
    train, test = np.arange(1, 1500), np.arange(1500, 3000)

    def scores(self, kind, calibration, bad=BOOK.bad, weight=None):
        learner = learner_of(kind)
        training = Training(self.design.rows(self.train), bad[self.train], weight)
        return fit_model(learner, calibration, training, STREAMS)(self.design.rows(self.test))

    @pytest.mark.parametrize("calibration", CALIBRATIONS)
    def test_it_learns_from_awkward_columns(self, kind, calibration):
        pd = self.scores(kind, calibration)
        assert ((pd >= 0) & (pd <= 1)).all()
        assert auc(pd, BOOK.bad[self.test]) > 0.75
        assert pd.mean() == pytest.approx(BOOK.bad[self.test].mean(), abs=0.04)

    @pytest.mark.parametrize("calibration", CALIBRATIONS)
    def test_weights_reach_the_scores(self, kind, calibration):
        weight = np.where(BOOK.bad[self.train], 4.0, 1.0)
        assert self.scores(kind, calibration, weight=weight).mean() > BOOK.bad.mean() + 0.1

    def test_it_reads_only_the_listed_features(self, kind):
        def scores(features, listed):
            learner = learner_of(kind, features=listed)
            model = fit_model(learner, "none", Training(Design(features).rows(), BOOK.bad), STREAMS)
            return model(Design(features, like=Design(features)).rows(self.test))

        listed = ["region", "signal"]
        assert np.array_equal(
            scores(BOOK.features.assign(leak=BOOK.bad), listed), scores(BOOK.features[listed], None)
        )

    def test_it_repeats_exactly(self, kind):
        assert np.array_equal(self.scores(kind, "isotonic"), self.scores(kind, "isotonic"))

    @pytest.mark.parametrize("calibration", CALIBRATIONS)
    def test_two_defaults_are_enough_and_one_is_not(self, kind, calibration):
        rows = np.arange(len(BOOK))
        assert np.isfinite(self.scores(kind, calibration, bad=np.isin(rows, [5, 6]))).all()
        with pytest.raises(Unfittable, match="1 bad"):
            self.scores(kind, calibration, bad=rows == 5)


@pytest.mark.parametrize("rows", [300, 3000])
def test_smaller_histograms_leave_scikit_learns_trees_as_they_are(rows):
    learner, everyone = Recipe().learner, Design(BOOK.features).rows()
    training = Training(everyone, BOOK.bad).take(np.arange(rows))
    params = learner.params.model_dump(exclude={"monotonic_cst"})
    used = ~np.isnan(training.rows.binned).all(axis=0)
    plain = HistGradientBoostingClassifier(**params).fit(training.rows.binned[:, used], training.bad)
    ours = fit_model(learner, "none", training, STREAMS)
    assert ours(everyone) == pytest.approx(plain.predict_proba(everyone.binned[:, used])[:, 1], abs=1e-12)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("kind", [kind for kind in LEARNERS if kind not in ("logistic", "estimator")])
def test_a_monotone_constraint_holds_against_the_data(kind, sign):
    rng = np.random.default_rng(0)
    swing = np.where(rng.random(2000) < 0.1, np.nan, rng.uniform(-2, 2, 2000))
    region = pd.Categorical(rng.choice(["north", "south"], 2000))
    design = Design(pd.DataFrame({"region": region, "swing": swing}))
    bad = rng.random(2000) < 0.05 + 0.15 * np.nan_to_num(swing) ** 2
    sweep = Design(pd.DataFrame({"region": region[[0] * 50], "swing": np.linspace(-2, 2, 50)}), like=design)

    def steps(constraints):
        name = "monotonic_cst" if kind in ("sklearn-gbm", "random-forest") else "monotone_constraints"
        learner = learner_of(kind, params={name: constraints})
        return sign * np.diff(fit_model(learner, "none", Training(design.rows(), bad), STREAMS)(sweep.rows()))

    constrained = steps({"swing": sign})
    assert steps({}).min() < -0.01
    assert constrained.min() >= -1e-7
    assert constrained.sum() > 0.1


@dataclass
class Corrupted:
    """A world whose every hidden fact about the declines is wrong."""

    world: object

    def draw(self, applicants, streams, number=0):
        cohort = self.world.draw(applicants, streams, number)
        hidden = ~cohort.funded_at(0.4, 0.6)
        return replace(cohort, bad=cohort.bad ^ hidden, true_risk=1 - cohort.true_risk, profit=-cohort.profit)


@pytest.mark.parametrize("world", WORLDS)
@pytest.mark.parametrize("kind", LEVERS)
def test_corrupting_hidden_labels_changes_no_levers_scores(kind, world):
    recipe = Recipe.parse(QUICK | {"calibration": "isotonic", "lever": {"kind": kind}})
    honest, corrupt = (
        Draw(each, 2000, 0.6, STREAMS) for each in (world_of(world), Corrupted(world_of(world)))
    )

    def scores(draw):
        lender = draw.lender(0.4, recipe)
        # Labels that a lever pays for are not hidden, so they stay true.
        scorer = LEVERS[kind](recipe.lever, lender, honest.declines(recipe.lever, lender))
        return scorer(draw.design.rows(), lender.incumbent)

    assert (honest.cohort.bad != corrupt.cohort.bad).sum() == 800
    assert np.array_equal(scores(honest), scores(corrupt))
    assert auc(scores(honest), honest.cohort.bad) > 0.6


@pytest.mark.parametrize("kind", LEVERS)
class TestEveryLever:
    def test_it_is_never_graded_on_a_decline_that_it_trained_on(self, kind, monkeypatch):
        recipe, trained_on = Recipe.parse(QUICK | {"lever": {"kind": kind}}), set()
        draw, fit = Draw(world_of("flat"), 1000, 0.6, STREAMS), Lender.fit

        def watched(lender, training):
            if training.rows.design is draw.design:
                trained_on.update(training.rows.index.tolist())
            return fit(lender, training)

        monkeypatch.setattr(Lender, "fit", watched)
        lender = draw.lender(0.4, recipe)
        declines = draw.declines(recipe.lever, lender)
        LEVERS[kind](recipe.lever, lender, declines)
        graded = set(np.flatnonzero(declines.unused(lender.funded)).tolist())
        assert len(graded) >= 200
        assert not graded & (trained_on | declines.bought)
        assert len(declines.bought) == 400 * recipe.lever.explore_rate
        assert not lender.funded[list(declines.used)].any()

    @pytest.mark.parametrize("approval_rate", [0.05, 0.95])
    def test_the_smallest_cohort_gives_a_grade_or_a_reason(self, kind, approval_rate):
        recipe = QUICK | {"calibration": "isotonic", "lever": {"kind": kind}}
        world = {"kind": "flat", "approval_rate": approval_rate}
        spec = {"recipe": recipe, "worlds": [world], "applicants": 200, "severities": [0, 1], "replicates": 2}
        rows = run_sweep(spec | {"stop_at_failure": False}).rows
        assert len(rows) == 4
        assert all((row["declined_ece"] is None) == (row["failed_checks"] == "fit") for row in rows)
