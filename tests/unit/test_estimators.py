"""An estimator is trained exactly as its own library trains it, or refused."""

import json
import time
from dataclasses import replace

import lightgbm
import numpy as np
import pandas as pd
import pytest
import sklearn
import xgboost
from hypothesis import given
from hypothesis import strategies as st
from lightgbm import LGBMClassifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_selector
from sklearn.ensemble import BaggingClassifier, HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import LinearSVC
from xgboost import XGBClassifier

from cldd_core.client import recipe_from
from cldd_core.errors import BadInput
from cldd_core.frontier.preflight import require_runnable
from cldd_core.frontier.sweep import run_sweep
from cldd_core.learners.design import Design
from cldd_core.learners.estimator import allowed, building, describing, versions
from cldd_core.levers.catalog import LEVERS
from cldd_core.policies.recipe import Recipe
from cldd_core.policies.suitability import learner_notes
from cldd_core.worlds.columns import WorldColumns
from tests.support.pipelines import (
    BAD,
    BOOK,
    COLUMNS,
    LIBRARIES_OWN,
    NUMBERS,
    PIPELINES,
    SEED,
    TABLE,
    TEST,
    TEXT,
    TRAIN,
    WEIGHT,
    WORLD,
    as_categories,
    logistic,
    ours,
    prepared,
    same,
    table_for,
    theirs,
)

pytestmark = pytest.mark.filterwarnings(*LIBRARIES_OWN)

SLOW = (
    "grid search",
    "weights of evidence",
    "stacking",
    "voting",
    "neural network",
    "calibrated support vectors",
)


class HomeMade(LogisticRegression):
    pass


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.slow] * (name in SLOW)) for name in PIPELINES]
)
def test_predictions_equal_the_librarys_own(name):
    recipe = recipe_from(PIPELINES[name](), columns=COLUMNS)
    require_runnable(recipe, WORLD, 700, 1)
    assert ours(recipe) == same(theirs(PIPELINES[name](), table_for(name, TABLE)))
    assert learner_notes(recipe, WORLD) == []


@pytest.mark.parametrize("weight", [None, WEIGHT])
@pytest.mark.parametrize("library", ["xgboost", "lightgbm"])
def test_a_booster_stops_early_on_a_share_of_the_rows(library, weight):
    params = {"n_estimators": 5000, "early_stopping_rounds": 3, "n_jobs": 1}
    booster = XGBClassifier(**params) if library == "xgboost" else LGBMClassifier(**params, verbose=-1)
    recipe = recipe_from(make_pipeline(prepared(), booster), validation_share=0.25)

    kept, aside = train_test_split(TRAIN, test_size=0.25, stratify=BAD, random_state=SEED)
    steps = prepared().fit(TABLE.iloc[kept])
    fitting, stopping, scored = (steps.transform(TABLE.iloc[rows]) for rows in (kept, aside, TEST))
    weights = None if weight is None else [weight[aside]]
    arguments = {
        "xgboost": {
            "eval_set": [(stopping, BAD[aside])],
            "sample_weight_eval_set": weights,
            "verbose": False,
        },
        "lightgbm": {"eval_X": stopping, "eval_y": BAD[aside], "eval_sample_weight": weights},
    }
    booster.fit(
        fitting, BAD[kept], sample_weight=None if weight is None else weight[kept], **arguments[library]
    )
    assert ours(recipe, weight) == same(booster.predict_proba(scored)[:, 1])


def test_a_booster_that_has_stopped_early_keeps_its_number_of_trees():
    table, booster = as_categories(TABLE[COLUMNS]), LGBMClassifier(n_estimators=900, n_jobs=1, verbose=-1)
    stop = [lightgbm.early_stopping(3, verbose=False)]
    expected = theirs(booster, table, eval_X=table.iloc[TEST], eval_y=TABLE["bad"][TEST], callbacks=stop)
    assert booster.best_iteration_ < 100
    assert ours(recipe_from(booster)) == same(expected)


