import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from cldd_core.canonical import canonical_bytes, digest_of
from cldd_core.errors import BadInput
from cldd_core.gate import packet
from tests.support.holdout import Bank, loans, ok


def eligible(bank, count):
    """Policies that pass together, in one look."""
    first, *others = (bank.policy(accept_at_or_below=0.05 + number / 100) for number in range(count))
    assert bank.evaluate(first, bank.frame(), together_with=others)["verdict"] == "pass"
    return [first, *others]


def test_of_two_promotions_at_once_one_succeeds(any_service):
    bank = Bank(any_service)
    incumbent, *challengers = eligible(bank, 3)
    ok(bank.promote(incumbent))
    with ThreadPoolExecutor(2) as pool:
        answers = list(pool.map(lambda policy: bank.promote(policy, incumbent), challengers))
    won, lost = sorted(answers, key=lambda answer: answer.status_code)
    assert (won.status_code, lost.status_code, lost.json()["code"]) == (201, 409, "incumbent-changed")
    assert ok(bank.pipeline.get("/v1/promotions/live")) == [won.json()]
    assert ok(bank.validator.get("/v1/verification"))["faults"] == []


def test_a_held_policy_is_not_promoted(service):
    bank = Bank(service)
    refused = bank.promote(bank.policy())
    assert (refused.status_code, refused.json()["code"]) == (409, "not-eligible")
    assert ok(bank.pipeline.get("/v1/promotions")) == []


def test_rollbacks_unwind_in_order_and_history_answers_for_any_time(service):
    bank = Bank(service)
    first, second = eligible(bank, 2)
    promoted = [ok(bank.promote(first)), ok(bank.promote(second, first))]

    def roll_back(policy):
        return bank.pipeline.post(
            "/v1/rollbacks", json={"policy_id": policy, "standard": "cards", "reason": "Drift."}
        )

    def live(**at):
        return [record["policy_id"] for record in ok(bank.pipeline.get("/v1/promotions/live", params=at))]

    assert roll_back(first).status_code == 409
    assert (ok(roll_back(second))["policy_id"], live()) == (first, [first])
    assert (ok(roll_back(first))["policy_id"], live()) == (None, [])
    assert [live(at=record["at"]) for record in promoted] == [[first], [second]]
    assert live(at="2001-01-01T00:00:00") == ok(service.user(team="other").get("/v1/promotions")) == []


def test_the_live_policy_is_compared_unasked_and_a_standard_can_insist_on_it(service):
    bank = Bank(service)
    bank.validator.add(
        "standards",
        {"name": "paired", "holdout": {"series": "cards", "allow_funded_only": True, "require_paired": True}},
    )
    live, rival = eligible(bank, 2)
    ok(bank.promote(live))
    assert bank.reasons(rival, standard="paired") == ["hold:worse-than-incumbent"]
    verdict = bank.evaluate(rival, bank.frame(loans("g", seed=1)))
    assert [paired["incumbent"] for paired in bank.detail(verdict)["paired"]] == ["lender", live]
    assert bank.reasons(rival, standard="paired") == []


def test_a_packet_verifies_offline_and_any_edit_is_found(service):
    bank = Bank(service)
    promotion = ok(bank.promote(*eligible(bank, 1)))
    path = f"/v1/promotions/{promotion['id']}/packet"
    assert bank.pipeline.get(path).status_code == 403
    file = bank.validator.get(path).content
    assert packet.verify(file, promotion["packet_digest"]).faults == []
    assert packet.verify(json.dumps(json.loads(file), indent=2).encode()).ok
    assert {each["value"] for each in json.loads(file)["content"]["detail"]["candidates"][0]["slices"]} == {
        "north",
        "south",
    }

    for edit, fault in [
        (lambda c: c["policy"]["decision"].update(accept_at_or_below=0.5), "The policy does not match"),
        (lambda c: c["standard"]["holdout"].update(series="other"), "The standard does not match"),
        (lambda c: c["frame"]["manifest"]["criteria"].update(max_risk=0.01), "The frame does not match"),
        (lambda c: c["detail"]["candidates"][0]["slices"].pop(), "The detail does not match"),
        (lambda c: c["evaluation"].update(alpha=0.001), "The evaluation does not match"),
        (lambda c: c["ledger"][0].update(actor="someone"), "was edited"),
        (lambda c: c.update(evaluation=None), "does not support the promotion"),
        (lambda c: c.update(ledger=[]), "missing or malformed"),
    ]:
        edited = json.loads(file)
        edit(edited["content"])
        assert "The packet does not match its own digest." in packet.verify(canonical_bytes(edited)).faults
        edited["digest"] = digest_of(edited["content"])
        assert fault in " ".join(packet.verify(canonical_bytes(edited)).faults)
        assert "was expected" in packet.verify(canonical_bytes(edited), promotion["packet_digest"]).faults[0]
    with pytest.raises(BadInput, match="not a release packet"):
        packet.verify(b"[]")
