"""Sessions, permissions and paging of the web pages."""

import re

import pytest
from starlette.testclient import TestClient

from cldd_service.web.site import COOKIE, PAGE_SIZE
from tests.support.service import SOUND, TINY_SWEEP
from tests.support.web import signed_in, text_of

LISTS = ["/policies", "/standards", "/jobs", "/reports", "/books", "/frames", "/releases", "/ledger"]
LISTS += ["/experiments", "/start"]


def test_every_list_needs_a_session_and_is_helpful_when_empty(service):
    user = service.user()
    visitor = signed_in(service, user)
    for path in LISTS:
        for stranger in (service.http, user):
            assert stranger.get(path).url.path == "/sign-in"
        page = visitor.get(path)
        assert (page.status_code, page.url.path) == (200, path)
        assert "default-src 'none'" in page.headers["Content-Security-Policy"]
        assert "unsafe" not in page.headers["Content-Security-Policy"]
    assert "No books yet" in text_of(visitor.get("/books"))
    assert "Get to your first verdict" in text_of(visitor.get("/policies"))


def test_the_cookie_holds_no_token_and_opens_nothing_in_the_api(service):
    user, visitor = service.user(), TestClient(service.app, base_url="https://testserver")
    sent = visitor.post("/sign-in", data={"token": f" {user.token}\n"}, follow_redirects=False)
    cookie = sent.headers["Set-Cookie"]
    assert {"HttpOnly", "SameSite=lax", "Secure"} <= set(cookie.split("; "))
    assert user.token not in cookie
    assert visitor.get("/policies").url.path == "/policies"
    assert visitor.get("/v1/policies").status_code == 401
    as_bearer = {"Authorization": f"Bearer {visitor.cookies[COOKIE]}"}
    assert visitor.get("/v1/policies", headers=as_bearer).status_code == 401


def test_a_wrong_token_is_refused_and_not_echoed(service):
    refused = service.http.post("/sign-in", data={"token": "cldd_mistyped"})
    assert refused.status_code == 401
    assert "Set-Cookie" not in refused.headers
    assert "mistyped" not in refused.text


def test_revoking_a_token_ends_its_session_at_once(any_service):
    admin = any_service.user("admin")
    issued = admin.add("tokens", {"role": "developer", "team": "cards"})
    visitor = TestClient(any_service.app)
    assert visitor.post("/sign-in", data={"token": issued["token"]}).url.path == "/policies"
    assert admin.post(f"/v1/tokens/{issued['id']}/revoke").is_success
    assert visitor.get("/policies").url.path == "/sign-in"


@pytest.mark.parametrize(
    ("then", "lands"),
    [
        ("/jobs?page=2", "/jobs?page=2"),
        ("//site.test", "/"),
        ("/\\site.test", "/"),
        ("https://site.test", "/"),
    ],
)
def test_signing_in_leads_only_to_this_site(service, then, lands):
    form = {"token": service.user().token, "then": then}
    assert service.http.post("/sign-in", data=form, follow_redirects=False).headers["Location"] == lands


def test_a_form_from_another_site_changes_nothing(service):
    user = service.user()
    visitor, job = signed_in(service, user), user.add("sweeps", TINY_SWEEP)["report_id"]
    marks = [{"Sec-Fetch-Site": site} for site in ("cross-site", "same-site")]
    marks += [{"Origin": origin} for origin in ("http://testserver:81", "null")]
    for headers in marks:
        for path in (f"/reports/{job}/cancel", "/sign-out", "/sign-in"):
            assert visitor.post(path, data={"token": user.token}, headers=headers).status_code == 403
    assert user.get("/v1/jobs").json()[0]["state"] == "running"
    visitor.post(f"/reports/{job}/cancel", headers={"Origin": "http://testserver"})
    assert user.get("/v1/jobs").json()[0]["state"] == "cancelled"


def test_pages_have_the_permissions_of_the_api(service):
    owner = service.user()
    policy = owner.add("policies", {"name": "secret-plan", "recipe": SOUND})["id"]
    job = owner.add("sweeps", TINY_SWEEP)["report_id"]
    rival, gate, validator = (
        signed_in(service, service.user(*who))
        for who in (("developer", "loans"), ("gate", "cards"), ("validator", "risk"))
    )
    for path in (f"/policies/{policy}", f"/reports/{job}"):
        assert [visitor.get(path).status_code for visitor in (rival, gate, validator)] == [404, 200, 200]
    for part in ("rows.csv", "report.json", "report.html"):
        assert rival.get(f"/reports/{job}/{part}").status_code == 404
    for path in LISTS:
        assert not re.search(f"secret-plan|{policy}|{job}", rival.get(path).text)
    assert "Cancel" not in text_of(gate.get(f"/reports/{job}"))
    assert gate.post(f"/reports/{job}/cancel").status_code == 403
    assert gate.post("/ledger/verification").status_code == 403
    assert "matches the ledger" in text_of(validator.post("/ledger/verification"))


def test_paging_shows_each_policy_once(service):
    user = service.user()
    added = [user.add("policies", {"name": f"p{n}", "recipe": SOUND})["id"] for n in range(PAGE_SIZE + 2)]
    visitor = signed_in(service, user)
    pages = [visitor.get("/policies", params={"page": number}).text for number in (1, 2, 3)]
    assert sorted(re.findall(r'href="/policies/(policy_\w+)"', "".join(pages))) == sorted(added)
    assert ['rel="next"' in page for page in pages] == [True, False, False]
    refused = visitor.get("/policies?page=0")
    assert (refused.status_code, refused.headers["Content-Type"]) == (422, "text/html; charset=utf-8")
    assert "exactly two" in text_of(visitor.get("/compare", params={"policy": added[0]}))


def test_the_api_docs_are_open_and_cover_the_api_alone(service):
    paths = service.http.get("/openapi.json").json()["paths"]
    assert not {"/", "/docs", "/sign-in", *LISTS} & paths.keys()
    docs = service.http.get("/docs").text
    assert all(f"<code>{path}</code>" in docs for path in paths)
    assert set(re.findall(r'href="#([^"]+)"', docs)) <= set(re.findall(r'id="([^"]+)"', docs))
