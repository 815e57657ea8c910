"""Monitors in the service: updates, the hold at the gate, and blind frames."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from starlette.testclient import TestClient

from benchmarks.monitoring.lenders import COLUMNS, SPEC, extract, month_end
from cldd_core.client import Client
from cldd_core.client.connection import Connection
from cldd_core.registry import jobs, sealing
from cldd_core.registry.access import Caller
from cldd_core.store import ledger, queue
from tests.support.holdout import loans, ok
from tests.support.monitoring import BOOK, GREEN_MONTH, RED_MONTH, add_monitor, send, update

OF_FRAME = {
    "features": ["income", "region"],
    "bad": ["Charged Off"],
    "good": ["Fully Paid"],
    "outcome_window_days": 60,
}
OF_FRAME["columns"] = {name: column for name, column in COLUMNS.items() if name != "event_at"}


def entries(service):
    with service.db.read() as tx:
        return ledger.head(tx).seq


@pytest.fixture
def eligible(bank):
    policy = bank.policy()
    bank.evaluate(policy, bank.frame())
    assert bank.reasons(policy) == []
    return policy


def test_sending_a_file_twice_changes_nothing_and_time_cannot_go_back(any_service):
    user = any_service.user()
    monitor = add_monitor(user)
    first, second = (update(any_service, user, monitor, month) for month in (0, GREEN_MONTH))
    assert (first["loans"]["open"], first["status"], second["status"]) == (150, "green", "green")
    before = entries(any_service)
    assert add_monitor(user) == monitor
    assert update(any_service, user, monitor, 0) == first
    assert update(any_service, user, monitor, GREEN_MONTH, extract(BOOK, GREEN_MONTH)[::-1]) == second
    assert send(user, monitor, 3).json()["field"] == "as_of"
    assert send(user, monitor, 15, extract(BOOK, 0)).json()["code"] == "stale-file"
    assert send(user, monitor, 15, extract(BOOK, 15).assign(pd=7)).status_code == 422
    assert send(user, monitor, 1200).json()["field"] == "as_of"
    assert entries(any_service) == before
    assert (
        user.get(f"/v1/monitors/{monitor}", params={"as_of": "2020-06-01"}).json()["report_id"] == first["id"]
    )
    assert any_service.user(team="others").get(f"/v1/monitors/{monitor}").status_code == 404
    assert any_service.user("admin").get("/v1/verification").json()["ok"]


def test_batches_that_arrive_together_are_all_kept(any_service):
    user = any_service.user()
    monitor, rows = (
        add_monitor(user),
        json.loads(extract(BOOK, 1).to_json(orient="records", date_format="iso")),
    )
    with ThreadPoolExecutor(4) as pool:
        batches = [{"as_of": "2020-02-29", "rows": rows[part::4]} for part in range(4)]
        list(pool.map(lambda batch: user.add(f"monitors/{monitor}/batches", batch), batches))
    any_service.work()
    latest = user.get(f"/v1/monitors/{monitor}").json()["report_id"]
    assert user.get(f"/v1/reports/{latest}").json()["loans"]["funded"] == 300


def test_red_holds_the_model_under_any_name_until_a_validator_clears_it(bank, eligible):
    monitor, at = add_monitor(bank.developer, policy_id=eligible), bank.service
    assert bank.promote(eligible).is_success
    assert update(at, bank.developer, monitor, GREEN_MONTH)["status"] == "green"
    assert bank.validator.post(f"/v1/monitors/{monitor}/clear", json={"reason": "No."}).status_code == 409
    assert bank.reasons(eligible) == []

    red = ok(send(bank.developer, monitor, RED_MONTH))["report_id"]
    ok(bank.developer.post(f"/v1/reports/{red}/cancel"))
    assert bank.reasons(eligible) == bank.reasons(bank.policy(name="renamed")) == ["hold:monitoring"]
    assert [each["policy_id"] for each in bank.pipeline.get("/v1/promotions/live").json()] == [eligible]
    truth = extract(BOOK, RED_MONTH)
    repaired = truth.assign(status=truth.status.where(truth.issued < "2021-04-01", "current"))
    assert update(at, bank.developer, monitor, RED_MONTH, repaired)["status"] == "amber"
    assert bank.reasons(eligible) == ["hold:monitoring"]

    cleared = bank.validator.add(f"monitors/{monitor}/clear", {"reason": "The extract was wrong."})
    assert (cleared["holding"], cleared["cleared"]["reason"]) == (False, "The extract was wrong.")
    assert bank.reasons(eligible) == []
    ok(send(bank.developer, monitor, RED_MONTH + 1))
    assert bank.reasons(eligible) == ["hold:monitoring"]

    too_long = {"reason": "Repriced.", "until": "2030-01-01"}
    assert bank.validator.post(f"/v1/monitors/{monitor}/clear", json=too_long).json()["field"] == "until"
    bank.validator.add(f"monitors/{monitor}/clear", {"reason": "Repriced.", "until": str(month_end(23))})
    for month, reasons in ((23, []), (24, ["hold:monitoring"])):
        assert update(at, bank.developer, monitor, month)["status"] == "red"
        assert bank.reasons(eligible) == reasons
    bank.validator.add(f"monitors/{monitor}/retire", {"reason": "Replaced."})
    assert send(bank.developer, monitor, 25).json()["code"] == "monitor-retired"
    assert bank.reasons(eligible) == ["hold:monitoring"]


def test_removing_a_hold_or_an_update_from_the_database_is_noticed(bank, eligible):
    monitor = add_monitor(bank.developer, policy_id=eligible)
    ok(send(bank.developer, monitor, RED_MONTH))
    with bank.service.db.write() as tx:
        for table, rows in (("ledger", "action = 'monitor.holds'"), ("monitor_updates", "true")):
            tx.exec_driver_sql(f"DROP TRIGGER {table}_no_delete")
            tx.exec_driver_sql(f"DELETE FROM {table} WHERE {rows}")
    assert bank.reasons(eligible) == ["hold:monitoring"]
    assert bank.developer.get(f"/v1/monitors/{monitor}").json()["code"] == "evidence-altered"
    assert "no longer stored" in " ".join(bank.validator.get("/v1/verification").json()["faults"])


def test_a_monitor_takes_only_what_its_team_may_see(bank):
    outsider, policy = bank.service.user(team="others"), bank.policy()
    for named in ({"policy_id": policy}, {"baseline": bank.training}):
        assert outsider.post("/v1/monitors", json=SPEC | named).status_code == 404
    assert outsider.post("/v1/monitors", json=SPEC | {"team": "cards"}).status_code == 403
    assert (
        bank.validator.post("/v1/monitors", json=SPEC | {"team": "x", "policy_id": policy}).status_code == 422
    )
    assert (
        bank.developer.post("/v1/monitors", json=SPEC | {"baseline": bank.training}).json()["field"]
        == "features"
    )
    private = add_monitor(bank.validator, policy_id=policy)
    shared = add_monitor(
        bank.validator, policy_id=policy, team="cards", baseline=bank.training, features=["income"]
    )
    assert [each["id"] for each in bank.developer.get("/v1/monitors").json()] == [shared] != [private]


def test_a_team_may_not_send_a_blind_frames_loans(bank, eligible):
    monitor, rows = add_monitor(bank.developer, **OF_FRAME), loans().assign(pd=0.05)
    renamed = rows.assign(loan="other-" + rows.loan.str[::-1], status="current")
    assert send(bank.developer, monitor, 12, renamed).json()["code"] == "frame-integrity"
    assert bank.reasons(eligible) == []
    assert send(bank.developer, monitor, 12, loans("new").assign(pd=0.05)).is_success
    assert send(bank.developer, monitor, 12, rows).json()["code"] == "frame-integrity"
    assert bank.reasons(eligible) == ["hold:frame-integrity"]  # it has shown that it knows their outcomes


@pytest.mark.parametrize("frame_first", [True, False])
def test_a_monitor_is_withheld_from_its_team_while_a_frame_of_its_loans_is_blind(bank, frame_first):
    monitor = add_monitor(bank.validator, team="cards", **OF_FRAME)
    frame = frame_first and bank.frame()
    report = update(bank.service, bank.validator, monitor, 12, loans().assign(pd=0.05))["id"]
    frame, policy = frame or bank.frame(), bank.policy()
    parts = [f"/v1/reports/{report}{part}" for part in ("", "/rows.csv", "/report.html")]
    assert [bank.developer.get(part).status_code for part in parts] == [403] * 3
    shown = bank.developer.get(f"/v1/monitors/{monitor}").json()
    assert (shown["status"], shown["updates"], frame in shown["withheld"]) == (None, [], True)
    assert send(bank.developer, monitor, 13, loans()[["loan", "status"]]).status_code == 403
    assert not [e for e in bank.developer.get("/v1/ledger").json()["entries"] if "status" in e["facts"]]
    bank.service.http.post("/sign-in", data={"token": bank.developer.token})
    assert "Open it for the result" in bank.service.http.get("/reports").text
    assert "is withheld" in bank.service.http.get(f"/reports/{report}").text
    assert monitor in bank.validator.get(f"/v1/frames/{frame}").json()["notes"][-1]
    bank.evaluate(policy, frame)
    assert bank.reasons(policy) == []
    bank.validator.add(f"frames/{frame}/retire", {"reason": "Used."})
    assert [bank.developer.get(part).status_code for part in parts] == [200] * 3


@pytest.mark.parametrize("how", ["sent", "read"])
def test_a_frame_of_loans_that_a_team_has_already_watched_is_not_blind_to_it(bank, how):
    monitor, rows = add_monitor(bank.developer, **OF_FRAME), loans().assign(pd=0.05)
    report = ok(send(bank.developer if how == "sent" else bank.validator, monitor, 12, rows))["report_id"]
    if how == "read":
        bank.service.work()
        ok(bank.developer.get(f"/v1/reports/{report}"))
    frame = bank.frame()
    assert "cannot pass on this frame" in bank.validator.get(f"/v1/frames/{frame}").json()["notes"][-1]
    assert "hold:frame-integrity" in bank.reasons(bank.policy())
    assert bank.submit(bank.policy(), frame).json()["code"] == "frame-integrity"  # at no charge


def sealed_forecast(service, rates):
    """A sealed report with the fields that a monitor reads of a forecast."""
    with ledger.locked(service.db) as tx:
        jobs.start(tx, Caller("test", "developer", "cards"), "report_f", "cards", "forecast", {}, [])
        held = queue.claim(tx, "any", 60)
    sealing.seal(
        service.db, held, "cards", {"kind": "forecast", "rates": rates, "focus": rates[-1]}, b"", None
    )
    return "report_f"


def test_a_forecast_gives_the_swap_ins_their_range_and_the_cutoff(service):
    names = ("approval_rate", "cutoff", "swap_in_rate", "swap_in_low", "swap_in_high")
    rates = [(0.5, 0.1, None, None, None), (0.6, 0.2, 0.05, 0.03, 0.08), (0.7, 0.3, 0.3, 0.2, 0.45)]
    user = service.user()
    forecast = sealed_forecast(service, [dict(zip(names, each, strict=True)) for each in rates])
    spec = {"forecast_id": forecast, "columns": COLUMNS | {"swap_in": "swapped"}}
    rows = extract(BOOK, GREEN_MONTH).eval("swapped = pd > 0.12")
    for rate, cutoff, alarms in ((None, 0.3, []), (0.6, 0.2, ["swap-in-risk"])):
        report = update(service, user, add_monitor(user, approval_rate=rate, **spec), GREEN_MONTH, rows)
        assert (report["request"]["watch"]["cutoff"], [each["code"] for each in report["alarms"]]) == (
            cutoff,
            alarms,
        )
    for wrong in ({"approval_rate": 0.5}, {"approval_rate": 0.65}, {"forecast_id": report["id"]}):
        assert user.post("/v1/monitors", json=SPEC | spec | wrong).json()["field"] == next(iter(wrong))


def test_the_client_types_its_answers(service):
    headers = {"Authorization": f"Bearer {service.user('validator').token}"}
    cldd = Client(Connection(TestClient(service.app, headers=headers)))
    monitor = cldd.add_monitor(**SPEC)
    report = cldd.update_monitor(monitor, extract(BOOK, RED_MONTH), month_end(RED_MONTH))
    batch = cldd.send_batch(monitor, [{"loan": "L3299", "status": "good"}], month_end(RED_MONTH))
    service.work()
    assert (report.result.status, report.result.alarms[0].code) == ("red", "risk-above-pd")
    assert batch.result.loans.good == report.result.loans.good + 1
    assert report.rows().bad.sum() == report.result.loans.bad
    assert cldd.clear_monitor(monitor, "Seen.").cleared.reason == "Seen."
    assert cldd.retire_monitor(monitor, "Gone.").retired
    assert [cldd.monitor(monitor).report_id] == [each.report_id for each in cldd.monitors()] == [batch.id]
