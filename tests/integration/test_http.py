"""Sessions, headers, wrong addresses and the examples at /docs."""

import html
import io
import json
import os
import re
import sqlite3
import subprocess

import pandas as pd
import pytest
from starlette.testclient import TestClient

from cldd_core.errors import Unavailable
from cldd_core.policies.spec import Policy
from cldd_core.store.database import Database
from cldd_core.store.session_tables import sessions
from cldd_service.web.site import COOKIE
from tests.support import holdout
from tests.support.browser import listening
from tests.support.fixtures import in_process
from tests.support.service import SOUND, TINY_SWEEP
from tests.support.web import signed_in, text_of


def opens(service, cookie):
    return TestClient(service.app, cookies={COOKIE: cookie}).get("/jobs").url.path == "/jobs"


def test_signing_out_ends_a_copy_of_the_cookie_and_no_other_session(any_service):
    user = any_service.user()
    visitor, elsewhere = signed_in(any_service, user), signed_in(any_service, user)
    copy = visitor.cookies[COOKIE]
    assert opens(any_service, copy)
    visitor.post("/sign-out")
    assert not opens(any_service, copy)
    assert opens(any_service, elsewhere.cookies[COOKIE])


def test_a_session_expires_and_is_then_forgotten(service):
    user = service.user()
    cookie = signed_in(service, user).cookies[COOKIE]

    def after(hours):
        with service.db.write() as tx:
            tx.execute(sessions.update().values(expires_at=sessions.c.expires_at - hours * 3600))
        return opens(service, cookie)

    assert after(11.9)
    with service.db.read() as tx:
        stored = tx.execute(sessions.select()).one()
    assert not any(opens(service, other) for other in (user.token, stored.digest, cookie[:-1], ""))
    assert not after(0.2)
    signed_in(service, user)
    with service.db.read() as tx:
        assert tx.execute(sessions.select()).one().digest != stored.digest


def test_a_public_address_sets_the_sub_path_and_the_cookie(tmp_path):
    with in_process(
        tmp_path, f"sqlite:///{tmp_path / 'db'}", public_url="https://bank.test/risk/cldd/"
    ) as service:
        user = service.user()
        for prefix in ("", "/risk/cldd"):  # a proxy may cut it off, or not
            location = user.post(f"{prefix}/v1/sweeps", json=TINY_SWEEP).headers["Location"]
            assert location.startswith("/risk/cldd/v1/reports/report_")
            assert user.get(location).status_code == 202
        assert service.http.get("/openapi.json").json()["servers"] == [{"url": "/risk/cldd"}]
        entered = service.http.post("/sign-in", data={"token": user.token}, follow_redirects=False)
        assert {"Path=/risk/cldd", "Secure"} <= set(entered.headers["Set-Cookie"].split("; "))


def test_what_the_caller_holds_is_not_sent_again(used_service, history):
    user = used_service.user("admin")
    report = f"/v1/reports/{history.ids['report_id']}"
    for path in (report, f"{report}/rows.csv", f"/v1/promotions/{history.ids['promotion_id']}/packet"):
        tag = user.get(path).headers["ETag"]
        for held, status in ((tag, 304), (f'"other", W/{tag}', 304), ('"other"', 200)):
            answer = used_service.http.get(
                path, headers={"Authorization": f"Bearer {user.token}", "If-None-Match": held}
            )
            assert (answer.status_code, answer.headers["ETag"], bool(answer.content)) == (
                status,
                tag,
                status == 200,
            )
        assert used_service.http.get(path, headers={"If-None-Match": tag}).status_code == 401


def test_allow_lists_every_method_of_an_address(service):
    for path, operations in service.http.get("/openapi.json").json()["paths"].items():
        refused = service.http.delete(re.sub(r"\{\w+\}", "x", path))
        assert refused.status_code == 405
        assert set(refused.headers["Allow"].split(", ")) - {"HEAD"} == set(map(str.upper, operations)), path


