"""Sign-offs, signed packets, the auditor, and the validation report."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

from cldd_core.canonical import digest_of
from cldd_core.gate import packet
from cldd_core.records.token import TokenRequest
from cldd_core.registry import tokens
from cldd_core.registry.access import LOCAL_ADMIN
from cldd_core.render.validation.summary import HOLDS
from tests.support.history import TEAM
from tests.support.holdout import ok
from tests.support.lenders import OPTIONS, QUICK, STACKED, lender
from tests.support.service import SOUND, User, quick_standard


def person(service, name, role="validator"):
    return User(
        service.http,
        tokens.issue(service.db, LOCAL_ADMIN, TokenRequest(role=role, team="cards", name=name)).token,
    )


def sign(user, policy, decision="approve", standard="quick", **more):
    return user.post(
        "/v1/sign-offs",
        json={
            "policy_id": policy,
            "standard": standard,
            "decision": decision,
            "comment": "<b>Read.</b>",
            **more,
        },
    )


def test_approvals_are_counted_by_person_and_lapse_with_their_evidence(any_service):
    service = any_service
    first, second, developer = person(service, "first"), person(service, "second"), service.user()
    first.add("standards", quick_standard() | {"sign_offs": 2})
    policy = developer.add("policies", {"name": "challenger", "recipe": SOUND})["id"]
    early = ok(sign(first, policy))
    developer.qualify(SOUND)
    service.work()
    assert "lapsed" in developer.gate(policy)["explanations"][0]
    assert sign(first, policy, evidence=early["evidence"]).json()["code"] == "evidence-changed"
    ok(sign(first, policy, conditions=["Monitor it monthly."]))
    assert ok(sign(person(service, "First"), policy, conditions=["Monitor it monthly."]))["approvals"] == 1
    assert developer.gate(policy)["reasons"] == ["hold:sign-off"]
    ok(sign(second, policy))
    answer = developer.gate(policy)
    assert (answer["eligible"], "Monitor it monthly." in answer["notes"][-1]) == (True, True)

    promotion = first.add("promotions", {"policy_id": policy, "standard": "quick"})
    file, key = (
        first.get(f"/v1/promotions/{promotion['id']}/packet").content,
        ok(developer.get("/v1/public-key"))["public_key"],
    )
    assert packet.verify(file, key=key).faults == []
    assert packet.verify(file, key="0" * 64).faults == ["The packet was signed with another key."]
    forged = json.loads(file)
    forged["content"]["promotion"]["actor"] = "somebody else"
    forged["digest"] = digest_of(forged["content"])
    assert packet.verify(json.dumps(forged).encode(), key=key).faults == [
        "The signature is not of this packet."
    ]
    del forged["signature"]
    assert "not signed" in packet.verify(json.dumps(forged).encode(), key=key).faults[0]


def test_a_rejection_holds_a_renamed_copy_too_and_nobody_approves_their_own(service):
    first, second = person(service, "first"), person(service, "second")
    first.add("standards", quick_standard())
    policy, _ = first.qualify(SOUND)
    service.work()
    copy = service.user().add("policies", {"name": "renamed", "recipe": SOUND})["id"]
    assert {sign(person(service, "first"), each).json()["code"] for each in (policy, copy)} == {
        "own-submission"
    }
    ok(sign(first, policy, "reject"))
    ok(sign(second, copy))
    assert first.gate(copy)["reasons"] == ["hold:sign-off"]
    assert [each["status"] for each in ok(sign(second, copy, overrule=True))["sign_offs"]] == [
        "overruled",
        "replaced",
        "stands",
    ]
    assert first.gate(copy)["eligible"]


def test_an_auditor_sees_every_team_and_no_blind_outcome(used_service, history):
    auditor, validator = used_service.user("auditor", "audit"), used_service.user("validator", "risk")
    assert ok(auditor.get("/v1/policies")) == ok(validator.get("/v1/policies"))
    assert ok(auditor.get("/v1/verification"))["ok"]
    assert ok(auditor.get(f"/v1/frames/{history.ids['frame_id']}"))["outcomes"] is None
    actions = {entry["action"] for entry in ok(auditor.get("/v1/ledger", params={"limit": 1000}))["entries"]}
    assert {"policy.added", "standard.added", "promotion.recorded"} <= actions
    assert "frame.labelled" not in actions


def glossary_terms():
    table = (Path(__file__).parents[2] / "docs/glossary.md").read_text()
    cells = (
        re.sub(r"\[(.*?)\]\(.*?\)", r"\1", cell) for cell in re.findall(r"^\| (.+?) \|", table, re.M)[1:]
    )
    return re.compile(rf"\b({'|'.join(term for cell in cells for term in cell.split(', '))})s?\b", re.I)


@pytest.mark.parametrize("role", ["validator", "developer", "auditor"])
def test_the_report_opens_in_plain_words_and_shows_only_what_its_reader_may_see(used_service, history, role):
    user, asked = (
        used_service.user(role, TEAM),
        {"policy": history.ids["released_policy_id"], "standard": "release"},
    )
    page = user.get("/v1/validation-report.html", params=asked).text
    first = re.sub(
        r"<.*?>", " ", page[page.index('<div class="first-page">') : page.index("The decision in detail")]
    )
    name = ok(user.get(f"/v1/policies/{asked['policy']}"))["name"]
    assert glossary_terms().findall(first.replace(name, "") + str(list(HOLDS.values()))) == []
    assert all(part in first for part in ("Cutoff", "Performance window", "Limits", "Next step"))
    assert all(
        f">{title}</h2>" in page
        for title in ("Data", "Forecast", "Fair lending", "Monitoring", "Findings", "Sign-offs", "Digests")
    )
    shown = ok(user.get("/v1/validation-report", params=asked))["holdout"] is not None
    assert shown == ("Gini" in page) == (role == "validator")
    assert user.get("/v1/validation-report.pdf", params=asked).content.startswith(b"%PDF")


def test_a_standard_may_set_a_least_impact_ratio(service):
    table, _ = lender()
    table["sex"] = np.where(
        table.income + np.random.default_rng(7).standard_normal(len(table)) > 0, "<m>", "<f>"
    )
    user, file = service.user("validator"), {"file": table.to_csv(index=False).encode()}

    def standard(name, limit, **options):
        book = ok(user.post("/v1/books", data=OPTIONS | options, files=file))["id"]
        frontier = {"worlds": [{"kind": "book", "book_id": book}], **QUICK}
        return user.post(
            "/v1/standards", json={"name": name, "frontier": frontier, "min_impact_ratio": limit}
        )

    assert standard("none", 0.8).json()["field"] == "min_impact_ratio"
    for name, limit, reasons in (("loose", 0.6, []), ("strict", 0.95, ["hold:impact-ratio"])):
        ok(standard(name, limit, protected="sex"))
        policy, _ = user.qualify(STACKED, name)
        service.work()
        assert user.gate(policy, name)["reasons"] == reasons
    user.add("findings", {"policy_id": policy, "standard": name, "text": "<script>"})
    page = user.get("/v1/validation-report.html", params={"policy": policy, "standard": name}).text
    assert all(text in page for text in ("Approvals by sex", "&lt;f&gt;", "&lt;script&gt;", "income (Cram"))