def test_a_fitted_estimator_keeps_its_columns_and_its_labels():
    table = as_categories(TABLE[["home", "utilisation", "region", "age"]])
    trees = HistGradientBoostingClassifier(max_iter=10, monotonic_cst=[0, -1, 0, 0], class_weight="balanced")
    trees.fit(table.iloc[TRAIN], np.where(BAD, "bad", "good"))
    assert ours(recipe_from(trees, bad_class="bad")) == same(trees.predict_proba(table.iloc[TEST])[:, 0])
    with pytest.raises(BadInput, match="Say which is a bad loan"):
        recipe_from(trees)


@pytest.mark.slow
def test_a_fitted_scorecard_keeps_what_it_was_told_of_blanks():
    card = PIPELINES["scorecard"]()
    expected = theirs(card, metric_missing="empirical")
    assert ours(recipe_from(card)) == same(expected)


def test_an_estimator_without_a_seed_takes_the_services():
    def forest(seed):
        return make_pipeline(prepared(), RandomForestClassifier(5, random_state=seed))

    before = np.random.get_state()[1].copy()  # noqa: NPY002
    assert ours(recipe_from(forest(None))) == same(theirs(forest(SEED)))
    assert np.array_equal(np.random.get_state()[1], before)  # noqa: NPY002


def test_pandas_output_that_was_set_for_the_whole_session_carries_over():
    with sklearn.config_context(transform_output="pandas"):
        trees = HistGradientBoostingClassifier(max_iter=5, monotonic_cst={"numbers__utilisation": 1})
        pipeline = make_pipeline(prepared(text=[]), trees)
        recipe, expected = recipe_from(pipeline), theirs(pipeline)
    assert ours(recipe) == same(expected)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("logistic pipeline", ["model__sample_weight"]),
        ("lightgbm", ["sample_weight"]),
        ("adaboost", ["adaboostclassifier__sample_weight"]),
        pytest.param("stacking", ["stackingclassifier__sample_weight"], marks=pytest.mark.slow),
        pytest.param(
            "calibrated support vectors", ["calibratedclassifiercv__sample_weight"], marks=pytest.mark.slow
        ),
        ("calibration folds", ["sample_weight", "model__sample_weight"]),
        pytest.param("scorecard", ["sample_weight"], marks=pytest.mark.slow),
        pytest.param(
            "weights of evidence",
            ["binningprocess__sample_weight", "logisticregression__sample_weight"],
            marks=pytest.mark.slow,
        ),
    ],
)
@pytest.mark.filterwarnings("ignore:Since Pipeline does not appear to accept sample_weight")
def test_weights_reach_every_part_that_learns_from_outcomes(name, arguments):
    expected = theirs(PIPELINES[name](), table_for(name, TABLE), **dict.fromkeys(arguments, WEIGHT))
    assert ours(recipe_from(PIPELINES[name](), "ipw", columns=COLUMNS), WEIGHT) == same(expected)


@pytest.mark.parametrize("name", ["voting", "grid search", "target encoding"])
@pytest.mark.slow
def test_weights_reach_pipelines_inside_other_estimators(name):
    recipe = recipe_from(PIPELINES[name](), "ipw")
    assert ours(recipe, np.where(BAD, 6.0, 1.0)).mean() > ours(recipe).mean() + 0.15


@pytest.mark.slow
def test_every_lever_trains_a_pipeline():
    book = replace(BOOK, incumbent_score=BOOK.features["utilisation"].to_numpy())
    spec = {
        "worlds": [{"kind": "book", "book_id": "b"}],
        "severities": [0.3],
        "replicates": 1,
        "applicants": 350,
    }
    levers = [{"kind": kind} for kind in LEVERS]
    rows = run_sweep(spec | {"recipe": recipe_from(logistic()), "compare": levers}, {"b": book}).rows
    assert [row["lever"] for row in rows if row["declined_auc"] > 0.6] == list(LEVERS)