def test_a_wrong_address_gives_a_browser_a_page(service):
    visitor, browser = signed_in(service, service.user()), {"Accept": "text/html,*/*;q=0.8"}
    page = visitor.get("/polices", headers=browser)
    assert (page.status_code, "Content-Security-Policy" in page.headers) == (404, True)
    assert "no page at this address" in text_of(page)
    assert "Sign out" in text_of(page)
    assert "no page" in text_of(visitor.get("/sign-out", headers=browser))
    assert visitor.get("/polices").json()["code"] == "not-found"
    assert visitor.get("/v1/polices", headers=browser).json()["code"] == "not-found"


def test_a_name_of_only_spaces_is_refused_though_a_stored_one_opens(service):
    admin, policy = service.user("admin"), {"name": " \u00a0 ", "recipe": SOUND}
    for path, body in (
        ("policies", policy),
        ("standards", {"name": " "}),
        ("tokens", {"role": "gate", "team": "  "}),
    ):
        assert "only spaces" in admin.post(f"/v1/{path}", json=body).json()["detail"]
    assert Policy.model_validate_json(json.dumps(policy)).name.isspace()


def test_an_old_sqlite_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(Unavailable, match=r"3\.35 or later"):
        Database(f"sqlite:///{tmp_path / 'db'}")


def test_every_example_in_the_reference_works(used_service, history, tmp_path):
    service, ids = used_service, history.ids
    found = re.findall(r'data-example="(.*?)">(.*?)</pre>', service.http.get("/docs").text, re.S)
    examples = {path: html.unescape(command) for path, command in found}
    routes = service.http.get("/openapi.json").json()["paths"]
    assert examples.keys() == {path for path in routes if "requestBody" in routes[path].get("post", {})}

    book = holdout.loans("b", 3000).drop(columns="customer")
    book["approved"] = (book.index % 4 > 0).astype(int)
    tables = {
        "loans": book,
        "holdout": holdout.loans("h"),
        "outcomes": holdout.loans(),
        "scores": book[["loan"]],
    }
    tables["declines"] = pd.DataFrame(
        {"id": [f"D{n}" for n in range(200)], "pd": 0.1, "amount": 4000, "outcome": None}
    )
    live = {"issued": "2026-06-02", "pd": 0.04, "status": "current", "defaulted": None, "income": 41_000}
    tables["june"] = pd.DataFrame({"loan": [f"J{n}" for n in range(50)], **live})
    for name, table in tables.items():
        table.to_csv(tmp_path / f"{name}.csv", index=False)
    variables = {
        "POLICY_ID": ids["released_policy_id"],
        "FRAME_ID": ids["frame_id"],
        "REPORT_ID": ids["report_id"],
    }
    variables |= {"STANDARD": "release", "CLDD_TOKEN": service.user("admin", "secretive-team").token}
    # The stored promotion is taken back before it is made again, and the frame is changed last.
    in_order = sorted(
        examples,
        key=lambda path: (
            path not in ("/v1/books", "/v1/experiments", "/v1/monitors", "/v1/rollbacks"),
            "{" in path,
            "exposures" in path or "retire" in path,
        ),
    )
    with listening(service.app) as address:
        for path in in_order:
            environment = {**os.environ, **variables, "CLDD_URL": address}
            done = subprocess.run(
                ["bash", "-c", examples[path]], cwd=tmp_path, env=environment, capture_output=True, check=True
            )
            if path.endswith(".csv"):
                rows = pd.read_csv(io.BytesIO(done.stdout))
                assert len(rows) == 200, done.stdout
                if "fund" in rows:
                    rows[rows.fund == 1].assign(outcome="open").to_csv(tmp_path / "test-loans.csv")
                continue
            answer = json.loads(done.stdout)
            if path.endswith("/clear"):  # the request is understood, and this monitor is not red
                assert answer["code"] == "nothing-to-clear"
                continue
            assert "remedy" not in answer, (path, answer)
            if path in ("/v1/books", "/v1/experiments", "/v1/monitors"):
                variables[f"{path[4:-1].upper()}_ID"] = answer["id"]
