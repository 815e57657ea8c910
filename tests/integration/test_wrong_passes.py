"""Ordinary mistakes that must not end in "eligible", each beside the sound version of its story."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from cldd_core.gate import packet
from tests.support.holdout import CARD, loans, ok, with_columns

APPLICANTS = {"population": "applicants", "columns": with_columns(funded="funded", explored="explored")}
WITH_CHANCES = APPLICANTS | {"columns": APPLICANTS["columns"] | {"explore_probability": "chance"}}


def priced(prefix="f", rows=5000, level=-4.1):
    """A book with smooth true PDs under `pd`. At the default level, 2.5% of it defaults."""
    rng, table = np.random.default_rng(ord(prefix)), loans(prefix, rows)
    table["pd"] = expit(level - (table.income - 55) / 26)
    return table.assign(status=np.where(rng.random(rows) < table.pd, "Charged Off", "Fully Paid"))


def judge(bank, table, frame, cutoff, name="scored", **more):
    policy, scores = bank.scored(table, cutoff, name)
    return policy, bank.evaluate(policy, frame, **scores, **more)


@pytest.mark.parametrize(
    ("change", "cutoff", "reasons"),
    [
        (lambda pd: pd, 0.05, []),
        (lambda pd: pd / 8, 0.05 / 8, ["hold:miscalibrated"]),
        (lambda pd: pd * 4, 0.2, ["hold:miscalibrated"]),
        (lambda pd: 0.025 + pd / 1000, 1, ["hold:miscalibrated"]),
        (lambda pd: np.sort(pd)[::-1][np.argsort(np.argsort(pd))], 1, ["hold:miscalibrated", "hold:ranking"]),
        (lambda pd: 0.025, 1, ["hold:ranking"]),
    ],
    ids=["true", "an eighth", "four times", "nearly constant", "reversed", "constant"],
)
def test_the_pds_are_judged_as_well_as_the_cutoff(bank, change, cutoff, reasons):
    table = priced()
    policy, _ = judge(bank, table.assign(pd=change(table.pd.to_numpy())), bank.frame(table), cutoff)
    assert bank.reasons(policy) == reasons


@pytest.mark.parametrize("looks", [1, 2])
def test_a_standard_sets_its_own_limits(bank, looks):
    table = priced()
    frame = bank.frame(table, looks=looks)
    limits = {"loose": {"calibration_tolerance": 20}, "strict": {"calibration_tolerance": 20, "min_auc": 0.9}}
    for name, own in limits.items():
        bank.validator.add(
            "standards", {"name": name, "holdout": {"series": "cards", "allow_funded_only": True, **own}}
        )
    policy, _ = judge(bank, table.assign(pd=table.pd / 8), frame, 0.05 / 8)
    assert bank.reasons(policy, standard="loose") == []
    assert bank.reasons(policy, bank.validator, "strict") == ["hold:ranking"]
    assert bank.reasons(policy, standard="strict") == ["hold:ranking" if looks == 1 else "hold"]
    promotion = bank.pipeline.add("promotions", {"policy_id": policy, "standard": "loose"})["id"]
    assert packet.verify(bank.validator.get(f"/v1/promotions/{promotion}/packet").content).faults == []


def test_a_few_dozen_sound_loans_pass(bank):
    table = priced(rows=59).assign(status="Fully Paid")
    policy, _ = judge(bank, table, bank.frame(table, criteria={"max_risk": 0.05}), 1)
    assert bank.reasons(policy) == []


@pytest.mark.parametrize("added", ["before", "after"])
def test_the_frames_loans_are_found_in_a_book_under_other_ids(bank, added):
    copy = loans("x", seed=0).assign(income=lambda t: t.income.round(2), branch=lambda t: t.index % 7)
    book = pd.concat([copy, loans("y")]).drop(columns="issued").sample(frac=1, random_state=0)
    policy, frame = bank.policy(), bank.frame()
    if added == "before":
        policy = bank.policy({**CARD, "trained_on": bank.book(book, entity="customer")})
        assert "more rows match" in bank.submit(policy, frame).json()["detail"]
    else:
        assert bank.evaluate(policy, frame)["verdict"] == "pass"
        bank.book(book, entity="customer")
    assert (bank.reasons(policy), bank.looks_spent(frame)) == (["hold:frame-integrity"], added == "after")


@pytest.mark.parametrize("series", ["cards", "other"])
def test_a_retired_frames_loans_cannot_be_frozen_again(bank, series):
    ok(bank.validator.post(f"/v1/frames/{bank.frame()}/retire", json={"reason": "Spent."}))
    prefixed = loans().assign(loan=lambda t: "v2/" + t.loan, customer=lambda t: "v2/" + t.customer)
    for table in (loans(), prefixed, loans("z", seed=0)):
        assert bank.send_frame(table, series=series, looks=2).json()["code"] == "rows-reused"
    assert bank.send_frame(prefixed, series=series, features=["region"]).json()["code"] == "rows-reused"
    assert ok(bank.send_frame(loans("g"), series=series))["status"] == "blind"


def test_features_that_differ_only_for_defaults_are_refused_by_name(bank):
    table, rng = loans(), np.random.default_rng(0)
    table["due"] = rng.lognormal(8, 1, len(table)).round(2)
    table["received"] = table.due * np.where(
        table.status == "Charged Off", rng.uniform(0.5, 0.99, len(table)), 1
    )
    refused = bank.send_frame(table, features=["income", "due", "received"]).json()
    assert (refused["code"], "'due', 'received'" in refused["detail"]) == ("leaking-feature", True)
    ok(bank.send_frame(table, features=["income", "due"]))


def explored(chance_near, chance_deep, rows=8000):
    """The lender approves incomes over 50. Declines near that cutoff are far safer than the deep ones."""
    table = priced(rows=rows, level=-2.5)
    table["funded"] = table.income > 50
    table["chance"] = np.where(table.income > 35, chance_near, chance_deep)
    table["explored"] = ~table.funded & (np.random.default_rng(1).random(rows) < table.chance)
    return table


def test_chances_are_stated_and_must_fit_and_speak_only_for_who_had_one(bank):
    table, criteria = explored(0.5, 0), {"criteria": {"max_risk": 0.1}}
    assert bank.send_frame(table, **APPLICANTS).json()["code"] == "chances-unstated"
    overall = table.explored.sum() / (~table.funded).sum()
    assert (
        bank.send_frame(table, **APPLICANTS, explore_probability=overall).json()["code"] == "chances-misfit"
    )
    assert bank.send_frame(table.assign(chance=overall), **WITH_CHANCES).json()["code"] == "chances-misfit"

    frame = bank.frame(table, **WITH_CHANCES, **criteria)
    everyone, _ = judge(bank, table, frame, 1)
    near, verdict = judge(bank, table, frame, table.query("income > 35").pd.max())
    assert (bank.reasons(everyone), bank.reasons(near)) == (["hold:unlabelled-swap-ins"], [])
    cells = {cell["cell"]: cell["no_chance"] for cell in bank.detail(verdict)["paired"][0]["cells"]}
    assert (cells["swap-in"], cells["both-decline"]) == (0, (table.income <= 35).sum())


def test_every_figure_is_weighted_by_chance(bank):
    """The challenger ranks well where labels are many, and takes the deep declines for the safest of all."""
    table, rng = explored(0.9, 0.05, 20_000), np.random.default_rng(2)
    truth = table.assign(old=expit(np.log(table.pd) + rng.normal(0, 0.7, len(table))))
    truth["pd"] = np.where(truth.income > 20, truth.pd, 0.01)
    columns = WITH_CHANCES["columns"] | {"incumbent_pd": "old"}
    frame = bank.frame(truth, population="applicants", columns=columns, criteria={"max_risk": 0.3})
    policy, verdict = judge(bank, truth, frame, 1)
    detail, seen = bank.detail(verdict), truth[truth.funded | truth.explored]
    bad, weight = seen.status == "Charged Off", np.where(seen.funded, 1, 1 / seen.chance)

    auc = detail["paired"][0]["differences"]["auc"]
    assert roc_auc_score(bad, seen.pd) > roc_auc_score(bad, seen.old)  # as it would look unweighted
    for figure, column in ((auc["challenger"], "pd"), (auc["incumbent"], "old")):
        assert figure == pytest.approx(roc_auc_score(bad, seen[column], sample_weight=weight))
        assert figure == pytest.approx(roc_auc_score(truth.status == "Charged Off", truth[column]), abs=0.05)
    assert detail["battery"]["auc"]["value"] == pytest.approx(auc["challenger"])
    assert detail["maturity"]["overall"]["rate"] == pytest.approx(np.average(bad, weights=weight))
    assert "hold:worse-than-incumbent" in bank.reasons(policy)


def test_charge_offs_dated_long_after_the_window_are_refused_until_confirmed(bank, real_data):
    columns = {"id": "loan", "outcome": "MIS_Status", "decided_at": "ApprovalDate", "event_at": "ChgOffDate"}
    spec = {"columns": columns, "features": ["NoEmp"], "bad": ["CHGOFF"], "good": ["P I F"]}
    spec |= {"as_of": "2014-08-31", "outcome_window_days": 365, "criteria": {"max_risk": 0.05}}
    file = (real_data / "sba-loans.csv").read_bytes()
    refused = bank.send_frame(file, **spec).json()
    assert refused["detail"].startswith("682 of the 686 defaults are dated after the 365-day window")
    assert "`confirm_outcome_window: true`" in refused["remedy"]
    counts = ok(bank.send_frame(file, **spec, confirm_outcome_window=True))["outcomes"]
    assert {"counts_as": "good", "rows": 682, "why": "defaulted only after the 365-day window"} in counts[
        "reasons"
    ]


def test_late_charge_offs_are_refused_when_they_arrive_later_too(bank):
    table = loans().assign(
        charged=lambda t: (t.issued + pd.Timedelta(days=200)).where(t.status != "Fully Paid")
    )
    columns = with_columns(event_at="charged")
    frame = bank.frame(table.assign(status="Fully Paid", charged=None), columns=columns, as_of="2020-06-30")
    assert bank.labels(frame, table).json()["field"] == "confirm_outcome_window"
    ok(bank.amend(frame, confirm_outcome_window=True))
    assert ok(bank.labels(frame, table))["outcomes"]["bad"] == 0


def test_a_last_updated_column_does_not_repay_open_loans(bank):
    table = loans().assign(status="Fully Paid", updated=lambda t: t.issued + pd.Timedelta(days=10))
    frame = ok(bank.send_frame(table, columns=with_columns(known_at="updated")))
    assert (frame["outcomes"]["good"], frame["outcomes"]["unresolved"]) == (0, 1200)
    assert "confirm_early_repayment: true" in " ".join(frame["notes"])
    assert bank.submit(bank.policy(), frame["id"]).json()["code"] == "outcomes-missing"
    repaid = ok(bank.amend(frame["id"], table, confirm_early_repayment=True))
    assert repaid["outcomes"]["good"] == 1200


@pytest.mark.parametrize(
    ("declared", "in_training", "passes"), [(None, 1, True), (200, 1, False), (None, 200, False)]
)
def test_the_bound_leaves_room_for_a_large_borrower_that_the_frame_missed(
    bank, declared, in_training, passes
):
    training = loans("t", 300, "2019-01-01").assign(
        customer=lambda t: t.customer.mask(t.index < in_training, "big")
    )
    policy = bank.policy({**CARD, "trained_on": bank.book(training)})
    verdict = bank.evaluate(policy, bank.frame(max_loans_per_borrower=declared, criteria={"max_risk": 0.05}))
    assert (verdict["verdict"] == "pass") == passes


def test_a_threshold_stops_where_the_labels_end(bank):
    table = priced("s", level=-2).assign(funded=lambda t: t.income > 40, issued="2019-06-01")
    book = bank.book(table, entity="customer", funded="funded")
    policy, sent = bank.scored(table, 1)
    request = {"policy_id": policy, "book_id": book, "max_risk": 0.15, "scores": sent["scores"][policy]}
    job = bank.developer.add("thresholds", request)
    bank.service.work()
    report = ok(bank.developer.get(f"/v1/reports/{job['report_id']}"))
    accepted = table[table.pd <= report["threshold"]]
    assert len(accepted) == pytest.approx(table.funded.sum(), abs=len(table) / 100)
    assert accepted.pd.mean() < 0.15 < table.pd.mean()
    assert "It stops where the labels end" in report["notes"][-1]
    assert "The labels end there." in bank.developer.get(f"/v1/reports/{job['report_id']}/report.html").text


@pytest.mark.parametrize("differs", ["values", "column"])
def test_two_definitions_of_a_default_are_shown_and_confirmed(bank, differs):
    training, frame = loans("t", 200, "2019-01-01"), bank.frame()
    form = {"entity": "customer", "decided_at": "issued"}
    if differs == "values":
        training.loc[:9, "status"], form["bad"], shown = (
            "Late",
            ["Charged Off", "Late"],
            "'Charged Off', 'Late'",
        )
    else:
        training, form["outcome"], shown = training.rename(columns={"status": "dpd30"}), "dpd30", "'dpd30'"
    book = bank.book(training, **form)
    policy = bank.policy({**CARD, "trained_on": book})
    refused = bank.submit(policy, frame).json()
    assert (refused["code"], bank.looks_spent(frame)) == ("default-definition", 0)
    assert shown in refused["detail"]
    assert "'status', as 'Charged Off', within 60 days" in refused["detail"]
    ok(bank.amend(frame, confirm_default_definition=[book]))
    assert bank.evaluate(policy, frame)["verdict"] == "pass"


def test_a_later_file_cannot_turn_many_defaults_good_unconfirmed(bank):
    table = loans()
    frame, cured = (
        bank.frame(table),
        table.assign(status=table.status.mask(table.index % 3 == 0, "Fully Paid")),
    )
    assert bank.labels(frame, cured).json()["field"] == "confirm_cured_loans"
    ok(bank.amend(frame, confirm_cured_loans=True))
    assert ok(bank.labels(frame, cured))["outcomes"]["bad"] == (cured.status == "Charged Off").sum()


def test_a_later_file_cannot_change_which_outcome_is_good(bank):
    table = loans().replace({"status": {"Charged Off": "D", "Fully Paid": "P"}})
    frame = bank.frame(table, bad=["D"], good=[])
    later = pd.concat([table[table.status == "D"], table[table.status == "P"][:30].assign(status="X")])
    assert bank.labels(frame, later).json()["field"] == "good"
    assert ok(bank.labels(frame, table[table.status == "P"]))["outcomes"]["unresolved"] == 0


def test_an_older_vintage_does_not_displace_the_series_frame_unconfirmed(bank):
    bank.frame()
    older = loans("o", start="2019-06-01")
    assert bank.send_frame(older).json()["field"] == "confirm_older_loans"
    assert ok(bank.send_frame(older, confirm_older_loans=True))["counts_at_gate"]


def test_a_segment_whose_outcomes_were_filled_in_as_good_is_found(bank):
    table = priced(rows=8000)
    filled = table.assign(status=table.status.mask(table.region == "south", "Fully Paid"))
    policy, verdict = judge(bank, table, bank.frame(filled), 0.05)
    assert bank.reasons(policy) == ["hold:miscalibrated"]
    assert [g["name"] for g in bank.detail(verdict)["quality"]["groups"] if g["error"] > 1.5] == [
        "region = south"
    ]


def test_policies_that_had_provisional_figures_share_the_looks_alpha(bank):
    table = loans()
    frame = bank.frame(table, as_of="2020-05-25")
    policies = [bank.policy(accept_at_or_below=cutoff) for cutoff in (0.03, 0.05, 0.07)]
    for policy in policies:
        bank.evaluate(policy, frame, by=bank.validator, provisional=True)
    ok(bank.labels(frame, table))
    assert bank.evaluate(policies[0], frame)["alpha"] == pytest.approx(0.05 / 3)


def test_the_gate_says_what_a_pass_does_not_cover(bank):
    scaled = loans("s", start="2019-01-01").assign(income=lambda t: (t.income - 55) / 26)
    policy = bank.policy({**CARD, "trained_on": bank.book(scaled)})
    frame = bank.frame(eligibility=[{"column": "income", "max": 90}], criteria={"max_risk": 0.8})
    bank.evaluate(policy, frame)
    notes = " ".join(bank.pipeline.gate(policy, "cards")["notes"])
    assert all(
        words in notes for words in ("conditions on 'income'", "lets 80%", "not on the frame's scales")
    )