@pytest.mark.parametrize(
    ("name", "lever", "named"),
    [("neighbours", "ipw", "KNeighborsClassifier"), ("target encoding", "fuzzy", "TargetEncoder")],
)
def test_a_lever_whose_weights_would_be_ignored_is_refused_at_submission(name, lever, named):
    spec = {"recipe": recipe_from(PIPELINES[name](), "parcelling"), "compare": [{"kind": lever}]}
    with pytest.raises(BadInput, match=f"{named} cannot take the sample weights that the {lever} lever"):
        run_sweep(spec)


@pytest.mark.parametrize(
    "estimator",
    [
        LogisticRegression(alpha=30),
        CalibratedClassifierCV(make_pipeline(StandardScaler(), LogisticRegression()), cv=2),
    ],
)
def test_a_bare_estimator_that_cannot_read_the_book_gets_prepared_columns(estimator):
    recipe = recipe_from(estimator)
    assert ours(recipe) == same(theirs(estimator, pd.DataFrame(Design(BOOK.features).scaled)))
    (note,) = learner_notes(recipe, WORLD)
    assert "cannot read the text or blanks in book b, so the service prepared the columns" in note


def test_a_bare_estimator_that_can_read_the_book_gets_it_as_it_is():
    filled = ["utilisation", "arrears"]
    recipe = recipe_from(LogisticRegression(), columns=filled)
    assert ours(recipe) == same(theirs(LogisticRegression(), TABLE[filled]))
    assert learner_notes(recipe, WORLD) == []


def test_a_report_says_what_was_prepared_and_a_weighted_book_needs_weights():
    spec = {"worlds": [{"kind": "book", "book_id": "b"}], "severities": [0], "replicates": 1}
    report = run_sweep(spec | {"recipe": recipe_from(LogisticRegression())}, {"b": BOOK}).report
    assert any("the service prepared the columns" in note for note in report.notes)
    weighted = replace(BOOK, weight=np.where(BOOK.bad, 1.0, 2.0))
    with pytest.raises(BadInput, match="sample weights that the book needs"):
        run_sweep(spec | {"recipe": recipe_from(PIPELINES["neighbours"]())}, {"b": weighted})


def test_a_fitted_bare_estimator_still_runs_in_planted_worlds_and_the_report_says_how():
    recipe = recipe_from(LogisticRegression().fit(TABLE[["age", "arrears"]], TABLE["bad"]))
    spec = {"recipe": recipe, "worlds": [{"kind": "flat"}], "severities": [0], "replicates": 1}
    assert run_sweep(spec).rows[0]["declined_auc"] > 0.65
    world = WorldColumns("world flat", pd.DataFrame({"debt": [1.0]}))
    assert "all the columns of world flat" in learner_notes(recipe, world)[0]


def test_a_booster_reads_columns_whose_names_it_would_change_or_refuse():
    def trees():
        return LGBMClassifier(n_estimators=5, n_jobs=1, verbose=-1)

    table, spaced = TABLE[["age", "income"]], {"age": "age in years"}
    fitted = trees().fit(table.rename(columns=spaced), TABLE["bad"])
    expected = theirs(trees(), table)
    assert ours(recipe_from(fitted), features=BOOK.features.rename(columns=spaced)) == same(expected)
    assert ours(recipe_from(trees()), features=table.rename(columns={"age": "age [years]"})) == same(expected)


@pytest.mark.parametrize("kind", ["book", pytest.param("scm", marks=pytest.mark.slow)])
def test_an_estimator_is_cross_fitted_at_a_realistic_selection(kind):
    recipe = recipe_from(XGBClassifier(n_estimators=5, max_depth=2) if kind == "scm" else logistic())
    declined = BOOK.features["utilisation"].to_numpy() > 0.55
    book = replace(BOOK, funded=~declined, known=~declined, bad=BOOK.bad & ~declined)
    world = {"kind": kind} | ({} if kind == "scm" else {"book_id": "b"})
    spec = {
        "recipe": recipe,
        "worlds": [world],
        "severities": [0],
        "replicates": 1,
        "realistic_selection": True,
    }
    found = run_sweep(spec, {"b": book}).report.at_lenders
    assert all(0 < each.swap_ins.mean_pd < 1 for each in found)
    assert len(found) == (4 if kind == "scm" else 1)


