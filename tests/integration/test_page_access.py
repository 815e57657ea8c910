"""Every role on every page. A page that is not written here fails."""

import html
import re

import pytest
from starlette.testclient import TestClient

from cldd_service.web.new_jobs import OFFERS
from tests.support.browser import behind_proxy
from tests.support.history import POLICY_NAME, TEAM
from tests.support.monitoring import add_monitor
from tests.support.web import page_routes, signed_in

ANYONE = {"stranger", "gate", "auditor", "developer", "validator", "admin"}
ANY_ROLE = ANYONE - {"stranger"}
MODELLERS = {"developer", "validator", "admin"}
RELEASERS = {"gate", "validator", "admin"}
VALIDATORS = {"validator", "admin"}
VERIFIERS = VALIDATORS | {"auditor"}
ADMINS = {"admin"}

# By path. A method before it gives that method other roles.
ALLOWED = {
    **dict.fromkeys(("/static/site.css", "/static/site.js", "/static/icon.svg", "/docs"), ANYONE),
    **dict.fromkeys(("/", "/start", "/books", "/policies", "/compare", "/standards", "/frames"), ANY_ROLE),
    **dict.fromkeys(("/jobs", "/reports", "/experiments", "/releases", "/ledger"), ANY_ROLE),
    "/start/example": MODELLERS,
    "/books/new": MODELLERS,
    "/books/{book_id}": ANY_ROLE,
    "/books/{book_id}/name": MODELLERS,
    "/books/{book_id}/sharing": MODELLERS,
    "/policies/new": MODELLERS,
    "/policies/{policy_id}": ANY_ROLE,
    **{f"/policies/{{policy_id}}/report{suffix}": ANY_ROLE for suffix in ("", ".html", ".pdf")},
    "/policies/{policy_id}/sign-off": VALIDATORS,
    "/policies/{policy_id}/finding": VALIDATORS,
    "/policies/{policy_id}/promote": RELEASERS,
    "/policies/{policy_id}/rollback": RELEASERS,
    "/standards/new": VALIDATORS,
    "/standards/{standard}": ANY_ROLE,
    "/frames/new": VALIDATORS,
    "/frames/sizing": ANY_ROLE,
    "/frames/{frame_id}": ANY_ROLE,
    "POST /frames/{frame_id}": VALIDATORS,
    "/frames/{frame_id}/features.csv": MODELLERS,
    **{f"/frames/{{frame_id}}/{act}": VALIDATORS for act in ("labels", "amend", "retire", "exposure")},
    "/jobs/new": MODELLERS,
    **{f"/jobs/new/{name}": MODELLERS for name in OFFERS},
    **{
        f"/reports/{{report_id}}{part}": ANY_ROLE
        for part in ("", "/report.html", "/report.json", "/rows.csv")
    },
    "POST /reports/{report_id}": VALIDATORS,
    "POST /reports/{report_id}/report.html": VALIDATORS,
    **{f"/reports/{{report_id}}/{act}": MODELLERS for act in ("cancel", "retry", "rejudge")},
    "/reports/{report_id}/release": VALIDATORS,
    "/experiments/new": MODELLERS,
    "/experiments/{experiment_id}": ANY_ROLE,
    **{f"/experiments/{{experiment_id}}/{act}": MODELLERS for act in ("assign", "outcomes", "merge")},
    "/monitors": ANY_ROLE,
    "/monitors/new": MODELLERS,
    "/monitors/{monitor_id}": ANY_ROLE,
    "/monitors/{monitor_id}/update": MODELLERS,
    "/monitors/{monitor_id}/clear": VALIDATORS,
    "/monitors/{monitor_id}/retire": VALIDATORS,
    "/releases/check": ANY_ROLE,
    "/releases/{promotion_id}/packet.json": VALIDATORS,
    "/ledger/verification": VERIFIERS,
    **dict.fromkeys(("/tokens", "/tokens/new", "/tokens/{token_id}/revoke"), ADMINS),
}
ROUTES = [route for route in page_routes() if not route.split()[1].startswith("/sign-")]
PLAN = {"budget": 1e5, "outcome_window_days": 90, "cutoff": 0.2, "expected_bad_rate": 0.1}
PLAN |= {"name": POLICY_NAME, "typical_amount": 1000, "eligible_per_month": 100}


