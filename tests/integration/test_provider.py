"""Signing in through a real OpenID Connect provider."""

import json
import time
from contextlib import contextmanager
from urllib.parse import parse_qsl

import httpx2 as httpx
import pytest
from authlib.integrations.httpx_client import OAuth2Client
from joserfc import jws, jwt
from joserfc.jwk import RSAKey
from starlette.testclient import TestClient

from cldd_core.errors import BadInput
from cldd_core.settings import Settings
from tests.support.fixtures import in_process
from tests.support.provider import PASSWORD, SECRET, provider
from tests.support.servers import free_port
from tests.support.service import SOUND, User, quick_standard

HOME = f"http://127.0.0.1:{free_port()}"
CALLBACK = f"{HOME}/sign-in/callback"
GROUPS = {
    "model-validation": {"role": "validator", "team": "risk"},
    "card-models": {"role": "developer", "team": "cards"},
}
VARIABLES = {
    "public_url": HOME,
    "oidc_client_id": "cldd",
    "oidc_client_secret": SECRET,
    "oidc_groups": json.dumps(GROUPS),
}


@pytest.fixture(scope="module")
def issuer(tmp_path_factory):
    with provider(tmp_path_factory.mktemp("provider"), CALLBACK) as address:
        yield address


@contextmanager
def trusting(issuer, folder, **settings):
    with in_process(
        folder, f"sqlite:///{folder / 'db'}", oidc_issuer=issuer, **VARIABLES, **settings
    ) as running:
        yield running


@pytest.fixture
def service(issuer, tmp_path):
    with trusting(issuer, tmp_path) as running:
        yield running


def vouched(url, login):
    """The query with which the provider sends someone back."""
    with httpx.Client() as browser:
        form = browser.get(url, follow_redirects=True).url
        again = browser.post(form, data={"username": login, "password": PASSWORD}).next_request
        return dict(parse_qsl(browser.send(again).next_request.url.query.decode()))


def token_of(issuer, login, client="cldd"):
    with OAuth2Client(
        client, SECRET, scope="openid", redirect_uri=CALLBACK, code_challenge_method="S256"
    ) as program:
        url, _ = program.create_authorization_url(f"{issuer}/authorize/", code_verifier="v" * 50)
        code = vouched(url, login)["code"]
        return program.fetch_token(f"{issuer}/token/", code=code, code_verifier="v" * 50)["id_token"]


def begun(service, login):
    visitor = TestClient(service.app, base_url=HOME)
    sent = visitor.get("/sign-in/provider", follow_redirects=False)
    return visitor, vouched(sent.headers["Location"], login)


@pytest.mark.slow
def test_a_person_signs_in_with_a_browser_and_the_ledger_names_them(issuer, shell):
    from tests.support.browser import chromium

    shell.env |= {
        f"CLDD_{name.upper()}": value for name, value in {**VARIABLES, "oidc_issuer": issuer}.items()
    }
    shell.serve("--workers", 1, port=httpx.URL(HOME).port)
    with chromium() as browser:
        tab = browser.new_page()
        tab.goto(f"{HOME}/jobs")
        tab.get_by_role("link", name="Sign in with your organisation").click()
        tab.fill("[name=username]", "ana")
        tab.fill("[name=password]", PASSWORD)
        tab.get_by_role("button").click()
        tab.wait_for_url(f"{HOME}/jobs")
        assert "validator" in tab.inner_text("body").lower()
    shell.run("standard", "add", shell.spec("s.json", quick_standard()), CLDD_TOKEN=token_of(issuer, "ana"))
    assert shell.json("ledger")["entries"][-1]["actor"] == "Ana Ruiz (oidc:1)"


@pytest.mark.slow
def test_groups_give_the_role_and_the_team(service, issuer):
    ana, ben, cy = (User(service.http, token_of(issuer, login)) for login in ("ana", "ben", "cy"))
    assert (
        ana.post("/v1/standards", json=quick_standard()).status_code == 201
    )  # her first group in the settings
    assert ben.post("/v1/standards", json=quick_standard("other")).status_code == 403
    assert ben.add("policies", {"name": "p", "recipe": SOUND})["team"] == "cards"
    refused = cy.get("/v1/policies")
    assert (refused.status_code, "Cy Tan is in no group" in refused.text) == (403, True)
    visitor, query = begun(service, "cy")
    assert visitor.get("/sign-in/callback", params=query).status_code == 403
    assert visitor.get("/jobs").url.path == "/sign-in"


