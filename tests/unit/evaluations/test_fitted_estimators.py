"""A fitted estimator scores a book's columns as it scores its team's."""

import io
import json
import pickle
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
import skops.io
from lightgbm import LGBMClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from xgboost import XGBClassifier

from cldd_core.books.build import build_book
from cldd_core.books.spec import BookSpec
from cldd_core.canonical import digest
from cldd_core.errors import BadInput
from cldd_core.learners.estimator.reading_off import names_of
from cldd_core.policies import estimator_child, estimator_file, estimator_model, limited
from cldd_core.policies.checkpoint import EstimatorCheckpoint
from tests.support.pipelines import COLUMNS, LIBRARIES_OWN, PIPELINES, applicants, logistic, table_for

pytestmark = pytest.mark.filterwarnings(*LIBRARIES_OWN)

TRAINING, LATER = applicants(300), applicants(200, seed=1)
QUICK = ("logistic pipeline", "lightgbm", "xgboost")


def as_book(table, **options):
    return build_book(table.assign(bad=LATER["bad"]), BookSpec(outcome="bad", bad=["1"], **options))[
        0
    ].features


def scores(model, features):
    """What the limited process does, without its start."""
    loaded = estimator_file.load(estimator_file.save(model))
    return estimator_child.predict(loaded, features[names_of(model)], np.ones(len(features), bool), "1")


@pytest.mark.parametrize(
    "name", [name if name in QUICK else pytest.param(name, marks=pytest.mark.slow) for name in PIPELINES]
)
def test_scores_equal_the_originals_however_the_frame_spells_its_text(name):
    model = PIPELINES[name]().fit(table_for(name, TRAINING), TRAINING["bad"])
    shouted = LATER.assign(region=LATER["region"].str.upper())
    expected = model.predict_proba(table_for(name, LATER))[:, 1]
    assert scores(model, as_book(shouted)) == pytest.approx(expected, abs=1e-9, rel=0)


def test_the_same_model_gives_the_same_file():
    model = logistic().fit(TRAINING[COLUMNS], TRAINING["bad"])
    assert estimator_file.save(model) == estimator_file.save(pickle.loads(pickle.dumps(model)))


def coded(values, estimator=None):
    table = pd.DataFrame(
        {"x": pd.Series(values * (len(LATER) // len(values)), dtype="category" if estimator else object)}
    )
    model = estimator or make_pipeline(OneHotEncoder(handle_unknown="ignore"), LogisticRegression())
    return table, model.fit(table, LATER["bad"])


@pytest.mark.parametrize(
    ("values", "estimator"),
    [
        (["own", "N/A"], None),
        (["own", None], None),
        ([True, False], None),
        ([" 36 months", " 60 months"], None),
        ([1, 2, 3, 7], LGBMClassifier(n_estimators=3, min_data_per_group=5, n_jobs=1, verbose=-1)),
        ([1, 2, 3, 7], XGBClassifier(n_estimators=3, enable_categorical=True, n_jobs=1)),
    ],
)
def test_categories_that_a_book_reads_in_its_own_way_reach_the_model_in_the_models(values, estimator):
    table, model = coded(values, estimator)
    expected = model.predict_proba(table)[:, 1]
    assert np.ptp(expected) > 0
    assert scores(model, as_book(table.assign(y=LATER["age"]), categorical=["x"])) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("values", "named"),
    [
        ([" 36 months", " 60 months"], "list their column under `categorical`"),
        (["own", "rent", "N/A", np.nan], "one blank"),
    ],
)
def test_categories_that_a_book_has_lost_are_refused(values, named):
    table, model = coded(values)
    with pytest.raises(limited.Refusal, match=named):
        scores(model, as_book(table))


@pytest.mark.parametrize(
    ("part", "named"),
    [(CountVectorizer(), "CountVectorizer"), (FunctionTransformer(json.loads), r"json\.loads")],
)
def test_a_file_that_names_anything_else_is_not_loaded(part, named):
    with pytest.raises(limited.Refusal, match=named):
        estimator_file.load(skops.io.dumps(make_pipeline(part, LogisticRegression())))


def test_a_file_may_not_call_a_boosters_constructor():
    arguments = {"__class__": "tuple", "__module__": "builtins", "__loader__": "TupleNode", "content": []}
    call = {"__class__": "Booster", "__module__": "lightgbm.basic", "__loader__": "ConstructorFromReduceNode"}
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr(
            "schema.json",
            json.dumps(call | {"content": arguments, "protocol": 2, "_skops_version": "0.16.0"}),
        )
    with pytest.raises(limited.Refusal, match="Booster"):
        estimator_file.load(file.getvalue())


@pytest.mark.slow
def test_the_limited_process_scores_the_rows_that_the_rule_allows():
    model = make_pipeline(OneHotEncoder(), LogisticRegression()).fit(TRAINING[["region"]], TRAINING["bad"])
    checkpoint = EstimatorCheckpoint(kind="estimator", digest=digest(b""), inputs=["region"])
    features = pd.DataFrame({"Region": pd.Categorical(["north", "abroad"])})
    found = estimator_model.score(checkpoint, estimator_file.save(model), features, np.array([True, False]))
    expected = model.predict_proba(pd.DataFrame({"region": ["north"]}))[0, 1]
    assert found == pytest.approx([expected, np.nan], nan_ok=True)


def test_the_limited_process_finds_this_ones_packages_and_its_last_words_are_kept(tmp_path, monkeypatch):
    (tmp_path / "only_here.py").write_text(
        "import os; raise SystemExit(f'No use: {os.environ.get(\"CLDD_TOKEN\")}')"
    )
    monkeypatch.setattr(sys, "path", [*sys.path, str(tmp_path)])
    monkeypatch.setenv("CLDD_TOKEN", "secret")
    with pytest.raises(BadInput, match=r"Its process failed\. It last said: No use: None"):
        limited.run("only_here", "model", 1, lambda folder: {})
