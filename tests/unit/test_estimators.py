import json

import numpy as np
import pytest
from lightgbm import LGBMClassifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from xgboost import XGBClassifier

from cldd_core.client import recipe_from
from cldd_core.errors import BadInput


class HomeMade(LogisticRegression):
    pass


@pytest.mark.parametrize(
    ("estimator", "kind"),
    [
        (LogisticRegression(), "logistic"),
        (LogisticRegression(alpha=np.float64(10), max_iter=999, class_weight="balanced"), "logistic"),
        (HistGradientBoostingClassifier(), "sklearn-gbm"),
        (HistGradientBoostingClassifier(max_depth=np.int64(4), early_stopping=False), "sklearn-gbm"),
        (RandomForestClassifier(n_jobs=-1, random_state=1), "random-forest"),
        (LGBMClassifier(verbose=-1), "lightgbm"),
        (LGBMClassifier(subsample=0.7, subsample_freq=1), "lightgbm"),
    ],
)
def test_a_recipe_has_the_estimators_settings_and_not_the_services_defaults(estimator, kind):
    recipe = recipe_from(estimator)
    own = {name: value for name, value in estimator.get_params().items() if "monoton" not in name}
    carried = {name: value for name, value in recipe.learner.params if name in own}
    assert (recipe.learner.kind, recipe.calibration, recipe.lever.kind) == (kind, "none", "naive")
    assert carried
    assert carried == {name: own[name] for name in carried}


def test_what_xgboost_leaves_unset_is_what_it_then_uses():
    fitted = XGBClassifier(n_jobs=1).fit([[0], [1]], [0, 1])
    booster = fitted.get_booster()
    used = json.loads(booster.save_config())["learner"]["gradient_booster"]["tree_train_param"]
    params = recipe_from(fitted).learner.params.model_dump(
        exclude={"monotone_constraints", "scale_pos_weight"}
    )
    assert params.pop("n_estimators") == booster.num_boosted_rounds()
    assert params == pytest.approx({name: float(used[name]) for name in params})


def test_lightgbm_subsamples_only_when_it_is_told_how_often():
    assert recipe_from(LGBMClassifier(subsample=0.5)).learner.params.subsample == 1


def test_calibration_scaling_and_the_lever_carry_over():
    wrapped = CalibratedClassifierCV(
        make_pipeline(StandardScaler(), LogisticRegression(alpha=0.5)), method="sigmoid"
    )
    recipe = recipe_from(wrapped, lever={"kind": "explore", "rate": 0.05})
    assert (recipe.learner.params.C, recipe.calibration, recipe.lever.rate) == (2, "sigmoid", 0.05)


@pytest.mark.parametrize(
    ("estimator", "named"),
    [
        (SVC(), "SVC"),
        (HomeMade(), "HomeMade"),
        (make_pipeline(PCA(), LogisticRegression()), "PCA"),
        (LogisticRegression(l1_ratio=1, solver="saga"), "l1_ratio"),
        (LogisticRegression(class_weight={0: 1, 1: 9}), "class_weight"),
        (HistGradientBoostingClassifier(early_stopping=True), "early_stopping"),
        (HistGradientBoostingClassifier(monotonic_cst=np.array([1, 0])), "monotonic_cst"),
        (XGBClassifier(booster="dart"), "booster"),
        (XGBClassifier(eta=0.01), "eta"),
        (LGBMClassifier(feature_fraction=0.5), "feature_fraction"),
        (LGBMClassifier(n_estimators=10**6), "n_estimators"),
    ],
)
def test_what_cannot_be_carried_over_is_refused_by_name(estimator, named):
    with pytest.raises(BadInput, match=named):
        recipe_from(estimator)
