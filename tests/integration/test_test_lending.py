"""From a forecast, through test lending, and back into a forecast, a book and a frame."""

import io
import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from cldd_core.store.experiment_tables import assignments
from tests.support.holdout import ok
from tests.support.lenders import OPTIONS, lender
from tests.support.tampering import faults, tamper

TABLE, TRUTH = lender(5000, level=-1.8)
TABLE = TABLE.assign(amount=np.random.default_rng(9).integers(500, 3000, 5000), decided="2024-01-15")
SCORES = pd.DataFrame({"loan": TABLE.loan, "pd": TRUTH})
BAD = np.random.default_rng(8).random(5000) < TRUTH
COLUMNS = {"id": "loan", "decided_at": "decided", "outcome": "status"}
TERMS = {"name": "<b>test</b>", "budget": 700_000, "outcome_window_days": 90, "months": 1, "columns": COLUMNS}
UNAIDED = TERMS | {"cutoff": 0.3, "expected_bad_rate": 0.2, "typical_amount": 1750, "eligible_per_month": 900}


def send(user, path, table, **form):
    return user.post(f"/v1/{path}", data=form, files={"file": table.to_csv(index=False).encode()})


def start_forecast(user, table=TABLE, scores=SCORES, options=OPTIONS, **asked):
    book = ok(send(user, "books", table, **options, amount="amount"))["id"]
    digest = ok(send(user, "artifacts", scores))["digest"]
    return user.post("/v1/forecasts", json={"book_id": book, "scores": digest, **asked})


def sealed(service, user, started):
    service.work()
    return ok(user.get(f"/v1/reports/{ok(started)['report_id']}"))


def lend(user, terms):
    """Assigns every decline, and returns the experiment's address and the outcomes of its loans."""
    path = f"experiments/{user.add('experiments', terms)['id']}"
    declines = TABLE.assign(pd=TRUTH)[TABLE.funded == 0]
    answer = send(user, f"{path}/assignments.csv", declines)
    assert answer.content == send(user, f"{path}/assignments.csv", declines.assign(pd=0.01)).content
    funded = declines.index[pd.read_csv(io.BytesIO(answer.content)).fund.to_numpy()]
    return path, pd.DataFrame({"loan": TABLE.loan[funded], "status": np.where(BAD[funded], "bad", "good")})


def readout(service, user, path):
    return sealed(service, user, user.post("/v1/readouts", json={"experiment_id": path.split("/")[1]}))


def test_the_whole_workflow(any_service):
    service, user = any_service, any_service.user()
    before = sealed(service, user, start_forecast(user))
    terms = TERMS | {
        "forecast_id": before["id"],
        "eligible_per_month": before["focus"]["swap_in_n"],
        "max_bad_rate": 0.4,
    }
    path, outcomes = lend(user, terms)
    assert readout(service, user, path)["decision"] == "continue"
    ok(send(user, f"{path}/outcomes", outcomes[outcomes.status == "bad"], as_of="2024-03-01"))
    early = readout(service, user, path)
    assert (early["decision"], early["rate"], early["immature"]) == ("continue", None, len(outcomes))
    assert early["loans_needed"] > 0 < early["months_needed"] < 3
    outcomes.iloc[:2, 1] = ["not taken up", "overridden"]
    ok(send(user, f"{path}/outcomes", outcomes, as_of="2024-06-01"))
    final = readout(service, user, path)
    assert (final["decision"], final["mature"]["not_taken_up"], final["mature"]["overridden"]) == (
        "expand",
        1,
        1,
    )
    assert final["low"] < TRUTH[outcomes.index].mean() < final["high"]
    assert final["gross_loss"] == pytest.approx(
        0.6 * TABLE.amount[outcomes.index[outcomes.status == "bad"]].sum()
    )

    after = sealed(service, user, start_forecast(user, experiment_id=path.split("/")[1]))
    widths = [each["focus"]["swap_in_high"] / each["focus"]["swap_in_low"] for each in (before, after)]
    assert (after["test_loans"], widths[1] < 0.7 * widths[0]) == (len(outcomes) - 2, True)
    merged = pd.read_csv(io.BytesIO(send(user, f"{path}/merged.csv", TABLE).content))
    marked = OPTIONS | {"explored": "explored", "explore_probability": "explore_probability"}
    again = sealed(service, user, start_forecast(user, merged, options=marked))
    assert again["focus"]["swap_in_rate"] == pytest.approx(after["focus"]["swap_in_rate"])
    assert ok(service.user("validator").get("/v1/verification"))["faults"] == []


