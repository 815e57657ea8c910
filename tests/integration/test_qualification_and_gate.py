from concurrent.futures import ThreadPoolExecutor

import pytest

from cldd_core.registry.frontier import qualifications
from tests.support.service import CONSTANT, SOUND, TINY_SWEEP, quick_standard


def variant(number):
    return {**SOUND, "learner": {"kind": "logistic", "params": {"C": 1 + number}}}


@pytest.fixture
def developer(service):
    service.user("validator", "risk").add("standards", quick_standard())
    return service.user()


def test_a_sound_recipe_is_eligible_only_once_its_report_is_sealed(any_service):
    any_service.user("validator", "risk").add("standards", quick_standard())
    developer = any_service.user()
    policy, submitted = developer.qualify(SOUND)
    assert submitted.status_code == 202
    assert developer.gate(policy)["reasons"] == ["hold:no-report"]

    any_service.work()

    answer = any_service.user("gate").gate(policy)
    assert (answer["eligible"], answer["decision"]) == (True, "eligible:registry-review")
    assert (answer["reports"], answer["evidence"]) == ([submitted.json()["report_id"]], ["frontier"])
    assert developer.gate(policy, "frontier")["decision"] == "hold:no-report"


def test_a_harsher_standard_holds_the_same_recipe(service, developer):
    harsh = quick_standard("harsh", severities=[0, 0.8], required_severity=0.8)
    service.user("validator").add("standards", harsh)
    policy, _ = developer.qualify(SOUND, "harsh")
    service.work()
    answer = developer.gate(policy, "harsh")
    assert (answer["eligible"], answer["reasons"]) == (False, ["hold:frontier"])


def test_a_constant_model_is_held_and_so_is_every_copy(service, developer):
    outsider = service.user(team="mortgages")
    runs = [
        (user, *user.qualify(CONSTANT, name=name))
        for user, name in [(developer, "a"), (developer, "b"), (outsider, "c")]
    ]
    service.work()

    assert [user.gate(policy)["reasons"] for user, policy, _ in runs] == [["hold:frontier"]] * 3
    first, renamed, other_team = (user.get(sent.headers["location"]).json() for user, _, sent in runs)
    assert first["id"] == renamed["id"] != other_team["id"]
    assert (first["seeds"], first["worlds"]) == (other_team["seeds"], other_team["worlds"])


def test_a_sweep_never_counts_at_the_gate(service, developer):
    developer.add("sweeps", TINY_SWEEP)
    service.work()
    policy = developer.add("policies", {"name": "swept", "recipe": SOUND})["id"]
    assert developer.gate(policy)["decision"] == "hold:no-report"


def test_seeds_show_only_in_the_sealed_report_and_differ_by_recipe(service, developer):
    sent = [developer.qualify(variant(number))[1] for number in range(2)]
    service.runner.step()
    running = developer.get(sent[0].headers["location"])
    assert (running.status_code, running.json()["progress"]) == (202, {"done": 1, "total": 10})
    before = running.text + sent[0].text + developer.get("/v1/ledger").text + developer.get("/v1/jobs").text

    service.work()

    first, second = (developer.get(each.headers["location"]).json() for each in sent)
    assert first["seeds"] != second["seeds"]
    drawn = max(first["seeds"].values(), key=len)
    assert drawn not in before
    assert [attempt["report_id"] for attempt in second["earlier_attempts"]] == [first["id"]]
    assert first["alpha"] == pytest.approx(0.01)


def test_cancelling_and_renaming_refund_nothing_until_the_window_passes(service, developer, monkeypatch):
    service.user("validator").add("standards", quick_standard("once", attempts=1))
    _, sent = developer.qualify(SOUND, "once")
    developer.post(f"{sent.headers['location']}/cancel")

    assert developer.qualify(SOUND, "once", "renamed")[1].json()["state"] == "cancelled"
    refused = developer.qualify(variant(1), "once")[1]
    assert (refused.status_code, refused.json()["code"]) == (409, "attempts-spent")
    assert service.user(team="other").qualify(variant(1), "once")[1].status_code == 202

    today = qualifications.now
    monkeypatch.setattr(qualifications, "now", lambda tx: today(tx) + 31 * 86_400)
    assert developer.qualify(variant(1), "once")[1].status_code == 202


def test_concurrent_submissions_spend_exactly_the_budget(any_service):
    any_service.user("validator").add("standards", quick_standard(attempts=3))
    developer = any_service.user()
    with ThreadPoolExecutor(10) as pool:
        statuses = list(pool.map(lambda n: developer.qualify(variant(n))[1].status_code, range(20)))
    assert sorted(statuses) == [202] * 3 + [409] * 17
    assert any_service.user("validator").get("/v1/verification").json()["ok"]


def test_a_standard_never_changes(service):
    validator = service.user("validator")
    stored = validator.add("standards", quick_standard())
    assert validator.add("standards", quick_standard()) == stored
    assert 0.5 < stored["hold_rate_needed"] < 1
    for changed in (quick_standard(replicates=11), quick_standard("frontier")):
        assert validator.post("/v1/standards", json=changed).status_code == 409


def test_the_gate_answers_for_a_spec_without_storing_it(service, developer):
    question = {"policy": {"name": "new", "recipe": SOUND}, "standard": "quick"}
    assert service.user("gate").add("gate", question)["decision"] == "hold:no-report"
    assert developer.get("/v1/policies").json() == []
