import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit, logit

from cldd_core.frontier.draw import Draw
from cldd_core.frontier.sweep import run_sweep
from cldd_core.learners.design import Design
from cldd_core.learners.fitting import fit_model
from cldd_core.learners.scorecard import Scorecard
from cldd_core.learners.training import Training
from cldd_core.levers.catalog import LEVERS
from cldd_core.levers.lender import Declines, Lender
from cldd_core.levers.spec import Anchor
from cldd_core.policies.recipe import Recipe
from cldd_core.stats.streams import Streams
from cldd_core.worlds.catalog import open_world
from cldd_core.worlds.spec import FlatWorld
from tests.support.frontier import QUICK

DRAW = Draw(open_world(FlatWorld(), None), 4000, 0.6, Streams(5))


@pytest.fixture
def training_of(monkeypatch):
    """A lever's lender, and the training set of its last fit."""
    seen, fit = [], Lender.fit
    monkeypatch.setattr(
        Lender, "fit", lambda lender, training: seen.append(training) or fit(lender, training)
    )

    def run(**lever):
        recipe = Recipe.parse(QUICK | {"lever": lever})
        lender = DRAW.lender(0.4, recipe)
        LEVERS[recipe.lever.kind](recipe.lever, lender, DRAW.declines(recipe.lever, lender))
        return lender, seen[-1]

    return run


def test_explored_rows_carry_their_true_labels_and_stand_for_all_declines(training_of):
    _, training = training_of(kind="explore", rate=0.05)
    assert training.weight.tolist() == [1] * 2400 + [20] * 80
    assert np.array_equal(training.bad, DRAW.cohort.bad[training.rows.index])


def test_reclassification_labels_by_the_threshold(training_of):
    lender, training = training_of(kind="reclassification", threshold=0.3)
    assert np.array_equal(training.bad[2400:], lender.naive_pd[training.rows.index[2400:]] >= 0.3)


def test_fuzzy_splits_each_decline_by_its_pd(training_of):
    lender, training = training_of(kind="fuzzy")
    rows, bad, weight = training.rows.index[2400:], training.bad[2400:], training.weight[2400:]
    assert np.bincount(rows, weight)[np.unique(rows)] == pytest.approx(np.ones(800))
    assert weight[bad] == pytest.approx(lender.naive_pd[rows[bad]])


def test_augmentation_gives_every_decile_its_share_of_applicants(training_of):
    lender, training = training_of(kind="augmentation")
    decile = pd.qcut(lender.naive_pd, 10, labels=False)[lender.funded]
    assert np.bincount(decile, training.weight) == pytest.approx([240] * 10)


def test_parcelling_multiplies_each_deciles_funded_default_rate(training_of):
    lender, training = training_of(kind="parcelling", multiple=2)
    decile = pd.qcut(lender.naive_pd, 10, labels=False)
    rate = pd.Series(lender.loans.bad).groupby(decile[lender.funded]).mean().to_numpy()
    assert training.bad[2400:].mean() == pytest.approx(
        2 * rate[decile[training.rows.index[2400:]]].mean(), abs=0.045
    )


@pytest.mark.parametrize("thrift", [0, 1])
def test_anchor_recovers_a_known_shift_and_slope_and_leaves_funded_rows_alone(thrift):
    draw = Draw(DRAW.world, 40_000, 0.6, Streams(5))
    lender = draw.lender(0.2, Recipe.parse(QUICK))
    truth = expit(0.6 + 0.7 * logit(lender.naive_pd))
    bad = np.random.default_rng(0).random(len(truth)) < truth
    scorer = LEVERS["anchor"](Anchor(thrift=thrift), lender, Declines(lambda rows: bad[rows], 5000))
    scores = scorer(draw.design.rows(), lender.incumbent)
    assert np.abs(scores - truth)[~lender.funded].mean() < 0.02
    assert np.array_equal(scores[lender.funded], lender.naive_pd[lender.funded])


def test_levers_are_compared_in_pairs_and_their_labels_are_priced():
    others = [{"kind": "explore"}, {"kind": "anchor"}]
    spec = {
        "recipe": QUICK,
        "compare": others,
        "worlds": [{"kind": "flat"}],
        "severities": [0.8],
        "replicates": 8,
    }
    found = run_sweep(spec)
    naive, explore, anchor = found.report.worlds[0].levers
    rows = pd.DataFrame(found.rows).pivot(index="replicate", columns="lever")

    ece = anchor.paired.differences[0].figures["declined_ece"]
    expected = stats.ttest_rel(rows["declined_ece", "anchor"], rows["declined_ece", "naive"])
    assert (ece.low, ece.high) == pytest.approx(tuple(expected.confidence_interval()))
    assert ece.high < 0
    counts = anchor.paired.calibration
    assert (naive.paired, counts.further) == (None, rows["holds_calibration", "anchor"].sum())
    assert counts.p_value == pytest.approx(stats.binomtest(0, counts.further).pvalue)

    assert rows["labels_bought"].mean().to_dict() == {"naive": 0, "explore": 160, "anchor": 160}
    for cost in ("label_cost", "label_principal"):
        assert 0 < anchor.curve[0].figures[cost].mean < explore.curve[0].figures[cost].mean
    assert any("incumbent's decision" in note for note in found.report.notes)


def test_a_scorecard_gives_each_bin_its_default_rate():
    rng = np.random.default_rng(0)
    group = rng.integers(4, size=20_000)
    rates = np.array([0.3, 0.05, 0.15, 0.5])
    bad = rng.random(len(group)) < rates[group]
    number = np.where(group == 3, np.nan, group + rng.random(len(group)))
    for column in (number, pd.Categorical(group.astype(str))):
        rows = Design(pd.DataFrame({"telling": column, "noise": rng.random(len(group))})).rows()
        scores = fit_model(Scorecard(), "none", Training(rows, bad), Streams(0))(rows)
        assert len(np.unique(scores)) <= 6
        assert pd.Series(scores).groupby(group).mean().to_numpy() == pytest.approx(rates, abs=0.025)