@pytest.fixture
def ids(used_service, history):
    owner = used_service.user(team=TEAM)
    return history.ids | {
        "policy_id": history.ids["released_policy_id"],
        "report_id": history.ids["evaluation_id"],
        "standard": owner.get("/v1/standards/release").json()["id"],
        "experiment_id": owner.add("experiments", PLAN)["id"],
        "token_id": used_service.user("admin").add("tokens", {"role": "gate", "team": TEAM})["id"],
        "monitor_id": add_monitor(owner, name=POLICY_NAME),
    }


def call(visitor, route, ids, prefix=""):
    method, path = route.split()
    if path.endswith("/promote"):  # the released policy is live already
        ids = ids | {"policy_id": ids["held_policy_id"]}
    query = {"standard": "release"} if "{policy_id}/" in path else {}
    return visitor.request(method, prefix + path.format_map(ids), params=query, follow_redirects=False)


def allowed(route):
    return ALLOWED.get(route) or ALLOWED[route.split()[1]]


def test_every_listed_page_exists():
    assert ALLOWED.keys() <= {*ROUTES, *(route.split()[1] for route in ROUTES)}


@pytest.mark.parametrize(
    "role",
    [
        "auditor",
        "developer",
        "stranger",
        *(pytest.param(role, marks=pytest.mark.slow) for role in sorted(RELEASERS)),
    ],
)
def test_each_role_reaches_exactly_its_pages(used_service, ids, role):
    visitor = (
        used_service.http if role == "stranger" else signed_in(used_service, used_service.user(role, TEAM))
    )
    admin = used_service.user("admin")
    before = admin.get("/v1/ledger").json()["entries"]
    offered = set()
    for route in ROUTES:
        if route == "POST /start/example" and role in MODELLERS:
            continue  # it takes a second, and a test of its own sends it
        answer = call(visitor, route, ids)
        refused = answer.status_code == 403 or answer.headers.get("Location", "").startswith("/sign-in")
        assert refused == (role not in allowed(route)), route
        assert answer.status_code in (200, 303, 403) or route.startswith("POST"), route
        offered |= set(re.findall(r'class="button[^"]*" href="(/[^"?]*)', answer.text))
    closed = {path.format_map(ids) for path, roles in ALLOWED.items() if role not in roles}
    assert role == "stranger" or not offered & closed
    if role in ("auditor", "stranger"):
        written = admin.get("/v1/ledger", params={"after": before[-1]["seq"]}).json()["entries"]
        assert {(entry["action"], entry["facts"]["scope"]) for entry in written} <= {
            ("frame.read", "verdict")
        }


def test_no_page_shows_a_teams_records_to_another_team(used_service, ids):
    outsider = signed_in(used_service, used_service.user(team="outsiders"))
    private = [
        TEAM,
        POLICY_NAME,
        *(value for key, value in ids.items() if key not in ("standard", "frame_id")),
    ]
    for route in ROUTES:
        if route != "POST /start/example":
            answer = call(outsider, route, ids)
            assert not [name for name in private if name in answer.text and name not in answer.url.path], (
                route
            )
    for path in ("/ledger", "/policies", "/reports", "/books"):
        assert "Nothing matches" in outsider.get(path, params={"q": "secretive"}).text
    assert outsider.get("/policies/new", params={"like": ids["policy_id"]}).status_code == 404
    assert (
        POLICY_NAME
        not in outsider.get("/jobs/new/qualification", params={"policy_id": ids["policy_id"]}).text
    )


def test_under_a_sub_path_no_address_leaves_it(used_service, ids):
    visitor = TestClient(behind_proxy(used_service.app, "/risk/cldd"))
    asked = visitor.get("/risk/cldd/jobs?page=1", follow_redirects=False)
    assert asked.headers["Location"] == "/risk/cldd/sign-in?then=%2Fjobs%3Fpage%3D1"
    form = {"token": used_service.user("admin").token, "then": "/jobs"}
    assert visitor.post("/risk/cldd/sign-in", data=form).url.path == "/risk/cldd/jobs"
    for route in ROUTES:
        if route != "POST /start/example":
            answer = call(visitor, route, ids, "/risk/cldd")
            addresses = re.findall(r'(?:href|src|action)="([^"]*)"', answer.text)
            for address in [*map(html.unescape, addresses), answer.headers.get("Location", "?")]:
                assert address.startswith(("/risk/cldd/", "#", "?", "data:")), (route, address)
