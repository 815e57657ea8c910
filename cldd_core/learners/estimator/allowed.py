"""The classes, functions and parameters that a description may name."""

import os
import re

SETTING = "CLDD_ESTIMATOR_CLASSES"


def _named(modules: dict[str, str]) -> frozenset[str]:
    return frozenset(f"{module}.{name}" for module, names in modules.items() for name in names.split())


LIGHTGBM, XGBOOST = "lightgbm.LGBMClassifier", "xgboost.XGBClassifier"
CATBOOST = "catboost.CatBoostClassifier"
BOOSTERS = frozenset({LIGHTGBM, XGBOOST, CATBOOST, "xgboost.XGBRFClassifier"})
PIPELINE, COLUMN_TRANSFORMER = "sklearn.pipeline.Pipeline", "sklearn.compose.ColumnTransformer"
SELECTOR, FROZEN = "sklearn.compose.make_column_selector", "sklearn.frozen.FrozenEstimator"
SCORECARD = "optbinning.Scorecard"

SPLITTERS = _named(
    {
        "sklearn.model_selection": "KFold RepeatedKFold RepeatedStratifiedKFold ShuffleSplit StratifiedKFold "
        "StratifiedShuffleSplit TimeSeriesSplit"
    }
)
PREPARERS = _named(
    {
        "optbinning": "BinningProcess OptimalBinning OptimalPWBinning Scorecard",
        "sklearn.compose": "ColumnTransformer",
        "sklearn.impute": "IterativeImputer KNNImputer MissingIndicator SimpleImputer",
        "sklearn.preprocessing": "FunctionTransformer OneHotEncoder OrdinalEncoder TargetEncoder",
    }
)
"""An estimator with one of these prepares its own columns."""

# Nothing from sklearn.feature_extraction is here: its vectorisers can open the files that cells name.
_OTHERS = _named(
    {
        "sklearn.calibration": "CalibratedClassifierCV",
        "sklearn.cluster": "FeatureAgglomeration KMeans MiniBatchKMeans",
        "sklearn.decomposition": "FactorAnalysis FastICA IncrementalPCA KernelPCA NMF PCA SparsePCA "
        "TruncatedSVD",
        "sklearn.discriminant_analysis": "LinearDiscriminantAnalysis QuadraticDiscriminantAnalysis",
        "sklearn.dummy": "DummyClassifier",
        "sklearn.ensemble": "AdaBoostClassifier BaggingClassifier ExtraTreesClassifier ExtraTreesRegressor "
        "GradientBoostingClassifier HistGradientBoostingClassifier HistGradientBoostingRegressor "
        "RandomForestClassifier RandomForestRegressor RandomTreesEmbedding StackingClassifier "
        "VotingClassifier",
        "sklearn.feature_selection": "GenericUnivariateSelect RFE RFECV SelectFdr SelectFpr SelectFromModel "
        "SelectFwe SelectKBest SelectPercentile SequentialFeatureSelector VarianceThreshold",
        "sklearn.gaussian_process": "GaussianProcessClassifier",
        "sklearn.kernel_approximation": "AdditiveChi2Sampler Nystroem PolynomialCountSketch RBFSampler "
        "SkewedChi2Sampler",
        "sklearn.linear_model": "BayesianRidge ElasticNet ElasticNetCV Lasso LassoCV LinearRegression "
        "LogisticRegression LogisticRegressionCV Perceptron Ridge RidgeClassifier RidgeClassifierCV "
        "SGDClassifier",
        "sklearn.model_selection": "FixedThresholdClassifier GridSearchCV RandomizedSearchCV "
        "TunedThresholdClassifierCV",
        "sklearn.multiclass": "OneVsRestClassifier",
        "sklearn.naive_bayes": "BernoulliNB CategoricalNB ComplementNB GaussianNB MultinomialNB",
        "sklearn.neighbors": "KNeighborsClassifier KNeighborsRegressor NearestCentroid "
        "NeighborhoodComponentsAnalysis RadiusNeighborsClassifier",
        "sklearn.neural_network": "BernoulliRBM MLPClassifier",
        "sklearn.pipeline": "FeatureUnion",
        "sklearn.preprocessing": "Binarizer KBinsDiscretizer MaxAbsScaler MinMaxScaler Normalizer "
        "PolynomialFeatures PowerTransformer QuantileTransformer RobustScaler SplineTransformer "
        "StandardScaler",
        "sklearn.random_projection": "GaussianRandomProjection SparseRandomProjection",
        "sklearn.svm": "LinearSVC NuSVC SVC",
        "sklearn.tree": "DecisionTreeClassifier DecisionTreeRegressor ExtraTreeClassifier",
    }
)
BUILT_IN = BOOSTERS | SPLITTERS | PREPARERS | _OTHERS | {PIPELINE, SELECTOR}

FUNCTIONS = _named(
    {
        "numpy": "absolute arcsinh cbrt exp expm1 log log10 log1p log2 mean sign sinh sqrt square tanh",
        "sklearn.feature_selection": "chi2 f_classif mutual_info_classif",
    }
)
TYPES = _named(
    {
        "builtins": "bool float int object str",
        "numpy": "bool float16 float32 float64 floating int8 int16 int32 int64 integer number object_ uint8",
    }
)

INCIDENTAL = frozenset(
    """allow_writing_files device device_type devices logging_level n_jobs nthread nthreads num_thread
    num_threads pre_dispatch silent task_type thread_count verbose verbosity""".split()  # noqa: SIM905
)
"""Where and how loudly a fit runs. The service decides that: one quiet thread, on the CPU."""

_PLACE = re.compile(r"(^|_)(dir|file|filename|folder|host|machine|path|port|snapshot|uri|url)s?(_|$)|_log$")
_NO_PLACE = {"fit_path", "path_method", "path_smooth"}
_PLACES = {"memory", "input_borders", "output_borders", "dictionaries", "text_processing", "tokenizers"}
_LIGHTGBM_PLACES = frozenset(
    """config convert_model data forced_splits fs input_model is_save_binary mlist model_in model_input
    model_out model_output name_pred nodes output_model output_result pred_name predict_name predict_result
    prediction_name prediction_result save_binary test test_data train train_data valid valid_data
    workers""".split()  # noqa: SIM905
)


def in_house() -> frozenset[str]:
    """The classes that this installation's operator has added."""
    return frozenset(os.environ.get(SETTING, "").replace(",", " ").split())


def is_allowed(name: str) -> bool:
    return name in BUILT_IN or name in in_house()


def names_a_place(parameter: str, for_lightgbm: bool) -> bool:
    """Whether it names a file, a folder or a host."""
    listed = parameter in _PLACES or (for_lightgbm and parameter in _LIGHTGBM_PLACES)
    return listed or (parameter not in _NO_PLACE and bool(_PLACE.search(parameter)))


def public_name(module: str, name: str) -> str:
    """Where users import a library's class or function from. Any other goes by where it is defined."""
    library, *inner = module.split(".")
    if library in ("catboost", "lightgbm", "numpy", "optbinning", "xgboost"):
        return f"{library}.{name}"
    return f"sklearn.{inner[0]}.{name}" if library == "sklearn" and inner else f"{module}.{name}"
