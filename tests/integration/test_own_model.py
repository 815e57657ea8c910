"""A team's own estimator through the service: as a recipe, as a checkpoint, and the one tied to the other."""

import json
import pickle

import numpy as np
import pytest
from lightgbm import LGBMClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from starlette.testclient import TestClient

from cldd_core.client import Client, recipe_from
from cldd_core.client.connection import Connection
from cldd_core.errors import BadInput, Conflict, JobFailed
from cldd_core.gate import packet
from tests.support.pipelines import (
    COLUMNS,
    LIBRARIES_OWN,
    NUMBERS,
    applicants,
    as_categories,
    logistic,
    prepared,
)
from tests.support.service import SOUND, TINY_SWEEP, quick_standard

pytestmark = pytest.mark.filterwarnings(*LIBRARIES_OWN)

TRAINING = applicants(2500, seed=1).assign(loan=lambda table: "t" + table.index.astype(str))
LATER = applicants(1500, seed=2).assign(loan=lambda table: "f" + table.index.astype(str))
DECISION = {"accept_at_or_below": 0.15}
MANIFEST = {
    "series": "cards",
    "population": "funded-only",
    "columns": {"id": "loan", "outcome": "bad"},
    "features": COLUMNS,
    "bad": ["1"],
    "good": ["0"],
    "outcomes_final": True,
    "criteria": {"max_risk": 0.2},
}
HOLDOUT = {"series": "cards", "allow_funded_only": True}


class Desk:
    """A team with a training book, and a standard that asks for both kinds of evidence."""

    def __init__(self, service):
        def client(role):
            headers = {"Authorization": f"Bearer {service.user(role).token}"}
            return Client(Connection(TestClient(service.app, headers=headers)))

        self.work, self.team, self.validator = service.work, client("developer"), client("validator")
        self.book = self.team.add_book(TRAINING, outcome="bad", bad=1, id="loan")
        worlds = [{"kind": "book", "book_id": self.book.id}]
        lenient = {"max_ece": 1, "min_observed_ratio": 0, "max_observed_ratio": 100, "max_swap_in_ratio": 100}
        frontier = quick_standard(worlds=worlds, applicants=600, replicates=7, limits=lenient)["frontier"]
        self.validator.add_standard("both", frontier=frontier, holdout=HOLDOUT)
        self.validator.add_standard("holdout", holdout=HOLDOUT)
        self.frame = self.validator.add_frame(LATER, **MANIFEST)

    def scored(self, recipe):
        checkpoint = {"kind": "scores", "digest": f"sha256:{'0' * 64}"}
        return self.team.add_policy(
            "p", recipe, trained_on=self.book, checkpoint=checkpoint, decision=DECISION
        )

    def judge(self, policy, scores=None):
        self.team.qualify(policy, "both")
        report = self.team.evaluate(policy, self.frame, scores)
        self.work()
        return report


@pytest.fixture
def desk(service):
    return Desk(service)


def fitted(estimator):
    return estimator.fit(as_categories(TRAINING[COLUMNS]), TRAINING["bad"])


def scores_of(model):
    return LATER[["loan"]].assign(pd=model.predict_proba(as_categories(LATER[COLUMNS]))[:, 1])


def test_another_models_scores_are_held_until_the_policy_has_their_own_recipe(desk):
    trees = LGBMClassifier(n_estimators=40, num_leaves=8, n_jobs=1, verbose=-1)
    scores = scores_of(fitted(trees))
    under_a_line, honest = desk.scored(SOUND), desk.scored(trees)

    first = desk.judge(under_a_line, scores)
    answer = desk.team.gate(under_a_line, "both")
    assert (first.result.verdict, answer.reasons) == ("pass", ["hold:recipe-mismatch"])
    assert "as far from the refits' as is allowed" in answer.explanations[0]
    assert "The checkpoint is not what its recipe gives." in first.html()
    assert desk.team.gate(under_a_line, "holdout").eligible
    assert "has not been compared" in desk.team.gate(honest, "both").explanations[-1]

    second = desk.judge(honest, scores)
    assert desk.team.gate(honest, "both").eligible
    assert desk.team.gate(under_a_line, "both").reasons == ["hold:recipe-mismatch"]
    assert (second.result.look, desk.team.frame(desk.frame).looks_spent) == (None, 1)
    assert desk.team.evaluate(under_a_line, desk.frame, scores).id == second.id != first.id
    assert packet.verify(desk.validator.packet(desk.validator.promote(honest, "both"))).ok
    assert desk.validator.verify().ok


def test_a_recipe_that_cannot_be_refitted_is_found_before_the_look(desk):
    policy = desk.scored(SOUND | {"lever": {"kind": "incumbent-score"}})
    with pytest.raises(Conflict, match="the training book has none"):
        desk.team.evaluate(policy, desk.frame, scores_of(fitted(logistic())))
    assert desk.team.frame(desk.frame).looks_spent == 0


