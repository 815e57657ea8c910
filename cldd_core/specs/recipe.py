"""How a challenger is fitted: a learner, a calibration and a lever against selection bias.

Parameters carry the library's own names. Defaults are filled in, so equal recipes have equal bytes.
"""

from collections.abc import Mapping
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from cldd_core.specs.base import Name, Spec

Trees = Annotated[int, Field(ge=1, le=2000)]
Depth = Annotated[int, Field(ge=1, le=32)]
Portion = Annotated[float, Field(gt=0, le=1)]
# abs() turns -0.0 into 0.0, which would otherwise serialise as another recipe.
Penalty = Annotated[float, Field(ge=0, le=1e6), AfterValidator(abs)]
Leaf = Annotated[int, Field(ge=1, le=1_000_000)]
Leaves = Annotated[int, Field(ge=2, le=4096)]
ClassWeight = Literal["balanced"] | None
Rate = Annotated[float, Field(ge=0.001, le=0.5)]
Columns = Annotated[
    tuple[Name, ...],
    Field(min_length=1, max_length=1000),
    AfterValidator(lambda names: tuple(sorted(set(names)))),
]
# By column: 1 if risk may only rise with it, -1 if it may only fall. A 0 says nothing, and is dropped.
Directions = Annotated[
    dict[Name, Literal[-1, 0, 1]],
    Field(max_length=1000),
    AfterValidator(lambda signs: {name: sign for name, sign in sorted(signs.items()) if sign}),
]


class BaseLearner(Spec):
    features: Columns | None = None
    """The only columns that the model may read. Without it, all of them."""

    @property
    def monotone(self) -> Mapping[str, int]:
        """The monotone constraints, whatever the library calls them."""
        return {}

    @model_validator(mode="after")
    def _constrains_its_own_features(self) -> Self:
        if self.features and (strays := sorted(set(self.monotone) - set(self.features))):
            raise ValueError(f"{strays[0]!r} has a monotone constraint, but is not among features")
        return self


class SklearnGbmParams(Spec):
    max_iter: Trees = 200
    max_depth: Depth | None = 3
    learning_rate: Portion = 0.06
    l2_regularization: Penalty = 1.0
    min_samples_leaf: Leaf = 20
    max_leaf_nodes: Leaves | None = 31
    max_features: Portion = 1.0
    class_weight: ClassWeight = None
    monotonic_cst: Directions = Field(default_factory=dict)


class SklearnGbm(BaseLearner):
    """scikit-learn's `HistGradientBoostingClassifier`."""

    kind: Literal["sklearn-gbm"] = "sklearn-gbm"
    params: SklearnGbmParams = Field(default_factory=SklearnGbmParams)

    @property
    def monotone(self) -> Mapping[str, int]:
        return self.params.monotonic_cst


class XgboostParams(Spec):
    n_estimators: Trees = 200
    max_depth: Depth = 3
    learning_rate: Portion = 0.06
    reg_lambda: Penalty = 1.0
    reg_alpha: Penalty = 0.0
    gamma: Penalty = 0.0
    min_child_weight: Penalty = 1.0
    scale_pos_weight: float = Field(1.0, ge=0.001, le=1000)
    subsample: Portion = 1.0
    colsample_bytree: Portion = 1.0
    monotone_constraints: Directions = Field(default_factory=dict)


class Xgboost(BaseLearner):
    """XGBoost's histogram trees."""

    kind: Literal["xgboost"] = "xgboost"
    params: XgboostParams = Field(default_factory=XgboostParams)

    @property
    def monotone(self) -> Mapping[str, int]:
        return self.params.monotone_constraints


class LightgbmParams(Spec):
    n_estimators: Trees = 200
    max_depth: Depth | Literal[-1] = 3
    learning_rate: Portion = 0.06
    reg_lambda: Penalty = 1.0
    reg_alpha: Penalty = 0.0
    num_leaves: Leaves = 31
    min_child_samples: Leaf = 20
    min_split_gain: Penalty = 0.0
    scale_pos_weight: float = Field(1.0, ge=0.001, le=1000)
    subsample: float = Field(1.0, ge=0.05, le=1)
    colsample_bytree: Portion = 1.0
    monotone_constraints: Directions = Field(default_factory=dict)


