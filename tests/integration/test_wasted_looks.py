"""Nothing that needs no label costs a look, and a frame can be corrected until it has been looked at."""

import json

import numpy as np
import pandas as pd
import pytest

from cldd_core.frames.spec import SplitSpec
from cldd_core.frames.splitting import split_file
from tests.support.holdout import CARD, Bank, as_file, loans, manifest, ok, with_columns


def numbered(table):
    return table.assign(loan=table.index + 1).drop(columns="customer")


@pytest.mark.parametrize(("seed", "reasons"), [(5, []), (0, ["hold:frame-integrity"])])
def test_row_numbers_that_collide_are_the_same_loans_only_if_the_rows_are_alike(bank, seed, reasons):
    book = bank.book(numbered(loans("t", 900, "2019-01-01", seed)), decided_at="issued")
    policy = bank.policy({**CARD, "trained_on": book})
    frame = bank.frame(numbered(loans()), columns=with_columns("entity"))
    bank.submit(policy, frame)
    bank.service.work()
    assert (bank.reasons(policy), bank.looks_spent(frame)) == (reasons, not reasons)


@pytest.mark.parametrize(("second", "reasons"), [("g", []), ("f", ["hold:frame-integrity"])])
def test_two_splits_overlap_only_if_they_are_of_one_file(bank, tmp_path, second, reasons):
    parts = []
    for number, prefix in enumerate(["f", second]):
        loans(prefix, 4000)[["income", "region", "status"]].to_csv(tmp_path / "all.csv", index=False)
        done = split_file(tmp_path / "all.csv", SplitSpec(seed=number), tmp_path / str(number))
        parts.append([pd.read_csv(path) for path in done.rows])
    policy = bank.policy({**CARD, "trained_on": bank.book(parts[0][0], id="row_id")})
    undated = {"columns": {"id": "row_id", "outcome": "status"}, "outcomes_final": True}
    frame = bank.frame(parts[1][2], **undated)
    bank.submit(policy, frame)
    bank.service.work()
    assert (bank.reasons(policy), bank.looks_spent(frame)) == (reasons, not reasons)


def test_a_stray_blank_in_a_slice_is_found_at_freezing(bank):
    table = loans().assign(region=lambda t: t.region.mask(t.index == 3))
    refused = bank.send_frame(table).json()
    assert (refused["code"], "'region' = '(blank)' has 1 funded" in refused["detail"]) == (
        "slice-too-small",
        True,
    )


def test_a_slice_too_small_to_pass_is_named_costs_no_look_and_can_be_amended(any_service):
    bank = Bank(any_service)
    policy, stored = (
        bank.policy(),
        ok(bank.send_frame(loans().assign(region=lambda t: t.region.mask(t.index < 20, "east")))),
    )
    frame = stored["id"]
    assert "'east' has 20 funded borrowers and needs 50" in " ".join(stored["notes"])
    free = bank.evaluate(policy, frame)
    assert (free["look"], bank.reasons(policy), "east" in json.dumps(free)) == (
        None,
        ["hold:minority-quality"],
        False,
    )
    assert "region = east: support" in [c["name"] for c in bank.detail(free)["checks"] if not c["passed"]]
    assert "region = east" in bank.validator.get(f"/v1/reports/{free['id']}/report.html").text

    criteria = {"max_risk": 0.05, "slices": [{"column": "region", "values": ["north", "south"]}]}
    assert [ok(bank.amend(frame, criteria=criteria))["notes"] for _ in range(2)] == [[], []]
    assert (bank.evaluate(policy, frame)["look"], bank.reasons(policy)) == (1, [])
    entries = ok(bank.validator.get(f"/v1/frames/{frame}/ledger"))["entries"]
    assert [e["facts"]["changed"] for e in entries if e["action"] == "frame.amended"] == [["criteria"]]
    assert (
        bank.amend(frame, looks=5).json()["code"]
        == bank.amend(frame, loans()).json()["code"]
        == "not-amendable"
    )
    assert ok(bank.validator.get("/v1/verification"))["faults"] == []


@pytest.mark.parametrize(
    ("criteria", "reason"),
    [
        ({"min_coverage": 0.9}, "coverage"),
        ({"min_accepted": 1100}, "selective-risk"),
        ({"max_risk": 0.002}, "selective-risk"),
    ],
)
def test_a_hold_that_needs_no_label_is_free_and_tells_none(service, criteria, reason):
    bank = Bank(service)
    policy, frame = bank.policy(), bank.frame(criteria={"max_risk": 0.05} | criteria, looks=2)
    verdict = bank.evaluate(policy, frame)
    assert (bank.reasons(policy), bank.looks_spent(frame)) == ([f"hold:{reason}"], 0)
    assert not {"risk", "battery", "quality", "maturity"} & bank.detail(verdict).keys()
    assert bank.submit(policy, frame, by=bank.validator, provisional=True).json()["code"] == "frame-mature"
    assert bank.detail(bank.evaluate(policy, frame, spend_look=True))["battery"]["bad"] > 0
    assert bank.looks_spent(frame) == 1


def test_weights_that_follow_the_outcome_give_no_free_answer(bank):
    table = loans().assign(w=lambda t: np.where(t.status == "Fully Paid", 30, 1))
    frame = bank.frame(
        table, columns=with_columns(weight="w"), criteria={"max_risk": 0.05, "min_coverage": 0.99}
    )
    assert bank.evaluate(bank.policy(), frame)["look"] == 1


