import json

import pytest

from cldd_core.canonical import canonical_bytes
from cldd_core.errors import BadInput
from cldd_core.specs.frontier import FrontierRequirement
from cldd_core.specs.qualification import QualificationPlan
from cldd_core.specs.recipe import Recipe
from cldd_core.specs.sweep import Sweep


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


def test_a_grid_is_put_in_order():
    assert Sweep(severities=[0.1 + 0.2, 0, 0.3]).severities == (0, 0.3)


def test_a_long_seed_survives_json():
    plan = QualificationPlan(policy_id="p", standard="s", recipe={}, requirement={}, seed=2**128 - 1)
    stored = json.loads(canonical_bytes(plan))
    assert stored["seed"] == str(2**128 - 1)
    assert QualificationPlan.parse(stored) == plan