def test_other_versions_on_the_client_are_shown():
    learner = recipe_from(make_pipeline(prepared(), XGBClassifier())).learner
    assert learner.written_with == {"scikit-learn": sklearn.__version__, "xgboost": xgboost.__version__}
    older = Recipe(learner=learner.model_copy(update={"written_with": {"xgboost": "2.0.3"}}))
    (note,) = learner_notes(older, WORLD)
    assert f"xgboost 2.0.3 on the client and {xgboost.__version__} on the service" in note
    assert versions.installed(["not-a-library"]) == {}


def nested(depth):
    return LogisticRegression() if not depth else Pipeline([("step", nested(depth - 1))])


@pytest.mark.parametrize(
    ("estimator", "named"),
    [
        (HomeMade(), "HomeMade is not an allowed class"),
        (make_pipeline(CountVectorizer(), LogisticRegression()), "CountVectorizer is not an allowed class"),
        (make_pipeline(FunctionTransformer(lambda x: x), LogisticRegression()), "`func` is a lambda"),
        (LGBMClassifier(objective=print), "`objective` is the function builtins.print"),
        (make_pipeline(LogisticRegression(), memory="cache"), "`memory` names a file"),
        (LGBMClassifier(forcedsplits_filename="splits.json"), "`forcedsplits_filename` names a file"),
        (LGBMClassifier(fs="splits.json"), "`fs` names a file"),
        (LGBMClassifier(machines="none"), "`machines` names a file or a host"),
        (LGBMClassifier(boosting_type="gbdt fs=splits.json"), "holds a second parameter"),
        (
            GridSearchCV(make_pipeline(LGBMClassifier()), {"lgbmclassifier__output_model": ["a"]}),
            "names a file",
        ),
        (GridSearchCV(RandomForestClassifier(), {"n_jobs": [2]}, n_jobs=2), "`n_jobs` is the service's"),
        (nested(11), "nested at most 10 deep"),
        (nested(300), "nested at most 10 deep"),
        (LinearSVC(), "LinearSVC gives no probabilities"),
        (LogisticRegression, "It is the class LogisticRegression"),
        (LogisticRegression(max_iter=-1), "'max_iter' parameter of LogisticRegression"),
        (XGBClassifier(early_stopping_rounds=5), "needs rows to stop on"),
        (BaggingClassifier(XGBClassifier(early_stopping_rounds=5)), "cannot stop early inside"),
        (LGBMClassifier(monotone_constraints=[1, 0]), "go by the columns' positions"),
        (make_pipeline(prepared([0], [1]), LogisticRegression()), "go by the columns' positions"),
        (CalibratedClassifierCV(FrozenEstimator(LogisticRegression())), "fitted already"),
        (RandomForestClassifier(random_state=np.random.RandomState(0)), "a seed is needed"),
        (
            make_pipeline(prepared(make_column_selector(dtype_include="int64")), LogisticRegression()),
            "tells apart types",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_reproduced_is_refused_by_name(estimator, named):
    with pytest.raises(BadInput, match=named):
        recipe_from(estimator)


def test_every_problem_is_in_one_message():
    steps = FunctionTransformer(lambda x: x), StandardScaler(with_mean="yes", with_std=3), HomeMade()
    with pytest.raises(BadInput) as refused:
        recipe_from(make_pipeline(*steps, memory="cache"))
    for problem in ("a lambda", "'with_mean'", "'with_std'", "HomeMade", "`memory`"):
        assert problem in refused.value.detail


def test_every_alias_of_lightgbms_files_and_hosts_is_refused():
    aliases = lightgbm.basic._ConfigAliases._get_all_param_aliases()
    places = ["config", "data", "valid", "machines", "local_listen_port", "output_result", "save_binary"]
    places += [name for name in aliases if name.endswith(("_filename", "_file", "_model"))]
    assert [each for name in places for each in aliases[name] if not allowed.names_a_place(each, True)] == []


def test_every_allowed_name_is_the_one_that_its_object_is_described_by():
    names = allowed.BUILT_IN - {allowed.CATBOOST} | allowed.FUNCTIONS | allowed.TYPES
    assert {describing.name_of(building.imported(name)) for name in names} == names


def test_an_operator_can_allow_an_installed_class(tmp_path, monkeypatch):
    source = "from sklearn.linear_model import LogisticRegression\nclass Line(LogisticRegression): pass"
    (tmp_path / "bank_models.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    from bank_models import Line

    monkeypatch.setenv(allowed.SETTING, "bank_models.Other, bank_models.Line")
    recipe = recipe_from(make_pipeline(prepared(), Line()))
    assert ours(recipe) == same(theirs(logistic()))
    monkeypatch.delenv(allowed.SETTING)
    with pytest.raises(BadInput, match=r"bank_models\.Line is not an allowed class"):
        ours(recipe)


@pytest.mark.parametrize(
    ("estimator", "named"),
    [
        (make_pipeline(prepared([*NUMBERS, "debt"], [*TEXT, "job"]), LogisticRegression()), "'debt', 'job'"),
        (LGBMClassifier(n_estimators=10**7), "would take about"),
        (GridSearchCV(RandomForestClassifier(2000), {"max_depth": range(1, 200)}), "would take about"),
        (
            HistGradientBoostingClassifier(categorical_features=None, monotonic_cst={"age": 1}),
            "cannot read the text",
        ),
    ],
)
def test_what_could_not_run_in_a_world_is_refused_before_any_fit(estimator, named):
    with pytest.raises(BadInput, match=named):
        require_runnable(recipe_from(estimator), WORLD, 700, 6)


def test_a_runaway_fit_is_stopped(monkeypatch):
    monkeypatch.setenv("CLDD_FIT_SECONDS", "0.2")
    endless = MLPClassifier(max_iter=10**9, n_iter_no_change=10**9)
    started = time.process_time()
    with pytest.raises(BadInput, match="s of CPU time"):
        ours(recipe_from(GridSearchCV(endless, {"alpha": [1]}, cv=2)))
    assert time.process_time() - started < 10


def test_a_librarys_own_failure_is_passed_on():
    with pytest.raises(BadInput, match=r"could not be fitted: ValueError: .*NaN"):
        ours(recipe_from(make_pipeline(FunctionTransformer(), LogisticRegression()), columns=NUMBERS))


SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text("ab$", max_size=3)
VALUES = st.recursive(
    SCALARS,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.lists(inner, max_size=3).map(tuple)
        | st.dictionaries(st.sampled_from(["class", "$tuple", "a", 0, 1.5, None]), inner, max_size=3)
    ),
    max_leaves=8,
)


@given(VALUES)
def test_a_setting_comes_back_from_json_with_its_value_and_its_type(value):
    assert repr(building.decode(json.loads(json.dumps(describing.encode(value))))) == repr(value)


ANY_JSON = st.recursive(
    SCALARS | st.sampled_from(["sklearn.pipeline.Pipeline", "sklearn.compose.make_column_selector"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["class", "params", "$tuple", "$type", "$pairs", "$slice"]), inner, max_size=2
        )
    ),
    max_leaves=6,
)


@given(
    st.sampled_from(
        ["sklearn.compose.ColumnTransformer", "sklearn.model_selection.GridSearchCV", "xgboost.XGBClassifier"]
    ),
    st.dictionaries(
        st.sampled_from(["transformers", "param_grid", "cv", "n_estimators", "booster"]), ANY_JSON
    ),
)
def test_a_description_written_by_hand_is_accepted_or_refused_and_never_an_error(name, params):
    try:
        recipe = Recipe.parse(
            {"learner": {"kind": "estimator", "estimator": {"class": name, "params": params}}}
        )
        require_runnable(recipe, WORLD, 700, 1)
    except BadInput:
        return
    assert name == "xgboost.XGBClassifier"
