"""How a challenger is fitted: a learner, a calibration and a lever against selection bias.

Parameters carry the library's own names. Defaults are filled in, so equal recipes have equal bytes.
"""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from cldd_core.specs.base import Spec

Trees = Annotated[int, Field(ge=1, le=2000)]
Depth = Annotated[int, Field(ge=1, le=12)]
Portion = Annotated[float, Field(gt=0, le=1)]
# abs() turns -0.0 into 0.0, which would otherwise serialise as another recipe.
Penalty = Annotated[float, Field(ge=0, le=1e6), AfterValidator(abs)]


class SklearnGbmParams(Spec):
    max_iter: Trees = 200
    max_depth: Depth = 3
    learning_rate: Portion = 0.06
    l2_regularization: Penalty = 1.0
    min_samples_leaf: int = Field(20, ge=1, le=1_000_000)
    max_leaf_nodes: int = Field(31, ge=2, le=256)
    max_features: Portion = 1.0


class SklearnGbm(Spec):
    """scikit-learn's `HistGradientBoostingClassifier`."""

    kind: Literal["sklearn-gbm"] = "sklearn-gbm"
    params: SklearnGbmParams = Field(default_factory=SklearnGbmParams)


class XgboostParams(Spec):
    n_estimators: Trees = 200
    max_depth: Depth = 3
    learning_rate: Portion = 0.06
    reg_lambda: Penalty = 1.0
    reg_alpha: Penalty = 0.0
    gamma: Penalty = 0.0
    min_child_weight: Penalty = 1.0
    subsample: Portion = 1.0
    colsample_bytree: Portion = 1.0


class Xgboost(Spec):
    """XGBoost's histogram trees."""

    kind: Literal["xgboost"] = "xgboost"
    params: XgboostParams = Field(default_factory=XgboostParams)


class LogisticParams(Spec):
    C: float = Field(1.0, ge=1e-12, le=1e6)
    class_weight: Literal["balanced"] | None = None


class Logistic(Spec):
    """scikit-learn's `LogisticRegression`, on standardised columns."""

    kind: Literal["logistic"] = "logistic"
    params: LogisticParams = Field(default_factory=LogisticParams)


class BaseLever(Spec):
    @property
    def explore_rate(self) -> float:
        """The share of declines whose labels this lever buys."""
        return 0.0

    @property
    def cohorts(self) -> int:
        """How many disjoint cohorts of applicants one round needs."""
        return 1


class Naive(BaseLever):
    """Train on the funded rows as they are."""

    kind: Literal["naive"] = "naive"


class Ipw(BaseLever):
    """Weight each funded row by the inverse of its chance of being funded."""

    kind: Literal["ipw"] = "ipw"


class Retrain(BaseLever):
    """Train on the funded rows of another cohort, selected at the same severity."""

    kind: Literal["retrain"] = "retrain"

    @property
    def cohorts(self) -> int:
        return 2


LearnerSpec = Annotated[SklearnGbm | Xgboost | Logistic, Field(discriminator="kind")]
LeverSpec = Annotated[Naive | Ipw | Retrain, Field(discriminator="kind")]
Calibration = Literal["isotonic", "sigmoid", "none"]


class Recipe(Spec):
    learner: LearnerSpec = Field(default_factory=SklearnGbm)
    calibration: Calibration = "isotonic"
    """Fitted on a stratified 30% of the training rows, which the learner then does not see."""
    lever: LeverSpec = Field(default_factory=Ipw)
