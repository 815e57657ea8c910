"""Each way in which a holdout earns, or is denied, an eligible answer."""

import numpy as np
import pandas as pd
import pytest

from cldd_core.gate.standard import Standard
from tests.support.holdout import CARD, Bank, loans, ok, with_columns
from tests.support.service import SOUND, quick_standard


def test_a_sound_checkpoint_is_eligible_until_a_label_is_revised(any_service):
    bank = Bank(any_service)
    policy = bank.policy()
    assert bank.reasons(policy) == ["hold:no-report"]
    frame = bank.frame()
    assert bank.frame(loans().sample(frac=1, random_state=1)) == frame
    verdict = bank.evaluate(policy, frame)
    sealed = bank.developer.get(f"/v1/reports/{verdict['id']}").content
    answer = bank.pipeline.gate(policy, "cards")
    assert (verdict["verdict"], answer["decision"]) == ("pass", "eligible:registry-review")
    assert (answer["evidence"], answer["reports"]) == (["holdout"], [verdict["id"]])
    assert bank.reasons(bank.policy(name="renamed")) == []

    ok(bank.labels(frame, loans()))
    assert bank.reasons(policy) == []
    ok(bank.labels(frame, loans().query("status == 'Fully Paid'").head(1).assign(status="Charged Off")))
    assert bank.reasons(policy) == ["hold:labels-revised"]
    assert bank.developer.get(f"/v1/reports/{verdict['id']}").content == sealed
    assert ok(bank.validator.get("/v1/verification"))["faults"] == []


def test_a_failing_slice_comes_before_the_other_reasons(bank):
    policy = bank.policy()
    frame = bank.frame(loans(south_rate=0.4), criteria=strict(min_coverage=0.95))
    verdict = bank.evaluate(policy, frame, spend_look=True)
    assert bank.reasons(policy) == [
        "hold:minority-quality",
        "hold:selective-risk",
        "hold:coverage",
        "hold:miscalibrated",
    ]
    assert {each["value"]: each["passed"] for each in bank.detail(verdict)["slices"]} == {
        "north": True,
        "south": False,
    }


def strict(**changes):
    return {"max_risk": 0.05, "slices": [{"column": "region", "max_risk": 0.08}], **changes}


def test_a_named_slice_that_is_absent_is_a_hold(bank):
    policy = bank.policy()
    bank.evaluate(
        policy, bank.frame(criteria=strict(slices=[{"column": "region", "values": ["North", "east"]}]))
    )
    assert bank.reasons(policy) == ["hold:minority-quality"]


def test_the_first_four_reasons_keep_their_order(bank):
    policy = bank.policy({**CARD, "trained_on": None})
    frame = bank.frame(loans(south_rate=0.15), metric_revision="another")
    ok(bank.validator.post(f"/v1/frames/{frame}/retire", json={"reason": "Spent."}))
    bank.evaluate(policy, frame)
    first = ["hold:not-blind", "hold:frame-integrity", "hold:metric-revision", "hold:minority-quality"]
    assert bank.reasons(policy)[:4] == first


@pytest.mark.parametrize(
    ("table", "form", "fault"),
    [
        (loans("u", 50, "2019-01-01").replace("cu7", "CF7"), {}, "shares an entity"),
        (loans("u", 50, "2019-11-01"), {}, "not before the frame"),
        (loans("u", 50, "2019-01-01"), {"decided_at": "issued"}, "no entity keys"),
    ],
)
def test_a_training_book_that_is_not_apart_fails_integrity(bank, table, form, fault):
    policy = bank.policy({**CARD, "trained_on": bank.book(table, **form)})
    refused = bank.submit(policy, frame := bank.frame())
    assert (refused.status_code, fault in refused.json()["detail"], bank.looks_spent(frame)) == (409, True, 0)
    answer = bank.pipeline.gate(policy, "cards")
    assert answer["reasons"] == ["hold:frame-integrity"]
    assert fault in answer["explanations"][0]


