"""What every world, learner and lever must do. A new registration is covered without a new test."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
from pydantic import TypeAdapter

from cldd_core.frontier.loop import Draw
from cldd_core.learners import LEARNERS, fit_model
from cldd_core.learners.base import Training, Unfittable
from cldd_core.learners.design import Design
from cldd_core.levers import LEVERS
from cldd_core.specs.recipe import Recipe
from cldd_core.specs.world import WorldSpec
from cldd_core.stats.metrics import auc
from cldd_core.stats.streams import Streams
from cldd_core.worlds import WORLDS, open_world
from tests.support.frontier import QUICK, awkward_book

BOOK = awkward_book(3000)
STREAMS = Streams(1)
CALIBRATIONS = ["isotonic", "sigmoid", "none"]


def world_of(kind):
    spec = TypeAdapter(WorldSpec).validate_python(
        {"kind": kind} | ({"book_id": "b"} if kind == "book" else {})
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
        learner = Recipe.parse({"learner": {"kind": kind}}).learner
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

    def test_it_repeats_exactly(self, kind):
        assert np.array_equal(self.scores(kind, "isotonic"), self.scores(kind, "isotonic"))

    @pytest.mark.parametrize("calibration", CALIBRATIONS)
    def test_two_defaults_are_enough_and_one_is_not(self, kind, calibration):
        rows = np.arange(len(BOOK))
        assert np.isfinite(self.scores(kind, calibration, bad=np.isin(rows, [5, 6]))).all()
        with pytest.raises(Unfittable, match="1 bad"):
            self.scores(kind, calibration, bad=rows == 5)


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
        return scorer(draw.design.rows(), lender.funded)

    assert (honest.cohort.bad != corrupt.cohort.bad).sum() == 800
    assert np.array_equal(scores(honest), scores(corrupt))
    assert auc(scores(honest), honest.cohort.bad) > 0.6