def test_concurrent_calls_never_overspend_and_agree(any_service):
    user = any_service.user()
    terms = UNAIDED | {"budget": 10_000, "max_amount": 1000, "typical_amount": 1000, "eligible_per_month": 20}
    path = f"/v1/experiments/{user.add('experiments', terms)['id']}"

    def ask(number):
        return ok(user.post(f"{path}/assignments", json={"id": f"A{number % 60}", "pd": 0.2, "amount": 900}))

    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(ask, range(120)))
    assert answers[:60] == answers[60:]
    assert ok(user.get(path))["progress"] | {"batches": 0} == {
        "batches": 0,
        "assigned": 60,
        "funded": 11,
        "spent": 9900,
        "closed": True,
    }
    assert {each["explore_probability"] for each in answers if each["reason"] == "budget-spent"} == {0}


def test_an_edited_assignment_is_found(service):
    lend(service.user(), UNAIDED)
    tamper(service, assignments.update().where(assignments.c.fund).values(chance=1))
    assert "An assignment of" in faults(service.user("validator"))


def test_a_blind_frames_loans_reach_no_team(service):
    user, validator = service.user(), service.user("validator", "risk")
    path, outcomes = lend(user, UNAIDED)
    ok(send(validator, f"{path}/outcomes", outcomes, as_of="2024-06-01"))
    merged = pd.read_csv(io.BytesIO(send(validator, f"{path}/merged.csv", TABLE).content)).drop(
        columns="decided"
    )
    columns = {
        "id": "loan",
        "outcome": "status",
        "funded": "funded",
        "explored": "explored",
        "explore_probability": "explore_probability",
    }
    manifest = {"series": "s", "population": "applicants", "columns": columns, "features": ["debt", "income"]}
    manifest |= {"bad": ["bad"], "outcomes_final": True, "criteria": {"max_risk": 0.2}}
    ok(send(validator, "frames", merged, manifest=json.dumps(manifest)))
    theirs, whole = readout(service, user, path), readout(service, validator, path)
    assert (theirs["withheld"], theirs["rate"], whole["withheld"]) == (len(outcomes), None, 0)
    assert user.get(f"/v1/reports/{whole['id']}").status_code == 404
    assert (
        send(user, f"{path}/merged.csv", TABLE).json()["code"]
        == start_forecast(user).json()["code"]
        == "blind-loans"
    )


@pytest.mark.parametrize(
    ("table", "scores", "said"),
    [
        (TABLE[TABLE.funded == 1], SCORES, "Export every application"),
        (TABLE, SCORES[1:], "no score for 1 of the rows: 'L0-0'"),
        (TABLE, pd.concat([SCORES, SCORES[:1]]), "the same ID as on"),
        (TABLE, SCORES.replace("L0-7", "stranger"), "'stranger'"),
        (TABLE, SCORES.assign(pd=TABLE.score), "not a probability"),
    ],
)
def test_a_forecast_refuses_by_name(service, table, scores, said):
    refusal = start_forecast(service.user(), table, scores)
    assert (refusal.status_code, said in refusal.text) == (422, True), refusal.text


def test_outcomes_are_refused_by_name(service):
    user = service.user()
    path, outcomes = lend(user, UNAIDED)
    unfunded = TABLE.loan[(TABLE.funded == 0) & ~TABLE.loan.isin(outcomes.loan)].iloc[0]
    for loan, status, said in [
        ("nobody", "good", "never assigned"),
        (unfunded, "good", "not to be funded"),
        (outcomes.loan.iloc[0], "late", "does not declare"),
    ]:
        refusal = send(
            user, f"{path}/outcomes", pd.DataFrame({"loan": [loan], "status": [status]}), as_of="2024-06-01"
        )
        assert said in refusal.text