@pytest.mark.parametrize("added", ["before", "after"])
def test_any_other_book_of_the_team_counts_too(bank, added):
    policy, frame = bank.policy(), bank.frame()
    if added == "after":
        assert bank.evaluate(policy, frame)["verdict"] == "pass"
    bank.book(loans().head(60), decided_at="issued")
    bank.submit(policy, frame)
    assert bank.reasons(policy) == ["hold:frame-integrity"]


def test_an_immature_frame_is_refused_uncharged_and_only_validators_see_provisional_figures(bank):
    policy, frame = bank.policy(), bank.frame(as_of="2020-04-15")
    refused = bank.submit(policy, frame)
    assert (refused.status_code, refused.json()["code"]) == (409, "frame-immature")
    assert bank.submit(policy, frame, provisional=True).status_code == 403
    early = bank.evaluate(policy, frame, by=bank.validator, provisional=True)
    assert (early["verdict"], early["candidates"][0]["reasons"]) == ("hold", ["hold:frame-integrity"])
    assert bank.detail(early)["maturity"]["provisional"]
    assert (bank.reasons(policy), bank.looks_spent(frame)) == (["hold:frame-integrity", "hold:no-report"], 0)

    assert ok(bank.labels(frame, loans()))["mature"]
    assert bank.submit(policy, frame, by=bank.validator, provisional=True).json()["code"] == "frame-mature"
    assert bank.evaluate(policy, frame)["verdict"] == "pass"
    rebuilt = bank.evaluate(policy, frame, by=bank.validator, provisional=True, as_of="2020-04-15")
    assert bank.detail(rebuilt)["risk"] == bank.detail(early)["risk"]


def test_moving_the_date_alone_ripens_no_good_label(bank):
    policy, frame = bank.policy(), bank.frame(as_of="2020-04-15")
    labelled = ok(bank.labels(frame, None))
    assert labelled["mature"]
    ok(bank.amend(frame, accept_unresolved=labelled["outcomes"]["unresolved"]))
    assert bank.detail(bank.evaluate(policy, frame))["risk"]["labelled"]["unresolved"] > 300
    assert "hold:selective-risk" in bank.reasons(policy)


def test_booked_loans_alone_need_the_standards_consent(bank):
    bank.validator.add("standards", {"name": "whole", "holdout": {"series": "cards"}})
    policy = bank.policy()
    bank.evaluate(policy, bank.frame())
    assert bank.reasons(policy, standard="whole") == ["hold:unlabelled-swap-ins"]


@pytest.mark.parametrize(
    ("explored", "stress", "basis", "reasons"),
    [
        (0, None, "unbounded", ["hold:unlabelled-swap-ins"]),
        (0, 2, "stress-multiple", []),
        (0, 100, "stress-multiple", ["hold:selective-risk"]),
        (0.6, None, "explored", []),
    ],
)
def test_swap_ins_are_bounded_or_held(bank, explored, stress, basis, reasons):
    table = loans(rows=2000).assign(funded=lambda t: (t.income > 40).astype(int))
    table["explored"] = (table.funded == 0) & (np.random.default_rng(1).random(len(table)) < explored)
    columns = with_columns(funded="funded", explored="explored")
    assumed = {"stress_multiple": stress, "explore_probability": explored or None}
    frame = bank.frame(
        table, population="applicants", columns=columns, criteria={"max_risk": 0.05}, **assumed
    )
    policy = bank.policy()
    detail = bank.detail(bank.evaluate(policy, frame, spend_look=True))
    risk, swap_ins = detail["risk"], table.query("30 <= income <= 40")
    assert (risk["swap_in_basis"], bank.reasons(policy)) == (basis, reasons)
    assert (risk["swap_ins"], risk["unlabelled_swap_ins"]) == (len(swap_ins), (~swap_ins.explored).sum())
    assert risk["labelled"]["alpha"] == (0.025 if explored else 0.05)
    share, multiple = risk["swap_in_share"], detail["settlement"]["break_even_multiple"]
    assert risk["labelled"]["upper"] * (1 - share + share * multiple) == pytest.approx(0.05)
    assert (detail["settlement"]["declines_to_fund"] is None) == (stress == 100)


