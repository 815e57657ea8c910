"""Every learner that a recipe may name, and every calibration."""

from typing import Annotated, Literal, get_args

from pydantic import Field

from cldd_core.learners import lightgbm, logistic, random_forest, scorecard, sklearn_gbm, xgboost
from cldd_core.learners.base import Learner
from cldd_core.learners.estimator.learner import Estimator

AnyLearner = (
    sklearn_gbm.SklearnGbm
    | xgboost.Xgboost
    | lightgbm.Lightgbm
    | random_forest.RandomForest
    | scorecard.Scorecard
    | logistic.Logistic
    | Estimator
)
LearnerSpec = Annotated[AnyLearner, Field(discriminator="kind")]
LEARNERS: dict[str, type[Learner]] = {
    each.model_fields["kind"].default: each for each in get_args(AnyLearner)
}

Calibration = Literal["isotonic", "sigmoid", "none"]