class Lightgbm(BaseLearner):
    """LightGBM's boosted trees."""

    kind: Literal["lightgbm"] = "lightgbm"
    params: LightgbmParams = Field(default_factory=LightgbmParams)

    @property
    def monotone(self) -> Mapping[str, int]:
        return self.params.monotone_constraints


class RandomForestParams(Spec):
    n_estimators: Trees = 100
    max_depth: Depth | None = 10
    min_samples_leaf: Leaf = 10
    max_features: Literal["sqrt", "log2"] | Portion | None = "sqrt"
    class_weight: ClassWeight = None
    monotonic_cst: Directions = Field(default_factory=dict)


class RandomForest(BaseLearner):
    """scikit-learn's `RandomForestClassifier`."""

    kind: Literal["random-forest"] = "random-forest"
    params: RandomForestParams = Field(default_factory=RandomForestParams)

    @property
    def monotone(self) -> Mapping[str, int]:
        return self.params.monotonic_cst


class ScorecardParams(Spec):
    max_bins: int = Field(5, ge=2, le=20)
    min_bin_share: float = Field(0.05, ge=0.001, le=0.5)
    min_information_value: Penalty = 0.02
    C: float = Field(1.0, ge=1e-12, le=1e6)
    monotone_constraints: Directions = Field(default_factory=dict)


class Scorecard(BaseLearner):
    """Coarse bins, their weights of evidence, and a logistic regression on those."""

    kind: Literal["scorecard"] = "scorecard"
    params: ScorecardParams = Field(default_factory=ScorecardParams)

    @property
    def monotone(self) -> Mapping[str, int]:
        return self.params.monotone_constraints


class LogisticParams(Spec):
    C: float = Field(1.0, ge=1e-12, le=1e6)
    class_weight: ClassWeight = None


class Logistic(BaseLearner):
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


class BuyingLever(BaseLever):
    rate: Rate = 0.1
    """The share of declines that are funded in order to learn their outcomes."""

    @property
    def explore_rate(self) -> float:
        return self.rate


class Explore(BuyingLever):
    """Fund declines at random, and let each stand for all the declines like it."""

    kind: Literal["explore"] = "explore"


class Anchor(BuyingLever):
    """Keep the model of the funded rows, and spend bought labels only on correcting it for declines."""

    kind: Literal["anchor"] = "anchor"
    thrift: float = Field(1.0, ge=0, le=2)
    """How strongly purchases lean towards small, safe-looking loans. At 0 they are uniform."""


class Reclassification(BaseLever):
    """Add half the declines, as bad where the naive PD reaches `threshold`."""

    kind: Literal["reclassification"] = "reclassification"
    threshold: float = Field(0.5, gt=0, lt=1)


class Augmentation(BaseLever):
    """Weight each funded row by the inverse of the acceptance rate in its decile of naive PD."""

    kind: Literal["augmentation"] = "augmentation"


class Fuzzy(BaseLever):
    """Add half the declines twice: as bad with the weight of the naive PD, and as good with the rest."""

    kind: Literal["fuzzy"] = "fuzzy"


class Parcelling(BaseLever):
    """Add half the declines, bad at random at `multiple` times their decile's funded default rate."""

    kind: Literal["parcelling"] = "parcelling"
    multiple: float = Field(1.5, ge=1, le=10)


LearnerSpec = Annotated[
    SklearnGbm | Xgboost | Lightgbm | RandomForest | Scorecard | Logistic, Field(discriminator="kind")
]
LeverSpec = Annotated[
    Naive | Ipw | Retrain | Explore | Anchor | Reclassification | Augmentation | Fuzzy | Parcelling,
    Field(discriminator="kind"),
]
Calibration = Literal["isotonic", "sigmoid", "none"]


class Recipe(Spec):
    learner: LearnerSpec = Field(default_factory=SklearnGbm)
    calibration: Calibration = "isotonic"
    """Fitted on a stratified 30% of the training rows, which the learner then does not see."""
    lever: LeverSpec = Field(default_factory=Ipw)
