"""Every role on every route that the OpenAPI document lists. A route that is not written here fails."""

import re

import pytest

from tests.support.history import POLICY_NAME, TEAM
from tests.support.holdout import CARD
from tests.support.service import SOUND, TINY_SWEEP, User
from tests.support.synthetic import add_book

ANYONE = {"stranger", "gate", "auditor", "developer", "validator", "admin"}
ANY_ROLE = ANYONE - {"stranger"}
MODELLERS = {"developer", "validator", "admin"}
RELEASERS = {"gate", "validator", "admin"}
VALIDATORS = {"validator", "admin"}
ADMINS = {"admin"}

ALLOWED = {
    "GET /healthz": ANYONE,
    "GET /readyz": ANYONE,
    "GET /metrics": ADMINS,
    "POST /v1/books": MODELLERS,
    "GET /v1/books": ANY_ROLE,
    "GET /v1/books/{book_id}": ANY_ROLE,
    "GET /v1/books/{book_id}/sharing": ANY_ROLE,
    "POST /v1/books/{book_id}/sharing": MODELLERS,
    "GET /v1/example": ANY_ROLE,
    "POST /v1/policies": MODELLERS,
    "GET /v1/policies": ANY_ROLE,
    "GET /v1/policies/{policy_id}": ANY_ROLE,
    "POST /v1/standards": VALIDATORS,
    "GET /v1/standards": ANY_ROLE,
    "GET /v1/standards/{name}": ANY_ROLE,
    "POST /v1/sweeps": MODELLERS,
    "POST /v1/qualifications": MODELLERS,
    "POST /v1/forecasts": MODELLERS,
    "POST /v1/readouts": MODELLERS,
    "POST /v1/experiments": MODELLERS,
    "GET /v1/experiments": ANY_ROLE,
    "GET /v1/experiments/{experiment_id}": ANY_ROLE,
    "POST /v1/experiments/{experiment_id}/assignments": MODELLERS,
    "POST /v1/experiments/{experiment_id}/assignments.csv": MODELLERS,
    "POST /v1/experiments/{experiment_id}/outcomes": MODELLERS,
    "POST /v1/experiments/{experiment_id}/merged.csv": MODELLERS,
    "POST /v1/studies": MODELLERS,
    "POST /v1/envelope-checks": MODELLERS,
    "GET /v1/jobs": ANY_ROLE,
    "POST /v1/reports/{report_id}/cancel": MODELLERS,
    "POST /v1/reports/{report_id}/retry": MODELLERS,
    "GET /v1/reports/{report_id}": ANY_ROLE,
    "GET /v1/reports/{report_id}/rows.csv": ANY_ROLE,
    "GET /v1/reports/{report_id}/report.html": ANY_ROLE,
    "GET /v1/reports/{report_id}/detail": VALIDATORS,
    "POST /v1/reports/{report_id}/release": VALIDATORS,
    "POST /v1/frames": VALIDATORS,
    "POST /v1/frame-previews": VALIDATORS,
    "POST /v1/frames/{frame_id}/amendments": VALIDATORS,
    "POST /v1/reports/{report_id}/rejudge": MODELLERS,
    "GET /v1/frames": ANY_ROLE,
    "GET /v1/frames/{frame_id}": ANY_ROLE,
    "GET /v1/frames/{frame_id}/features.csv": MODELLERS,
    "GET /v1/frames/{frame_id}/maturity": VALIDATORS,
    "GET /v1/frames/{frame_id}/ledger": ANY_ROLE,
    "POST /v1/frames/{frame_id}/labels": VALIDATORS,
    "POST /v1/frames/{frame_id}/exposures": VALIDATORS,
    "POST /v1/frames/{frame_id}/retire": VALIDATORS,
    "POST /v1/artifacts": MODELLERS,
    "POST /v1/evaluations": MODELLERS,
    "POST /v1/thresholds": MODELLERS,
    "POST /v1/sizings": ANY_ROLE,
    "POST /v1/promotions": RELEASERS,
    "POST /v1/rollbacks": RELEASERS,
    "GET /v1/promotions": ANY_ROLE,
    "GET /v1/promotions/live": ANY_ROLE,
    "GET /v1/promotions/{promotion_id}/packet": VALIDATORS,
    "GET /v1/gate": ANY_ROLE,
    "POST /v1/gate": ANY_ROLE,
    "POST /v1/monitors": MODELLERS,
    "GET /v1/monitors": ANY_ROLE,
    "GET /v1/monitors/{monitor_id}": ANY_ROLE,
    "POST /v1/monitors/{monitor_id}/updates": MODELLERS,
    "POST /v1/monitors/{monitor_id}/batches": MODELLERS,
    "POST /v1/monitors/{monitor_id}/clear": VALIDATORS,
    "POST /v1/monitors/{monitor_id}/retire": VALIDATORS,
    "GET /v1/ledger": ANY_ROLE,
    "GET /v1/verification": VALIDATORS | {"auditor"},
    "POST /v1/sign-offs": VALIDATORS,
    "POST /v1/findings": VALIDATORS,
    "GET /v1/sign-offs": ANY_ROLE,
    "GET /v1/validation-report": ANY_ROLE,
    "GET /v1/validation-report.html": ANY_ROLE,
    "GET /v1/validation-report.pdf": ANY_ROLE,
    "GET /v1/public-key": ANY_ROLE,
    "POST /v1/tokens": ADMINS,
    "GET /v1/tokens": ADMINS,
    "POST /v1/tokens/{token_id}/revoke": ADMINS,
}
OPEN_TO_A_TEAM_ONCE_RELEASED = {"GET /v1/reports/{report_id}/detail"}
SERVICE_WIDE = {"standard", "frame_id"}


