import csv
import io

import numpy as np
import pandas as pd
import pytest

from cldd_service.cli.pages import draw_report
from tests.support.service import SOUND, quick_standard

SMALL = {"recipe": SOUND, "replicates": 2, "applicants": 500}
FROZEN_WINS = {
    "name": "=frozen beats the incumbent",
    "figure": "book_profit",
    "where": {"exploration_rate": 0, "generation": [1, 2]},
    "plus": {"arm": "frozen"},
    "minus": {"arm": "incumbent"},
    "direction": "positive",
}
FEEDBACK = SMALL | {"kind": "feedback", "generations": 3, "hypotheses": [FROZEN_WINS]}


def sealed(service, user, spec):
    started = user.post("/v1/studies", json=spec)
    assert started.status_code == 202, started.text
    service.work()
    report = user.get(started.headers["Location"])
    assert report.status_code == 200, report.text
    return report.json()


def loans(shift=0):
    rng = np.random.default_rng(0)
    income, age = rng.normal(50, 10, (2, 400)).round(1)
    return pd.DataFrame({"income": income + shift, "age": age, "bad": (rng.random(400) < 0.2).astype(int)})


def add_book(user, shift=0):
    files = {"file": ("loans.csv", loans(shift).to_csv(index=False))}
    return user.post("/v1/books", data={"outcome": "bad", "bad": "1"}, files=files).json()["id"]


@pytest.mark.parametrize(
    ("spec", "columns"),
    [
        (
            SMALL | {"kind": "counterfactual", "queries": "published"},
            "replicate severity estimator slice mae",
        ),
        (FEEDBACK, "replicate severity arm exploration_rate generation book_profit declined_ece"),
        (SMALL | {"kind": "surface", "strengths": [0.55]}, "world strength replicate severity frontier"),
        (SMALL | {"kind": "maturity"}, "replicate severity lag view n prevalence average_precision"),
    ],
)
def test_a_study_is_sealed_with_its_table_and_can_be_shown(service, capsys, spec, columns):
    user = service.user()
    report = sealed(service, user, spec)
    assert (report["kind"], report["request"]["seed"], report["seeds"]["root"]) == (spec["kind"], 42, "42")
    assert user.post("/v1/studies", json=report["request"]).json()["report_id"] == report["id"]
    rows = csv.DictReader(io.StringIO(user.get(f"/v1/reports/{report['id']}/rows.csv").text))
    assert " ".join(rows.fieldnames).startswith(columns)
    draw_report(user.get(f"/v1/reports/{report['id']}").content)
    assert report["summary"] in capsys.readouterr().out


def test_a_changed_hypothesis_is_another_report(service):
    user = service.user()
    first = sealed(service, user, FEEDBACK)
    changed = FEEDBACK | {"hypotheses": [FROZEN_WINS | {"direction": "negative"}]}
    assert user.post("/v1/studies", json=changed).json()["report_id"] != first["id"]
    assert len(first["hypotheses"][0]["differences"]) == 2


@pytest.mark.parametrize(
    ("spec", "status", "words"),
    [
        ({}, 422, "kind"),
        ({"kind": "forecast"}, 422, "counterfactual"),
        ({"kind": "fidelity"}, 422, "book_id"),
        ({"kind": "fidelity", "book_id": "book_0"}, 404, "book_0"),
        ({"kind": "counterfactual", "world": {"kind": "flat"}}, 422, "scm"),
        (FEEDBACK | {"generations": 2}, 422, "no generation 2"),
    ],
)
def test_a_bad_request_is_refused_and_starts_nothing(service, spec, status, words):
    user = service.user()
    answer = user.post("/v1/studies", json=spec)
    assert (answer.status_code, user.get("/v1/jobs").json()) == (status, [])
    assert words in answer.text


def test_another_teams_book_cannot_be_studied(service):
    own, theirs = add_book(user := service.user()), add_book(service.user(team="homes"))
    spec = {"kind": "fidelity", "book_id": own, "world": {"kind": "fitted", "book_id": theirs}}
    assert user.post("/v1/studies", json=spec).status_code == 404


def test_a_standard_names_a_fitted_world_only_after_it_passes_against_its_own_book(service):
    team, validator = service.user(), service.user("validator", "risk")
    book, twin = add_book(team), add_book(team, shift=0.1)
    world = {"kind": "fitted", "book_id": book}

    def publish(**changes):
        return validator.post("/v1/standards", json=quick_standard(worlds=[world | changes]))

    assert sealed(service, team, {"kind": "fidelity", "book_id": book, "columns": {"age": "age"}})["passed"]
    assert sealed(service, team, {"kind": "fidelity", "book_id": twin, "world": world})["passed"]
    assert publish().json()["code"] == "fidelity-required"
    assert sealed(service, team, {"kind": "fidelity", "book_id": book})["passed"]
    assert publish(strength=2).json()["code"] == "fidelity-required"
    assert publish(approval_rate=0.5).is_success


def test_the_command_exits_1_and_names_the_column_when_fidelity_fails(shell):
    ids = []
    for name, shift in (("loans.csv", 0), ("shifted.csv", 30)):
        loans(shift).to_csv(shell.folder / name, index=False)
        ids.append(shell.json("book", "add", name, "--outcome", "bad", "--bad", "1")["id"])
    spec = {"kind": "fidelity", "book_id": ids[0], "world": {"kind": "fitted", "book_id": ids[1]}}
    done = shell.run("study", shell.spec("study.json", spec), "--csv", "checks.csv", status=1)
    assert "against the book: income." in done.stdout
    assert set(pd.read_csv(shell.folder / "checks.csv").query("not passed").column) == {"income"}
