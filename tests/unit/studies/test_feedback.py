import pandas as pd
import pytest

from cldd_core.errors import BadInput
from cldd_core.frontier.sweep import run_sweep
from cldd_core.studies import run_study
from tests.support.frontier import QUICK, awkward_book

SMALL = {"kind": "feedback", "recipe": QUICK, "replicates": 3, "generations": 4, "applicants": 1500}
KEYS = ["arm", "exploration_rate", "replicate", "generation"]


def indexed(found):
    return pd.DataFrame(found.rows).set_index(KEYS).sort_index()


@pytest.fixture(scope="module")
def found():
    return run_study(SMALL | {"exploration_rates": [0, 0.2], "max_ece": 0.05})


@pytest.mark.parametrize("arm", ["frozen", "incumbent"])
def test_exploring_adds_exactly_the_explored_loans_profit(found, arm):
    rows = indexed(found)
    without, exploring = rows.loc[arm, 0], rows.loc[arm, 0.2]
    assert (exploring.book_profit == without.book_profit + exploring.explored_profit).all()
    assert exploring.explored_n.drop(0, level="generation").mean() == pytest.approx(0.2 * 600, rel=0.1)
    assert exploring.explored_profit.sum() < 0 == without.explored_n.sum()


def test_the_arms_part_only_as_their_models_do(found):
    profit = indexed(found).xs(0, level="exploration_rate").book_profit.unstack("arm")
    assert (profit.xs(0, level="generation").nunique(axis=1) == 1).all()
    first, later = profit.xs(1, level="generation"), profit.xs(3, level="generation")
    assert (first.retrained == first.frozen).all()
    assert (later.retrained != later.frozen).all()
    assert first.frozen.mean() > first.incumbent.mean()


def test_an_arm_does_not_depend_on_which_others_run(found):
    alone = run_study(SMALL | {"arms": ["retrained"], "exploration_rates": [0.2], "max_ece": 0.05})
    pd.testing.assert_frame_equal(indexed(alone), indexed(found).loc[["retrained"], [0.2], :, :])


def test_the_first_alarm_is_the_first_generation_over_the_limit(found):
    rows = indexed(found)
    for arm in found.report.arms:
        ece = rows.loc[arm.arm, arm.exploration_rate].declined_ece.unstack().drop(columns=0)
        first = [next((g for g in ece.columns if own[g] > 0.05), None) for _, own in ece.iterrows()]
        assert {c.generation: c.replicates for c in arm.first_alarm} == {g: first.count(g) for g in first}


def test_the_dials_notice_a_model_taking_over_from_a_mild_incumbent():
    shared = {"recipe": QUICK, "severities": [0.2]}
    envelope = run_sweep(shared | {"worlds": [{"kind": "scm"}], "replicates": 6}).report.envelope
    study = shared | {"envelope": envelope, "exploration_rates": [0], "generations": 2, "replicates": 2}
    arms = run_study({"kind": "feedback", **study, "severities": [0]}).report.arms
    fired = {arm.arm: [count.generation for count in arm.first_dial_alarm] for arm in arms}
    assert fired == {"retrained": [1], "frozen": [1], "incumbent": [None]}


def test_labels_that_a_lever_buys_are_charged_to_its_arm():
    recipe = QUICK | {"lever": {"kind": "explore", "rate": 0.3}}
    rows = indexed(run_study(SMALL | {"recipe": recipe, "replicates": 1, "exploration_rates": [0]}))
    assert (rows.loc["retrained"].book_profit < rows.loc["retrained"].policy_profit).all()
    assert (rows.loc["incumbent"].bought_profit == 0).all()


def test_a_first_model_that_cannot_be_fitted_leaves_nulls_and_sounds_the_alarm():
    world = {"kind": "flat", "default_rate": 0.005, "approval_rate": 0.05}
    found = run_study(SMALL | {"world": world, "applicants": 200, "severities": [1], "replicates": 1})
    assert all(row["book_profit"] is None and row["alarm"] and row["undefined"] for row in found.rows)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"recipe": {"lever": {"kind": "anchor"}}}, "replaces the incumbent"),
        ({"world": {"kind": "book", "book_id": "b"}}, "Book b has 1,500"),
        ({"replicates": 1000, "applicants": 1_000_000}, "the limit is"),
        ({"replicates": 1000, "generations": 60, "severities": [0, 1], "applicants": 200}, "720,000 rows"),
        ({"recipe": {"learner": {"kind": "logistic", "features": ["height"]}}}, "height"),
    ],
)
def test_a_study_that_could_not_finish_is_refused(changes, words):
    with pytest.raises(BadInput, match=words):
        run_study(SMALL | changes, {"b": awkward_book()})
