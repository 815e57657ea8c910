"""CatBoost, where it is installed."""

import numpy as np
import pytest
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline

from cldd_core.client import recipe_from
from cldd_core.errors import BadInput
from cldd_core.policies import estimator_child, estimator_file
from cldd_core.policies.suitability import learner_notes
from tests.support.pipelines import (
    BAD,
    BOOK,
    COLUMNS,
    SEED,
    TABLE,
    TEST,
    TEXT,
    TRAIN,
    WEIGHT,
    WORLD,
    ours,
    prepared,
    same,
    theirs,
)

pytestmark = pytest.mark.slow

FILLED = TABLE[COLUMNS].fillna({"home": "nan"})


@pytest.fixture
def trees(tmp_path, monkeypatch):
    catboost = pytest.importorskip("catboost")
    monkeypatch.chdir(tmp_path)
    quiet = {"verbose": 0, "allow_writing_files": False, "thread_count": 1}
    yield lambda **params: catboost.CatBoostClassifier(**{"iterations": 20, "depth": 3} | quiet | params)
    assert not list(tmp_path.iterdir())


def test_it_reads_text_itself_with_a_blank_as_a_level(trees):
    recipe = recipe_from(trees(cat_features=TEXT), columns=COLUMNS)
    assert ours(recipe) == same(theirs(trees(cat_features=TEXT), FILLED))
    assert "as a level" in learner_notes(recipe, WORLD)[0]


def test_weights_reach_it_in_a_pipeline(trees):
    expected = theirs(make_pipeline(prepared(), trees()), catboostclassifier__sample_weight=WEIGHT)
    assert ours(recipe_from(make_pipeline(prepared(), trees()), "ipw"), WEIGHT) == same(expected)


def test_it_stops_early_and_once_fitted_keeps_its_trees(trees):
    model = trees(iterations=500, learning_rate=0.3, early_stopping_rounds=3, cat_features=TEXT)
    recipe = recipe_from(model, columns=COLUMNS, validation_share=0.2)
    kept, aside = train_test_split(TRAIN, test_size=0.2, stratify=BAD, random_state=SEED)
    model.fit(FILLED.iloc[kept], BAD[kept], eval_set=(FILLED.iloc[aside], BAD[aside]))
    assert ours(recipe) == same(model.predict_proba(FILLED.iloc[TEST])[:, 1])
    assert recipe_from(model).learner.estimator["params"]["iterations"] == model.tree_count_ < 100


def test_a_fitted_one_keeps_the_text_columns_that_its_fit_was_given(trees):
    model = trees()
    expected = theirs(model, FILLED, cat_features=TEXT)
    assert ours(recipe_from(model)) == same(expected)

    filled = TABLE["home"].notna().to_numpy()
    loaded = estimator_file.load(estimator_file.save(model))
    scores = estimator_child.predict(loaded, BOOK.features[COLUMNS], filled, "1")
    assert scores[filled] == same(model.predict_proba(FILLED[filled])[:, 1])
    assert np.isnan(scores[~filled]).all()


def test_its_files_are_refused(trees):
    with pytest.raises(BadInput, match=r"(?=.*`train_dir`)(?=.*`input_borders`)"):
        recipe_from(trees(train_dir="logs", input_borders="borders.tsv"))