@pytest.mark.slow
def test_only_the_providers_live_tokens_for_this_service_are_taken(service, issuer, monkeypatch):
    genuine = token_of(issuer, "ana")
    parts = jws.extract_compact(genuine.encode())
    refused = {
        "for another application": token_of(issuer, "ana", "another-application"),
        "another key": jwt.encode(parts.headers(), json.loads(parts.payload), RSAKey.generate_key(2048)),
        "another payload": ".".join([*genuine.split(".")[:2], token_of(issuer, "ben").split(".")[2]]),
        "unsigned": f"eyJhbGciOiJub25lIn0.{genuine.split('.')[1]}.",
        **{
            mistyped: mistyped
            for mistyped in (".", "a.b.c", "e30.e30.e30", "W10.W10.", genuine[:-40], genuine + ".a.b")
        },
    }
    statuses = {
        why: User(service.http, token).get("/v1/policies").status_code for why, token in refused.items()
    }
    assert statuses == dict.fromkeys(refused, 401)
    assert User(service.http, genuine).get("/v1/policies").status_code == 200
    later = time.time() + 86_400
    monkeypatch.setattr(time, "time", lambda: later)
    assert "expired" in User(service.http, genuine).get("/v1/policies").json()["detail"]


@pytest.mark.slow
def test_a_code_serves_once_and_only_the_browser_that_asked(service):
    (visitor, query), (other, others_query) = begun(service, "ana"), begun(service, "ben")
    for stranger in (service.http, other):
        assert stranger.get("/sign-in/callback", params=query).status_code == 401
    assert other.get("/sign-in/callback", params={**others_query, "code": query["code"]}).status_code == 401
    visitor, query = begun(service, "ana")
    challenge = dict(visitor.cookies)
    assert visitor.get("/sign-in/callback", params=query).url.path == "/policies"
    assert (
        TestClient(service.app, cookies=challenge).get("/sign-in/callback", params=query).status_code == 401
    )


@pytest.mark.slow
def test_groups_may_be_nested_and_given_only_on_request(issuer, tmp_path):
    with trusting(issuer, tmp_path, oidc_groups_claim="realm_access.roles") as service:
        visitor, query = begun(service, "ben")
        assert visitor.get("/sign-in/callback", params=query).url.path == "/policies"
        assert User(service.http, token_of(issuer, "ben")).get("/v1/policies").status_code == 403


def test_the_services_own_tokens_work_while_the_provider_is_down(tmp_path):
    with trusting(f"http://127.0.0.1:{free_port()}", tmp_path) as service:
        assert service.user().get("/v1/policies").status_code == 200
        assert User(service.http, "a.b.c").get("/v1/policies").json()["code"] == "provider-unavailable"
        assert service.http.get("/sign-in/provider").status_code == 503


@pytest.mark.parametrize(
    ("changes", "field"),
    [
        ({"oidc_issuer": "http://provider.test"}, "CLDD_OIDC_ISSUER"),
        ({"public_url": ""}, "CLDD_PUBLIC_URL"),
        ({"public_url": "/cldd"}, "CLDD_PUBLIC_URL"),
        ({"oidc_groups": "validators"}, "CLDD_OIDC_GROUPS"),
        ({"oidc_groups": '{"a": {"role": "boss", "team": "t"}}'}, "CLDD_OIDC_GROUPS.a.role"),
    ],
)
def test_a_wrong_setting_is_named(monkeypatch, changes, field):
    for name, value in {**VARIABLES, "oidc_issuer": "https://provider.test", **changes}.items():
        monkeypatch.setenv(f"CLDD_{name.upper()}", value)
    with pytest.raises(BadInput) as refused:
        Settings.from_environment()
    assert refused.value.field == field
