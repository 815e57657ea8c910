"""Estimators as modellers write them, and a table of applicants with the faults of a real one."""

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from scipy.special import expit
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer, make_column_selector, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import (
    AdaBoostClassifier,
    BaggingClassifier,
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
    StackingClassifier,
    VotingClassifier,
)
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, RepeatedStratifiedKFold, StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MinMaxScaler,
    OneHotEncoder,
    OrdinalEncoder,
    SplineTransformer,
    StandardScaler,
    TargetEncoder,
)
from sklearn.svm import LinearSVC
from xgboost import XGBClassifier

from cldd_core.books.build import build_book
from cldd_core.books.spec import BookSpec
from cldd_core.canonical import canonical_bytes
from cldd_core.learners.design import Design
from cldd_core.learners.training import Training
from cldd_core.policies.recipe import Recipe
from cldd_core.worlds.columns import WorldColumns

NUMBERS, TEXT = ["utilisation", "income", "age", "arrears"], ["region", "home"]
COLUMNS = [*NUMBERS, *TEXT]
"""Not in order of name, as a book keeps them."""
LIBRARIES_OWN = ("ignore::sklearn.exceptions.ConvergenceWarning", "ignore::pandas.errors.Pandas4Warning")
"""Warnings from fits that are cut short on purpose, and from OptBinning's tables."""