def test_missing_outcomes_are_counted_and_stop_an_evaluation_until_they_are_accepted(bank):
    policy, table = bank.policy(), loans().assign(status=lambda t: t.status.mask(t.index < 400))
    stored = ok(bank.send_frame(table))
    assert (stored["mature"], stored["outcomes"]["unresolved"]) == (True, 400)
    assert "400 mature loans have no outcome" in stored["notes"][-1]
    assert ok(bank.developer.get(f"/v1/frames/{stored['id']}"))["outcomes"] is None
    for accepted in (0, 399):
        ok(bank.amend(stored["id"], accept_unresolved=accepted))
        refused = bank.submit(policy, stored["id"]).json()
        assert (refused["code"], "400" in refused["detail"]) == ("outcomes-missing", False)
    assert bank.looks_spent(stored["id"]) == 0
    ok(bank.amend(stored["id"], accept_unresolved=400))
    assert bank.evaluate(policy, stored["id"])["look"] == 1


def test_a_preview_counts_the_loans_lists_every_problem_and_stores_nothing(bank):
    table = loans().assign(
        status=lambda t: t.status.mask(t.index < 7), region=lambda t: t.region.mask(t.index == 3)
    )
    form = {"manifest": json.dumps(manifest(as_of="2020-04-30", good=["Fully Paid", "Default"]))}
    preview = ok(bank.validator.post("/v1/frame-previews", data=form, files=as_file(table)))
    mature = table[table.issued + pd.Timedelta(days=60) <= "2020-04-30"].status
    counts = [preview["outcomes"][kind] for kind in ("bad", "good", "unresolved", "open")]
    assert counts == [
        (mature == "Charged Off").sum(),
        (mature == "Fully Paid").sum(),
        mature.isna().sum(),
        1200 - len(mature),
    ]
    assert [problem["field"] for problem in preview["problems"]] == [
        "confirm_outcome_values",
        "criteria.slices",
    ]
    assert ok(bank.validator.get("/v1/frames")) == []


def test_a_frame_frozen_again_from_its_file_takes_the_old_ones_place(bank):
    policy, old = bank.policy(), bank.frame(features=["region"])
    assert bank.amend(old, features=["income"]).json()["code"] == "not-amendable"
    new, again = (ok(bank.amend(old, loans(), features=["income"])) for _ in range(2))
    assert (new["id"] == again["id"] != old, new["predecessor"]) == (True, None)
    assert ok(bank.developer.get(f"/v1/frames/{old}"))["replaced_by"] == new["id"]
    # Evaluations on a retired frame are free and detailed, so here they would expose the new one.
    assert (
        bank.submit(policy, old).json()["code"]
        == bank.labels(old, loans()).json()["code"]
        == "frame-replaced"
    )
    assert bank.amend(old, loans(), looks=2).json()["code"] == "frame-replaced"
    assert (bank.evaluate(policy, new["id"])["verdict"], bank.reasons(policy)) == ("pass", [])


def test_provisional_figures_fix_the_criteria_too(bank):
    frame = bank.frame(as_of="2020-04-15")
    ok(bank.amend(frame, looks=2))
    bank.evaluate(bank.policy(), frame, by=bank.validator, provisional=True)
    assert bank.amend(frame, criteria={"max_risk": 0.5}).json()["code"] == "not-amendable"


@pytest.mark.parametrize("ending", ["matures", "retire", "overlap"])
def test_a_young_successor_takes_over_once_it_is_mature_or_its_predecessor_is_spent(bank, ending):
    policy, first, young = bank.policy(), bank.frame(), loans("g", start="2021-12-01")
    bank.evaluate(policy, first)
    second = ok(bank.send_frame(young))
    assert (bank.reasons(policy), second["newest"], second["counts_at_gate"]) == ([], True, False)
    ok(bank.promote(policy))
    if ending == "matures":
        ok(bank.labels(second["id"], young, as_of="2022-06-30"))
    elif ending == "retire":
        ok(bank.validator.post(f"/v1/frames/{first}/retire", json={"reason": "Emailed."}))
    else:
        bank.book(loans()[:100])
    expected = {
        "matures": ["no-report"],
        "retire": ["frame-integrity", "no-report"],
        "overlap": ["frame-integrity"],
    }
    assert bank.reasons(policy) == [f"hold:{reason}" for reason in expected[ending]]


def test_a_needed_comparison_with_the_live_policy_is_asked_for_before_the_charge(bank):
    def with_pds(table):
        return table.assign(pd=np.where(table.income < 30, 0.3, 0.005))

    live, scores = bank.scored(with_pds(loans()), 0.05)
    bank.evaluate(live, bank.frame(), **scores)
    ok(bank.promote(live))
    paired = {"series": "cards", "allow_funded_only": True, "require_paired": True}
    bank.validator.add("standards", {"name": "paired", "holdout": paired})
    rival, frame = bank.policy(), bank.frame(loans("g"))
    assert (bank.submit(rival, frame).json()["code"], bank.looks_spent(frame)) == ("incumbent-needed", 0)

    verdict = bank.evaluate(rival, frame, incumbent_id=live, **bank.scored(with_pds(loans("g")), 0.05)[1])
    assert bank.reasons(rival, standard="paired") == []
    same = bank.detail(verdict)["paired"][1]
    difference = same["differences"]["accepted_default_rate"]["difference"]
    assert (same["same_decisions"], difference["low"], difference["undefined"]) == (
        True,
        None,
        "The decisions are the same.",
    )
    page = bank.validator.get(f"/v1/reports/{verdict['id']}/report.html").text
    assert ("The decisions are the same." in page, "0.00% to 0.00%" in page) == (True, False)