@pytest.mark.slow
def test_a_refit_that_fails_leaves_the_verdict_standing(desk):
    unfittable = recipe_from(make_pipeline(FunctionTransformer(), LogisticRegression()), columns=NUMBERS)
    report = desk.team.evaluate(desk.scored(unfittable), desk.frame, scores_of(fitted(logistic())))
    desk.work()
    assert (report.result.verdict, report.result.recipe_matches[0].result) == ("pass", "not-compared")


@pytest.mark.slow
def test_the_service_names_every_problem_and_a_failed_job_harms_no_other(desk):
    steps = FunctionTransformer(lambda table: table), CountVectorizer(), LogisticRegression()
    for send in (desk.team.sweep, lambda estimator: desk.team.add_policy("p", estimator)):
        with pytest.raises(BadInput, match=r"`memory` names a file.*a lambda.*CountVectorizer is not"):
            send(make_pipeline(*steps, memory="cache"))
    deep = json.loads(
        '{"class": "sklearn.pipeline.Pipeline", "params": {"steps": [["a", ' * 40 + "1" + "]]}}" * 40
    )
    with pytest.raises(BadInput, match="nested at most 10 deep"):
        desk.team.sweep({"learner": {"kind": "estimator", "estimator": deep}})

    small = TINY_SWEEP | {"replicates": 1, "worlds": [{"kind": "book", "book_id": desk.book.id}]}
    broken = desk.team.sweep(**small | {"recipe": make_pipeline(FunctionTransformer(), LogisticRegression())})
    by_position = desk.team.sweep(
        **small | {"recipe": make_pipeline(prepared([0, 1], [4]), LogisticRegression())}
    )
    desk.work()
    with pytest.raises(JobFailed, match="could not convert string to float"):
        broken.wait()
    assert list(by_position.result.request.recipe.learner.columns) == COLUMNS
    assert "Pipeline(ColumnTransformer(" in by_position.html()


@pytest.mark.slow
def test_a_fitted_pipeline_is_judged_in_one_call(desk):
    model = logistic().fit(TRAINING[COLUMNS], np.where(TRAINING["bad"], "default", "repaid"))
    options = {"trained_on": desk.book, "decision": DECISION, "bad_class": "default"}
    policy = desk.team.add_policy("p", model, **options, sample=TRAINING)
    assert (policy.recipe.learner.kind, policy.checkpoint.kind) == ("estimator", "estimator")
    assert (
        desk.team.add_policy("p", pickle.loads(pickle.dumps(model)), **options).policy_digest
        == policy.policy_digest
    )

    report = desk.judge(policy)
    assert desk.team.gate(policy, "both").eligible
    own = model.predict_proba(LATER[COLUMNS])[:, 0]
    assert desk.validator.detail(report).candidates[0].risk.accepted == (own <= 0.15).sum()


@pytest.mark.slow
def test_a_checkpoint_that_the_service_cannot_trust_or_run_is_never_frozen(desk, tmp_path):
    policy = desk.team.add_policy("p", fitted(logistic()), trained_on=desk.book)
    checkpoint = policy.checkpoint.model_dump()
    with pytest.raises(BadInput, match=r"scikit-learn 1\.2\.0 on the client"):
        desk.team.add_policy("p", checkpoint=checkpoint | {"written_with": {"scikit-learn": "1.2.0"}})
    wrong = desk.team.add_artifact(TRAINING[COLUMNS].assign(pd=0.5))
    with pytest.raises(BadInput, match=r"and the sample says 0\.5"):
        desk.team.add_policy("p", checkpoint=checkpoint | {"sample_digest": wrong})
    (file := tmp_path / "model.pickle").write_bytes(pickle.dumps(fitted(logistic())))
    with pytest.raises(BadInput, match="not a zip file"):
        desk.team.add_policy("p", checkpoint=checkpoint | {"digest": desk.team.add_artifact(file)})


def test_an_estimator_that_is_no_checkpoint_is_refused_on_the_client(desk):
    with pytest.raises(BadInput, match="Fit it first"):
        desk.team.add_policy("p", logistic(), trained_on=desk.book)
    with pytest.raises(BadInput, match="trained_on"):
        desk.team.add_policy("p", fitted(logistic()), decision=DECISION)
    nameless = LogisticRegression().fit(TRAINING[["age", "arrears"]].to_numpy(), TRAINING["bad"])
    with pytest.raises(BadInput, match="does not know the names"):
        desk.team.add_policy("p", nameless, trained_on=desk.book)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:::mlflow")
def test_a_model_in_mlflow_is_loaded_on_the_client(desk, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path / 'mlflow.db'}")
    import mlflow.sklearn

    model = fitted(logistic())
    mlflow.sklearn.save_model(model, "model", pip_requirements=[], skops_trusted_types=["numpy.dtype"])
    registry = mlflow.MlflowClient()
    registry.create_registered_model("pd")
    registry.create_model_version("pd", str(tmp_path / "model"))

    options = {"trained_on": desk.book, "decision": DECISION}
    assert desk.team.add_policy("p", "models:/pd/1", **options) == desk.team.add_policy("p", model, **options)
    with pytest.raises(BadInput, match="MLflow could not load"):
        recipe_from("models:/pd/2")