def test_a_challenger_that_ranks_worse_is_held_and_an_identical_one_is_not_superior(bank):
    table = loans().assign(old_pd=lambda t: np.where(t.income < 30, 0.3, 0.005))
    frame = bank.frame(table, columns=with_columns(incumbent_pd="old_pd"), looks=2)
    # It accepts only sound loans, but ranks a third of them as the worst of all.
    bands = [{"below": 30, "points": 500}, {"below": 70, "points": 700}, {"points": 400}]
    muddled = bank.policy({"kind": "scorecard", "characteristics": [{"column": "income", "bands": bands}]})
    bank.evaluate(muddled, frame)
    assert bank.reasons(muddled, bank.validator) == ["hold:worse-than-incumbent", "hold:miscalibrated"]

    verdict = bank.evaluate(bank.policy(), frame, incumbent_id=bank.policy(name="twin"))
    twin = bank.detail(verdict)["paired"][1]
    assert (verdict["verdict"], twin["superior"]) == ("pass", False)
    assert {each["difference"]["value"] for each in twin["differences"].values()} == {0}
    assert [cell["rows"] for cell in twin["cells"][1:3]] == [0, 0]


def test_only_the_newest_frame_counts_and_it_may_not_reuse_rows(bank):
    policy, first = bank.policy(), bank.frame()
    bank.evaluate(policy, first)
    assert bank.send_frame(pd.concat([loans("g"), loans().head(1)])).json()["code"] == "rows-reused"
    assert bank.send_frame(columns=with_columns("id")).json()["code"] == "rows-reused"
    second = ok(bank.send_frame(loans("g").query("income > 20")))
    assert (second["predecessor"], bank.reasons(policy)) == (first, ["hold:no-report"])
    (change,) = bank.detail(bank.evaluate(policy, second["id"]))["population_change"]
    assert change["earlier_frame_id"] == first
    assert change["psi"] > 0.02


def test_a_checkpoint_needs_holdout_evidence_unless_the_standard_waives_it(bank):
    bank.validator.add("standards", quick_standard())
    bank.validator.add("standards", quick_standard("lenient") | {"allow_recipe_only": True})
    bank.validator.add("standards", quick_standard("both") | {"holdout": {"series": "cards"}})
    policy = bank.developer.add("policies", {"name": "both", "recipe": SOUND, "checkpoint": CARD})["id"]
    for standard in ("quick", "lenient"):
        bank.developer.add("qualifications", {"policy_id": policy, "standard": standard})
    bank.service.work()
    assert (
        bank.reasons(policy, standard="quick") == bank.reasons(policy, standard="both") == ["hold:no-report"]
    )
    assert bank.reasons(policy, standard="lenient") == []
    no_recipe = bank.developer.post(
        "/v1/qualifications", json={"policy_id": bank.policy(), "standard": "quick"}
    )
    assert no_recipe.status_code == 422


def test_a_threshold_is_chosen_on_a_book_that_the_model_has_not_seen(bank):
    request = {"policy_id": bank.policy(), "max_risk": 0.05}
    assert bank.developer.post("/v1/thresholds", json=request | {"book_id": bank.training}).status_code == 422
    job = bank.developer.add("thresholds", request | {"book_id": bank.book(loans("s", start="2019-06-01"))})
    bank.service.work()
    report = ok(bank.developer.get(f"/v1/reports/{job['report_id']}"))
    assert [step["passed"] for step in report["steps"]] == [True, False]
    assert report["threshold"] == pytest.approx(1 / (1 + 50 * 2**2))


@pytest.mark.parametrize("name", ["=1+1", "<b>x</b>"])
def test_a_policys_name_stays_text(bank, name):
    report = f"/v1/reports/{bank.evaluate(bank.policy(name=name), bank.frame())['id']}"
    page, rows = (bank.validator.get(f"{report}/{part}") for part in ("report.html", "rows.csv"))
    assert (page.status_code, rows.status_code) == (200, 200)
    assert "<b>x" not in page.text
    assert not any(cell.startswith("=") for line in rows.text.splitlines() for cell in line.split(","))


def test_a_standard_named_like_a_series_does_not_share_its_slot():
    by_recipe = Standard.parse({"name": "cards", "frontier": {}})
    assert by_recipe.slot != Standard.parse({"name": "other", "holdout": {"series": "cards"}}).slot
