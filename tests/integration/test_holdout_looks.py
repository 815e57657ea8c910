"""What spends a look at a frame, what ends its blindness, and what its ledger records."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd

from cldd_core.store.tables import units
from tests.support.holdout import CARD, Bank, loans, ok

SCORES = {"kind": "scores", "digest": "sha256:" + "a" * 64}


def test_cancelling_renaming_and_changing_the_policy_win_no_second_look(bank):
    frame = bank.frame()
    report = ok(bank.submit(bank.policy(), frame))["report_id"]
    bank.developer.post(f"/v1/reports/{report}/cancel")
    assert ok(bank.submit(bank.policy(name="renamed"), frame))["state"] == "cancelled"
    refused = bank.submit(bank.policy(accept_at_or_below=0.04), frame)
    assert (refused.status_code, refused.json()["code"]) == (409, "looks-spent")
    actions = [entry["action"] for entry in ok(bank.developer.get("/v1/ledger"))["entries"]]
    assert [actions.count(each) for each in ("frame.look", "job.cancelled", "policy.added")] == [1, 1, 3]


def test_a_unit_delivered_twice_gives_one_report_and_one_charge(bank):
    frame = bank.frame()
    report = ok(bank.submit(bank.policy(), frame))["report_id"]
    with bank.service.db.write() as tx:  # as if a worker had taken it and its lease had run out
        tx.execute(units.update().values(fence=1, attempts=1))
    bank.service.work()
    assert ok(bank.submit(bank.policy(), frame))["report_id"] == report
    bank.service.work()
    entries = ok(bank.validator.get("/v1/ledger", params={"subject": report}))["entries"]
    assert [entry["action"] for entry in entries] == ["evaluation.submitted", "report.sealed"]
    assert bank.looks_spent(frame) == 1


def test_with_several_looks_a_team_sees_a_bare_hold_and_a_pass_ends_them(bank):
    frame, everyone = bank.frame(looks=4), bank.policy(accept_at_or_below=1)
    held = bank.evaluate(everyone, frame)
    assert (held["candidates"][0]["reasons"], held["alpha"]) == (["hold"], 0.0125)
    assert bank.reasons(everyone) == bank.reasons(everyone, bank.developer) == ["hold"]
    assert "hold:selective-risk" in bank.reasons(everyone, bank.validator)

    pair = bank.evaluate(bank.policy(), frame, together_with=[bank.policy(accept_at_or_below=0.9)])
    assert ([each["verdict"] for each in pair["candidates"]], pair["alpha"]) == (["pass", "hold"], 0.00625)
    assert bank.evaluate(bank.policy(), frame)["id"] == pair["id"]
    assert bank.submit(bank.policy(accept_at_or_below=0.04), frame).json()["code"] == "looks-spent"
    assert bank.looks_spent(frame) == 2


def test_a_failed_integrity_check_does_not_tell_whether_the_labels_would_have_passed(bank):
    frame, untraced = bank.frame(looks=2), {**CARD, "trained_on": None}
    sound, unsound = (bank.policy(untraced, accept_at_or_below=at) for at in (0.05, 1))
    assert bank.submit(sound, frame).json() == bank.submit(unsound, frame).json()
    assert bank.reasons(sound) == bank.reasons(unsound) == ["hold:frame-integrity"]


def test_forty_concurrent_submissions_spend_exactly_three_looks(any_service):
    bank = Bank(any_service)
    frame = bank.frame(loans(rows=600), looks=3)
    policies = [bank.policy(accept_at_or_below=0.01 + number / 1000) for number in range(40)]
    with ThreadPoolExecutor(40) as pool:
        statuses = list(pool.map(lambda policy: bank.submit(policy, frame).status_code, policies))
    assert sorted(statuses) == [202] * 3 + [409] * 37
    assert (bank.looks_spent(frame), len(ok(bank.developer.get("/v1/jobs")))) == (3, 3)


def test_a_faulty_scores_file_is_refused_before_a_look_is_charged(bank):
    frame, policy = bank.frame(), bank.policy(SCORES)
    scores = loans().assign(pd=lambda t: np.where(t.income < 30, 0.3, 0.01))[["loan", "pd"]]
    for faulty, cause in [
        (scores[1:], "no score for 1 of the rows: 'f000000'"),
        (pd.concat([scores, scores[:1]]), "the same ID as on line 2"),
        (scores.replace("f000003", "x"), "'x' on line 5"),
        (scores.replace(0.3, 1.4), "not a probability"),
        (scores.replace(0.3, -0.2), "not a probability"),
        (scores.replace(0.3, np.nan), "where a score is needed"),
    ]:
        refused = bank.submit(policy, frame, scores={policy: bank.upload(faulty)})
        assert (refused.status_code, cause in refused.json()["detail"]) == (422, True), refused.text
    assert bank.submit(policy, frame).status_code == 422
    assert bank.looks_spent(frame) == 0

    sent = bank.upload(scores)
    verdict = bank.evaluate(policy, frame, scores={policy: sent})
    assert (verdict["verdict"], verdict["candidates"][0]["scores_digest"]) == ("pass", sent)
    assert bank.evaluate(policy, frame, scores={policy: bank.upload(scores[::-1])})["id"] == verdict["id"]


def test_releasing_detail_or_importing_an_exposure_ends_blindness(bank):
    policy, frame = bank.policy(), bank.frame()
    report = f"/v1/reports/{bank.evaluate(policy, frame)['id']}"
    assert bank.developer.get(f"{report}/detail").status_code == 403
    assert ok(bank.validator.post(f"{report}/release"))["status"] == "regression"
    assert bank.developer.get(f"{report}/detail").status_code == 200
    assert bank.reasons(policy) == ["hold:not-blind"]
    diagnosis = bank.evaluate(bank.policy(accept_at_or_below=0.04), frame)
    assert (diagnosis["look"], diagnosis["candidates"][0]["reasons"]) == (None, ["hold:not-blind"])

    successor = bank.frame(loans("g"))
    seen = {"exposures": [{"at": "2021-03-01", "who": "model team", "scope": "detail"}]}
    assert {bank.validator.add(f"frames/{successor}/exposures", seen)["status"] for _ in range(2)} == {
        "regression"
    }
    actions = [
        entry["action"] for entry in ok(bank.validator.get(f"/v1/frames/{successor}/ledger"))["entries"]
    ]
    assert actions.count("frame.exposed") == 1


def test_every_read_is_in_the_frames_ledger(bank):
    policy, frame = bank.policy(), bank.frame()
    bank.developer.get(f"/v1/frames/{frame}/features.csv")
    verdict = bank.evaluate(policy, frame)
    bank.detail(verdict)
    bank.validator.get(f"/v1/frames/{frame}/maturity")
    assert bank.reasons(policy) == bank.reasons(policy)
    entries = ok(bank.validator.get(f"/v1/frames/{frame}/ledger"))["entries"]
    reads = [entry["facts"] for entry in entries if entry["action"] == "frame.read"]
    assert [(read["role"], read["scope"]) for read in reads] == [
        ("developer", "features"),
        ("developer", "verdict"),
        ("validator", "detail"),
        ("validator", "provisional"),
        ("gate", "verdict"),
    ]
    assert reads[1]["policy_digests"] == [verdict["candidates"][0]["policy_digest"]]
    assert {read["metric_revision"] for read in reads} == {verdict["metric_revision"]}


def test_a_repeat_cannot_pass_for_a_comparison_that_was_never_made(service):
    bank = Bank(service)
    policy, frame = bank.policy(), bank.frame(looks=2)
    bank.evaluate(policy, frame)
    refused = bank.submit(policy, frame, incumbent_id=bank.policy(accept_at_or_below=0.9))
    assert (refused.status_code, refused.json()["code"]) == (409, "already-evaluated")
    assert bank.looks_spent(frame) == 1
