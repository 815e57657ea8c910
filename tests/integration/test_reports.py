import csv
import hashlib
import io

import pytest

from cldd_core.tidy import rows_csv
from tests.support.service import SOUND, TINY_SWEEP

PROMISED_COLUMNS = {
    *("world", "replicate", "severity", "lever", "declined_n", "declined_rate", "declined_mean_pd"),
    *("declined_ece", "declined_auc", "swap_in_n", "swap_in_rate", "swap_in_mean_pd", "labels_bought"),
    *("label_cost", "empc", "emp_world", "holds_calibration", "holds_decision"),
}


def sha256(content):
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


def test_a_sweep_is_sealed_once_under_its_digest(any_service):
    user = any_service.user()
    sent = user.post("/v1/sweeps", json=TINY_SWEEP)
    location = sent.headers["location"]
    assert (sent.status_code, location) == (202, f"/v1/reports/{sent.json()['report_id']}")
    assert user.get(location, params={"wait": 0.1}).status_code == 202
    assert user.get(f"{location}/rows.csv").json()["code"] == "not-sealed"
    any_service.work()

    sealed, rows = user.get(location), user.get(f"{location}/rows.csv")
    report = sealed.json()
    assert sealed.headers["etag"] == f'"{sha256(sealed.content)}"'
    assert report["rows_digest"] == sha256(rows.content)
    assert (report["kind"], report["request"]["seed"]) == ("sweep", 42)
    assert {"cldd-service", "numpy", "scikit-learn"} <= set(report["versions"])
    table = list(csv.DictReader(io.StringIO(rows.text)))
    assert set(table[0]) >= PROMISED_COLUMNS
    assert {row["holds_decision"] for row in table} <= {"true", "false"}

    assert user.post("/v1/sweeps", json={**TINY_SWEEP, "seed": 42}).headers["location"] == location
    assert not any_service.runner.step()
    assert user.get(location).content == sealed.content


def test_a_cancelled_job_answers_409_and_can_be_carried_on(any_service):
    user = any_service.user()
    location = user.post("/v1/sweeps", json=TINY_SWEEP).headers["location"]
    any_service.runner.step()
    user.post(f"{location}/cancel")
    assert not any_service.runner.step()
    assert (user.get(location).status_code, user.get(location).json()["code"]) == (409, "job-cancelled")

    assert user.post(f"{location}/retry").json()["progress"] == {"done": 1, "total": 3}
    any_service.work()
    assert user.get(location).status_code == 200
    assert user.post(f"{location}/cancel").json()["code"] == "already-sealed"


@pytest.mark.parametrize(
    ("path", "body", "field"),
    [
        ("sweeps", '{"severities": [0, 1.5]}', "severities.1"),
        ("sweeps", '{"severities": [NaN]}', "severities.0"),
        ("sweeps", '{"replicate": 3}', "replicate"),
        ("sweeps", '{"recipe": {"learner": {"kind": "magic"}}}', "recipe.learner"),
        ("sweeps", '{"worlds": [{"kind": "book", "book_id": "book_0"}]}', "book_id"),
        ("sweeps", "{oops", "body"),
        ("policies", '{"name": "a\\u0000b", "recipe": {}}', "name"),
        ("policies", '{"name": "\\ud800", "recipe": {}}', "name"),
        ("policies", '{"name": "no recipe"}', "recipe"),
        ("qualifications", '{"policy_id": "policy_0", "standard": "frontier"}', "policy_id"),
    ],
)
def test_bad_input_names_the_field_and_stores_nothing(service, path, body, field):
    user = service.user("admin")
    entries = user.get("/v1/ledger").json()
    headers = {"Authorization": f"Bearer {user.token}", "Content-Type": "application/json"}
    response = service.http.post(f"/v1/{path}", content=body, headers=headers)
    assert response.status_code in (404, 422)
    assert response.headers["content-type"] == "application/problem+json"
    assert response.json()["field"] == field
    assert response.json()["remedy"]
    assert user.get("/v1/ledger").json() == entries


def test_a_book_is_stored_once_and_a_bad_one_not_at_all(any_service):
    user = any_service.user()
    lines = [
        f"{i * 37 % 101},{'abc'[i % 3]},{int(i % 4 > 0)},{'bad' if i % 5 == 1 else 'good'}" for i in range(40)
    ]
    file = {"file": "\n".join(["income,region,approved,status", *lines]).encode()}
    refused = user.post("/v1/books", data={"outcome": "status"}, files=file)
    assert refused.status_code == 422
    assert "good" in refused.text
    assert user.get("/v1/books").json() == []

    form = {"outcome": "status", "bad": ["bad"], "funded": "approved"}
    first, second = (user.post("/v1/books", data=form, files=file).json() for _ in range(2))
    assert first == second == user.get(f"/v1/books/{first['id']}").json()
    assert (first["rows"], first["funded"], first["bad"], first["features"]) == (
        40,
        30,
        6,
        ["income", "region"],
    )

    too_small = user.post("/v1/sweeps", json={"worlds": [{"kind": "book", "book_id": first["id"]}]})
    assert too_small.status_code == 422
    assert user.get("/v1/jobs").json() == []


def test_teams_do_not_see_each_other_but_a_validator_sees_all(service):
    owner, outsider = service.user(team="cards"), service.user(team="mortgages")
    policy = owner.add("policies", {"name": "mine", "recipe": SOUND})["id"]
    report = owner.add("sweeps", TINY_SWEEP)["report_id"]
    for path in (f"/v1/policies/{policy}", f"/v1/reports/{report}"):
        assert outsider.get(path).status_code == 404
        assert service.user("validator", "risk").get(path).is_success
        assert service.http.get(path).status_code == 401
    assert outsider.post("/v1/standards", json={}).status_code == 403


def test_text_that_looks_like_a_formula_stays_text():
    written = rows_csv([{"name": "=1+1", "gain": -0.5, "held": True, "auc": None}])
    assert written == b"name,gain,held,auc\r\n'=1+1,-0.5,true,\r\n"


def test_both_spellings_of_an_accent_name_the_same_policy(service):
    user = service.user()
    first, second = (user.add("policies", {"name": name, "recipe": SOUND}) for name in ("\xe9", "e\u0301"))
    assert first == second