def applicants(rows=700, seed=0):
    """With the outcome under `bad`. Incomes and homes have blanks."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "utilisation": rng.beta(2, 3, rows).round(4),
            "income": rng.lognormal(10.5, 0.5, rows).round(),
            "age": rng.integers(19, 75, rows),
            "arrears": rng.poisson(0.4, rows),
            "region": rng.choice(["north", "South", "east", "West"], rows),
            "home": rng.choice(["own", "rent", "family"], rows),
        }
    )
    risk = 4 * table.utilisation - np.log(table.income) + 0.6 * table.arrears + 0.7 * (table.home == "rent")
    table["bad"] = (rng.random(rows) < expit(risk + 6.9 + 0.9 * (table.age < 28))).astype(int)
    return table.assign(**{name: table[name].mask(rng.random(rows) < 0.1) for name in ("income", "home")})


def as_categories(table):
    return table.astype(dict.fromkeys(TEXT, "category"))


def prepared(numbers=NUMBERS, text=TEXT):
    scaled = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler())
    coded = make_pipeline(
        SimpleImputer(strategy="constant", fill_value="missing"), OneHotEncoder(handle_unknown="ignore")
    )
    return ColumnTransformer([("numbers", scaled, numbers), ("text", coded, text)])


def logistic(**params):
    return Pipeline([("prepare", prepared()), ("model", LogisticRegression(**params))])


def _scorecard():
    from optbinning import BinningProcess, Scorecard

    binning = BinningProcess(
        COLUMNS,
        categorical_variables=TEXT,
        max_n_prebins=6,
        binning_fit_params={"utilisation": {"monotonic_trend": "ascending"}},
    )
    points = {"pdo": 20, "odds": 50, "scorecard_points": 600}
    return Scorecard(binning, LogisticRegression(), "pdo_odds", points)


def _weights_of_evidence():
    from optbinning import BinningProcess

    empirical = {name: {"metric_missing": "empirical"} for name in COLUMNS}
    binning = BinningProcess(COLUMNS, max_n_prebins=6, binning_transform_params=empirical)
    return make_pipeline(binning, LogisticRegression())


def _shuffled():
    return StratifiedKFold(3, shuffle=True, random_state=1)


# Each gives an estimator. Those in NEEDS_CATEGORIES read text only as pandas categories.
PIPELINES = {
    "logistic pipeline": lambda: logistic(alpha=3, class_weight={0: 1, 1: 2.5}),
    "cut short by max_iter": lambda: logistic(max_iter=3, solver="lbfgs"),
    "columns chosen by type": lambda: make_pipeline(
        prepared(
            make_column_selector(dtype_include=np.number), make_column_selector(dtype_include=[object, "str"])
        ),
        LogisticRegression(l1_ratio=1, solver="saga", random_state=0),
    ),
    "columns chosen by position": lambda: make_pipeline(prepared([0, 1], slice(4, 6)), LogisticRegression()),
    "calibration folds": lambda: CalibratedClassifierCV(logistic(), method="isotonic", cv=_shuffled()),
    "calibrated support vectors": lambda: make_pipeline(
        prepared(),
        CalibratedClassifierCV(
            LinearSVC(random_state=0), cv=RepeatedStratifiedKFold(n_splits=2, n_repeats=2, random_state=3)
        ),
    ),
    "histogram trees that stop early": lambda: HistGradientBoostingClassifier(
        early_stopping=True, n_iter_no_change=3, monotonic_cst={"utilisation": 1}, random_state=2
    ),
    "boosting that stops early": lambda: make_pipeline(
        prepared(), GradientBoostingClassifier(n_iter_no_change=2, subsample=0.7, random_state=0)
    ),
    "forest on one feature a split": lambda: make_pipeline(
        make_column_transformer(
            (OrdinalEncoder(encoded_missing_value=-1, dtype=np.float32), TEXT), remainder="passthrough"
        ),
        RandomForestClassifier(15, max_features=1, min_samples_leaf=5, n_jobs=2, random_state=4),
    ),
    "lightgbm": lambda: LGBMClassifier(
        n_estimators=25,
        feature_fraction=0.6,
        subsample=0.7,
        subsample_freq=2,
        min_data_per_group=10,
        monotone_constraints=[1, -1, 0, 1, 0, 0],
        n_jobs=1,
        verbose=-1,
    ),
    "xgboost": lambda: XGBClassifier(
        n_estimators=20,
        eta=0.2,
        colsample_bynode=0.5,
        enable_categorical=True,
        monotone_constraints={"income": -1},
        n_jobs=1,
    ),
    "target encoding": lambda: make_pipeline(
        make_column_transformer((TargetEncoder(cv=_shuffled()), TEXT), remainder="passthrough").set_output(
            transform="pandas"
        ),
        LGBMClassifier(boosting_type="dart", n_estimators=15, n_jobs=1, verbose=-1),
    ),
    "logs and splines": lambda: make_pipeline(
        make_column_transformer(
            (make_pipeline(SimpleImputer(), FunctionTransformer(np.log1p)), ["income"]),
            (SplineTransformer(n_knots=3), ["age"]),
            (MinMaxScaler((-1, 1)), ["utilisation"]),
        ),
        LogisticRegression(),
    ),
    "grid search": lambda: GridSearchCV(
        Pipeline([("prepare", prepared()), ("select", SelectKBest()), ("model", LogisticRegression())]),
        {"select__k": [3, 8], "model__alpha": np.logspace(-1, 2, 2)},
        scoring="roc_auc",
        cv=2,
    ),
    "stacking": lambda: make_pipeline(
        prepared(),
        StackingClassifier(
            [("line", LogisticRegression()), ("bag", BaggingClassifier(n_estimators=3, random_state=0))],
            LogisticRegression(),
            cv=2,
        ),
    ),
    "voting": lambda: VotingClassifier(
        [("line", logistic()), ("trees", make_pipeline(prepared(), XGBClassifier(n_estimators=5, n_jobs=1)))],
        voting="soft",
        weights=[2, 1],
    ),
    "adaboost": lambda: make_pipeline(prepared(), AdaBoostClassifier(n_estimators=8, random_state=0)),
    "neural network": lambda: make_pipeline(
        prepared(), PCA(5), MLPClassifier((6, 3), max_iter=20, random_state=0)
    ),
    "neighbours": lambda: make_pipeline(prepared(), KNeighborsClassifier(25)),
    "scorecard": _scorecard,
    "weights of evidence": _weights_of_evidence,
}
NEEDS_CATEGORIES = ("histogram trees that stop early", "lightgbm", "xgboost")


def table_for(name, table):
    """The columns as that estimator's author would hand them over."""
    return as_categories(table[COLUMNS]) if name in NEEDS_CATEGORIES else table[COLUMNS]


TABLE = applicants()
BOOK = build_book(TABLE, BookSpec(outcome="bad", bad=["1"]))[0]
WORLD = WorldColumns("book b", BOOK.features)
TRAIN, TEST, SEED = np.arange(500), np.arange(500, 700), 7
BAD = TABLE["bad"].to_numpy()[TRAIN]
WEIGHT = np.random.default_rng(0).uniform(0.2, 3, len(TRAIN))


def ours(recipe, weight=None, features=BOOK.features):
    """The service's predictions, from the recipe as it is stored."""
    learner, design = Recipe.model_validate_json(canonical_bytes(recipe)).learner, Design(features)
    return learner.fit(Training(design.rows(TRAIN), BOOK.bad[TRAIN], weight), SEED)(design.rows(TEST))


def theirs(estimator, table=TABLE[COLUMNS], **arguments):
    return estimator.fit(table.iloc[TRAIN], BAD, **arguments).predict_proba(table.iloc[TEST])[:, 1]


def same(expected):
    assert np.ptp(expected) > 0.01
    return pytest.approx(expected, abs=1e-9, rel=0)
