"""Evaluations of the first metric revision. `holdout-1/` is a database that commit dcf7616 wrote.

Each story in it has its own series and standard, and `stories.json` has the gate's reasons as they were then.
"""

import gzip
import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from cldd_core.gate import packet
from tests.support.fixtures import in_process
from tests.support.holdout import Bank, loans, ok

FOLDER = Path(__file__).with_name("holdout-1")
STORIES = {
    name: SimpleNamespace(**ids) for name, ids in json.loads((FOLDER / "stories.json").read_text()).items()
}


@pytest.fixture
def bank(tmp_path):
    (tmp_path / "old.sqlite").write_bytes(gzip.decompress((FOLDER / "database.sqlite.gz").read_bytes()))
    with in_process(tmp_path, f"sqlite:///{tmp_path / 'old.sqlite'}") as service:
        bank = Bank(service)
        yield bank
        assert ok(bank.validator.get("/v1/verification"))["faults"] == []


def reasons(bank, name):
    return bank.reasons(STORIES[name].policy, standard=name)


def rejudge(bank, name, by=None):
    response = (by or bank.developer).post(f"/v1/reports/{STORIES[name].report}/rejudge")
    bank.service.work()
    return response


def test_an_old_pass_counts_again_once_it_is_rejudged_at_no_look(bank):
    story = STORIES["sound"]
    sealed = bank.developer.get(f"/v1/reports/{story.report}")
    answer = bank.pipeline.gate(story.policy, "sound")
    assert (story.reasons, answer["reasons"]) == ([], ["hold:metric-revision"])
    assert f"cldd rejudge {story.report}" in answer["explanations"][0]
    assert [live["policy_id"] for live in ok(bank.pipeline.get("/v1/promotions/live"))] == [story.policy]

    report_id = ok(rejudge(bank, "sound"))["report_id"]
    again = ok(bank.developer.get(f"/v1/reports/{report_id}"))
    assert (again["verdict"], again["look"], again["alpha"]) == ("pass", None, sealed.json()["alpha"])
    assert (reasons(bank, "sound"), bank.looks_spent(story.frame)) == ([], 1)
    assert ok(rejudge(bank, "sound"))["report_id"] == report_id
    assert bank.developer.post(f"/v1/reports/{report_id}/rejudge").json()["code"] == "not-rejudgeable"
    assert bank.developer.get(f"/v1/reports/{story.report}").content == sealed.content

    entries = ok(bank.validator.get(f"/v1/frames/{story.frame}/ledger"))["entries"]
    assert [e["facts"]["changed"] for e in entries if e["action"] == "frame.amended"] == [["metric_revision"]]
    ok(
        bank.pipeline.post(
            "/v1/rollbacks", json={"policy_id": story.policy, "standard": "sound", "reason": "x"}
        )
    )
    promoted = bank.pipeline.add("promotions", {"policy_id": story.policy, "standard": "sound"})["id"]
    for promotion in (story.promotion, promoted):
        assert packet.verify(bank.validator.get(f"/v1/promotions/{promotion}/packet").content).faults == []


def test_only_its_own_team_or_a_validator_rejudges_a_report(bank):
    assert rejudge(bank, "sound", bank.service.user(team="other")).status_code == 404
    assert rejudge(bank, "sound", bank.validator).status_code == 202


@pytest.mark.parametrize(
    ("name", "now"), [("underpriced", ["hold:miscalibrated"]), ("trained on", ["hold:frame-integrity"])]
)
def test_an_old_wrong_pass_is_held(bank, name, now):
    ok(rejudge(bank, name))
    assert (STORIES[name].reasons, reasons(bank, name)) == ([], now)


def test_a_hold_stands_even_if_todays_checks_would_pass(bank, monkeypatch):
    monkeypatch.setattr("cldd_core.evaluations.risk.upper_bound", lambda *_: 0.0)
    ok(rejudge(bank, "held"))
    assert reasons(bank, "held") == STORIES["held"].reasons == ["hold:selective-risk"]


def test_loans_that_were_frozen_twice_keep_their_old_pin(bank):
    assert rejudge(bank, "refrozen").json()["code"] == "rows-reused"
    assert reasons(bank, "refrozen") == ["hold:metric-revision"]


def test_chances_that_were_assumed_must_be_stated_first(bank):
    refused, frame = rejudge(bank, "explored").json(), STORIES["explored"].frame
    assert (refused["code"], "explored" in refused["detail"]) == ("unconfirmed", False)
    assert rejudge(bank, "explored", bank.validator).json()["code"] == "chances-unstated"
    assert bank.amend(frame, explore_probability=0.9).json()["code"] == "chances-misfit"
    ok(bank.amend(frame, explore_probability=0.6))
    ok(rejudge(bank, "explored"))
    assert reasons(bank, "explored") == []


def test_an_unused_frame_costs_no_look_until_its_pin_is_moved(bank):
    story, table = STORIES["unused"], loans("e", 600, seed=15)
    assert bank.frame(table, series="unused", criteria={"max_risk": 0.05}) == story.frame
    scores = {
        story.policy: bank.upload(table.assign(pd=np.where(table.income < 30, 0.3, 0.005))[["loan", "pd"]])
    }
    assert bank.evaluate(story.policy, story.frame, scores=scores)["look"] is None
    assert "cldd frame amend" in bank.pipeline.gate(story.policy, "unused")["explanations"][0]
    ok(bank.amend(story.frame, metric_revision="holdout-2"))
    assert bank.evaluate(story.policy, story.frame, scores=scores)["look"] == 1
    assert reasons(bank, "unused") == []


def test_a_rejudged_frame_counts_while_its_successor_is_young(bank):
    ok(rejudge(bank, "succeeded"))
    assert reasons(bank, "succeeded") == []


def test_a_look_that_was_running_at_the_upgrade_is_not_lost(bank):
    bank.service.work()
    assert reasons(bank, "unfinished") == ["hold:metric-revision"]
    ok(rejudge(bank, "unfinished"))
    assert reasons(bank, "unfinished") == []