def operations(service):
    paths = service.http.get("/openapi.json").json()["paths"]
    return {f"{method.upper()} {path}": op for path, item in paths.items() for method, op in item.items()}


def call(user, route, operation, ids, body=None):
    method, path = route.split()
    values = ids | {"name": ids["standard"], "policy": ids["policy_id"], "subject": ids["report_id"]}
    required = [p["name"] for p in operation.get("parameters", []) if p["in"] == "query" and p["required"]]
    address = re.sub(r"{(\w+)}", lambda match: values.get(match[1], "unknown"), path)
    return user.request(method, address, params={name: values[name] for name in required}, json=body)


def test_each_role_reaches_exactly_its_routes(used_service, history):
    documented = operations(used_service)
    assert set(documented) == set(ALLOWED)
    users = {role: used_service.user(role, TEAM) for role in ANY_ROLE} | {
        "stranger": User(used_service.http, "x")
    }
    for route, operation in documented.items():
        statuses = {
            role: call(user, route, operation, history.ids).status_code for role, user in users.items()
        }
        refused = {role: status for role, status in statuses.items() if status in (401, 403)}
        assert refused == {role: 401 if role == "stranger" else 403 for role in ANYONE - ALLOWED[route]}, (
            route
        )
        assert max(statuses.values()) < 500, route
        if route not in OPEN_TO_A_TEAM_ONCE_RELEASED:
            assert set(operation.get("x-roles", ANY_ROLE)) == ALLOWED[route] - {"stranger"}, route
        assert bool(operation.get("security")) == ("stranger" not in ALLOWED[route]), route


def bodies(ids):
    """Requests that name the team's records in their bodies."""
    book = {"kind": "book", "book_id": ids["book_id"]}
    return [
        ("POST /v1/books/{book_id}/sharing", {"everyone": True}),
        ("POST /v1/sweeps", {**TINY_SWEEP, "worlds": [book]}),
        ("POST /v1/studies", {"kind": "fidelity", "book_id": ids["book_id"], "world": {"kind": "flat"}}),
        ("POST /v1/studies", {"kind": "surface", "worlds": [book]}),
        ("POST /v1/envelope-checks", {"report_id": ids["report_id"], "book_id": ids["book_id"]}),
        ("POST /v1/evaluations", {"policy_id": ids["released_policy_id"], "frame_id": ids["frame_id"]}),
        ("POST /v1/policies", {"name": "borrowed", "checkpoint": {**CARD, "trained_on": ids["book_id"]}}),
        (
            "POST /v1/thresholds",
            {"policy_id": ids["released_policy_id"], "book_id": ids["book_id"], "max_risk": 0.1},
        ),
        ("POST /v1/promotions", {"policy_id": ids["released_policy_id"], "standard": "release"}),
        (
            "POST /v1/rollbacks",
            {"policy_id": ids["released_policy_id"], "standard": "release", "reason": "None."},
        ),
        ("POST /v1/qualifications", {"policy_id": ids["policy_id"], "standard": "quick"}),
    ]


@pytest.mark.parametrize(("role", "report"), [("developer", "evaluation_id"), ("gate", "report_id")])
def test_to_another_team_a_teams_records_look_exactly_like_ones_that_do_not_exist(
    used_service, history, role, report
):
    documented, outsider = operations(used_service), used_service.user(role, "outsiders")
    real = history.ids | {"report_id": history.ids[report], "qualification_id": history.ids["report_id"]}
    swaps = {real[key]: real[key][:-8] + "0" * 8 for key in real if key not in SERVICE_WIDE}
    made_up = {key: swaps.get(value, value) for key, value in real.items()}

    def requests(ids):
        return [*((route, None) for route in documented), *bodies(ids)]

    for (route, body), (_, other_body) in zip(requests(real), requests(made_up), strict=True):
        about_real = call(outsider, route, documented[route], real, body)
        about_none = call(outsider, route, documented[route], made_up, other_body)
        assert not [name for name in (TEAM, POLICY_NAME, *swaps) if name in about_none.text], route
        disguised = re.sub("|".join(swaps), lambda match: swaps[match[0]], about_real.text)
        assert (about_real.status_code, disguised) == (about_none.status_code, about_none.text), route
        if body and role in ALLOWED[route]:
            assert about_real.status_code == 404, about_real.text
    assert outsider.get("/v1/ledger", params={"subject": real["report_id"]}).json()["entries"] == []


def test_the_same_content_from_another_team_is_new_to_that_team(used_service, history):
    outsider = used_service.user(team="outsiders")
    question = {"policy": {"name": POLICY_NAME, "recipe": SOUND}, "standard": "quick"}
    assert outsider.add("gate", question)["decision"] == "hold:no-report"
    policy, sent = outsider.qualify(SOUND, name=POLICY_NAME)
    assert sent.json()["progress"]["done"] == 0
    assert not {add_book(outsider), policy, sent.json()["report_id"]} & set(history.ids.values())
