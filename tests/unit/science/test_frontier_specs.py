import json

import pytest

from cldd_core.canonical import canonical_bytes
from cldd_core.errors import BadInput
from cldd_core.frontier.spec import FrontierRequirement, QualificationPlan, Sweep
from cldd_core.frontier.sweep import SWEEP
from cldd_core.jobs import InMemory
from cldd_core.policies.recipe import Recipe


def test_equal_recipes_have_equal_bytes():
    spelled_out = {
        "learner": {"kind": "xgboost", "params": {"reg_lambda": 1, "gamma": -0.0, "max_depth": 3.0}}
    }
    terse = {"learner": {"kind": "xgboost"}, "lever": {"kind": "ipw"}}
    assert canonical_bytes(Recipe.parse(spelled_out)) == canonical_bytes(Recipe.parse(terse))


@pytest.mark.parametrize(
    ("spec", "data", "says"),
    [
        (Recipe, {"learner": {"kind": "xgboost", "params": {"nthread": 8}}}, "nthread: No such key"),
        (Recipe, {"learner": {"kind": "sklearn-gbm", "params": {"max_iter": 10**6}}}, "max_iter.*2000"),
        (Recipe, {"lever": {"kind": "explore", "rate": 0}}, "rate"),
        (Recipe, {"lever": {"kind": "anchor", "rate": 1}}, "rate"),
        (
            Recipe,
            {
                "learner": {
                    "kind": "lightgbm",
                    "features": ["a"],
                    "params": {"monotone_constraints": {"b": 1}},
                }
            },
            "'b' has a monotone constraint",
        ),
        (Sweep, {"severities": [1.5]}, "severities"),
        (Sweep, {"severities": []}, "severities"),
        (Sweep, {"worlds": []}, "worlds"),
        (Sweep, {"worlds": [{"kind": "flat"}, {"kind": "flat"}]}, "1 and 2 are the same"),
        (Sweep, {"replicates": 1000, "applicants": 10**6}, "limit is 200,000,000"),
        (FrontierRequirement, {"required_severity": 0.3}, "not among severities"),
        (FrontierRequirement, {"replicates": 20}, "at least 21"),
    ],
)
def test_bad_specs_are_refused(spec, data, says):
    with pytest.raises(BadInput, match=says):
        spec.parse(data)


@pytest.mark.parametrize(
    "learner",
    [
        {"kind": "sklearn-gbm", "params": {"max_iter": 2000, "max_depth": None}},
        {"kind": "xgboost", "params": {"n_estimators": 2000, "max_depth": 12}},
        {"kind": "lightgbm", "params": {"n_estimators": 2000, "max_depth": -1}},
        {"kind": "random-forest", "params": {"n_estimators": 500}},
    ],
)
def test_a_replicate_that_could_not_finish_is_refused(learner):
    sweep = {
        "recipe": {"learner": learner},
        "worlds": [{"kind": "flat"}],
        "severities": [0, 0.2],
        "replicates": 1,
    }
    assert SWEEP.split(Sweep.parse(sweep), InMemory())
    assert SWEEP.split(Sweep.parse(sweep | {"recipe": {}, "applicants": 10**6}), InMemory())
    with pytest.raises(BadInput, match="the limit is 600"):
        SWEEP.split(Sweep.parse(sweep | {"applicants": 10**6}), InMemory())


def test_a_grid_is_put_in_order():
    assert Sweep(severities=[0.1 + 0.2, 0, 0.3]).severities == (0, 0.3)


def test_a_long_seed_survives_json():
    plan = QualificationPlan(policy_id="p", standard="s", recipe={}, requirement={}, seed=2**128 - 1)
    stored = json.loads(canonical_bytes(plan))
    assert stored["seed"] == str(2**128 - 1)
    assert QualificationPlan.parse(stored) == plan


def test_a_list_is_called_too_short_only_when_it_is():
    with pytest.raises(BadInput, match="valid number") as wrong_item:
        Sweep.parse({"worlds": [{"kind": "flat", "strength": "high"}]})
    assert "at least 1 item" not in wrong_item.value.detail
    with pytest.raises(BadInput, match="at least 1 item"):
        Sweep.parse({"worlds": []})
