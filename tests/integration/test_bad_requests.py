"""Requests that are too large, too deep or not text, and queues that are too long."""

import gzip

import pytest

from cldd_core.registry import jobs
from tests.support.service import SOUND, TINY_SWEEP, quick_standard

JSON = {"Content-Type": "application/json"}
FORM = {"Content-Type": "multipart/form-data; boundary=x"}
MIB = 2**20


def post(path, content, **headers):
    return {"method": "POST", "url": f"/v1/{path}", "content": content, "headers": JSON | headers}


def get(path, **headers):
    return {"method": "GET", "url": f"/v1/{path}", "headers": headers}


def nested(depth):
    return '{"recipe": {"learner": {"kind": "logistic", "params": {"C": ' + "[" * depth + "]" * depth + "}}}}"


REFUSED = {
    "declared too large": (post("sweeps", b" " * (MIB + 1)), 413),
    "too large in chunks": (post("sweeps", [b" " * MIB, b" "]), 413),
    "upload declared too large": (post("books", b"", **FORM, **{"Content-Length": str(600 * MIB)}), 413),
    "compressed": (post("sweeps", gzip.compress(b" " * 8 * MIB), **{"Content-Encoding": "gzip"}), 415),
    "compressed unannounced": (post("sweeps", gzip.compress(b"{}")), 422),
    "nested 300 deep": (post("sweeps", nested(300)), 422),
    "nested 900 deep": (post("sweeps", nested(900)), 422),
    "nested 400,000 deep": (post("sweeps", nested(400_000)), 422),
    "a number of 100,000 digits": (post("sweeps", '{"seed": ' + "9" * 100_000 + "}"), 400),
    "100,000 faults": (post("sweeps", '{"worlds": [' + "1," * 100_000 + "1]}"), 422),
    "too much work": (post("sweeps", '{"replicates": 1000, "applicants": 1000000}'), 422),
    "not declared as JSON": (post("sweeps", b"\xff{}", **{"Content-Type": "text/plain"}), 422),
    "surrogate in a key": (post("sweeps", r'{"\ud800": 1}'), 422),
    "surrogate in a tag": (post("sweeps", r'{"worlds": [{"kind": "\ud800"}]}'), 422),
    "surrogate in a parameter": (
        post("sweeps", r'{"recipe":{"learner":{"kind":"logistic","params":{"\ud800":1}}}}'),
        422,
    ),
    "surrogate as raw bytes": (post("tokens", b'{"role": "gate", "team": "\xed\xa0\x80"}'), 422),
    "NUL in a team": (post("tokens", r'{"role": "gate", "team": "\u0000"}'), 422),
    "broken form": (post("books", b"--x\r\n\xff\x00", **FORM), 400),
    "NUL in a path": (get("standards/a%00b"), 400),
    "NUL in a query": (get("gate?policy=p&standard=a%00b"), 400),
    "surrogate in a path": (get("standards/%ED%A0%80"), 404),
    "surrogate in a query": (get("ledger?subject=%ED%A0%80"), 422),
    "bytes for a token": (get("jobs", Authorization=b"Bearer \xed\xa0\x80\x00"), 401),
    "no token, so the body is not read": (post("books", b"x", **FORM, Authorization=""), 401),
}


def test_each_is_refused_with_a_problem_document_and_stores_nothing(any_service):
    admin = any_service.user("admin")
    ledger, answers = admin.get("/v1/ledger").json(), {}
    for name, (request, _) in REFUSED.items():
        headers = {"Authorization": f"Bearer {admin.token}", **request["headers"]}
        response = any_service.http.request(**request | {"headers": headers})
        answers[name] = response.status_code
        assert response.headers["content-type"] == "application/problem+json", name
        assert response.json()["remedy"], name
        assert response.headers["x-request-id"]
        assert len(response.content) < 2000, name
    assert answers == {name: status for name, (_, status) in REFUSED.items()}
    assert admin.get("/v1/ledger").json() == ledger


@pytest.mark.parametrize(("limit", "value"), [("MAX_RUNNING_JOBS", 1), ("MAX_UNFINISHED_UNITS", 12)])
def test_a_full_queue_refuses_its_own_team_only_and_charges_nothing(any_service, monkeypatch, limit, value):
    monkeypatch.setattr(jobs, limit, value)
    any_service.user("validator").add("standards", quick_standard(attempts=1))
    developer = any_service.user()
    first = developer.post("/v1/sweeps", json=TINY_SWEEP).headers["location"]

    refused = developer.qualify(SOUND)[1]
    assert (refused.status_code, refused.json()["code"]) == (429, "queue-full")
    assert developer.post("/v1/sweeps", json=TINY_SWEEP).status_code == 202  # a repeat adds no work
    assert any_service.user(team="other").qualify(SOUND)[1].status_code == 202

    developer.post(f"{first}/cancel")
    assert developer.qualify(SOUND, name="again")[1].status_code == 202
    assert developer.post(f"{first}/retry").status_code == 429
    assert developer.get(first).json()["code"] == "job-cancelled"
