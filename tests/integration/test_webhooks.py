"""The webhook, against a receiver on loopback."""

import base64
import hashlib
import hmac
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from cldd_core.errors import BadInput
from cldd_core.registry import announcements
from cldd_core.store import outbox
from cldd_worker import webhooks
from cldd_worker.webhooks import Courier
from tests.support.monitoring import RED_MONTH, add_monitor, receiver, update

KEY = b"thirty-two bytes known to both.."


def undelivered(service):
    with service.db.read() as tx:
        return outbox.count(tx)


def test_it_tells_of_reports_monitors_and_eligibility_and_gives_no_figure(bank):
    before = bank.policy(name="before")
    frame = bank.frame()
    bank.evaluate(before, frame)
    announcements.start(bank.service.db)
    with receiver() as heard:

        def news():
            heard.taken.clear()
            Courier(bank.service.db, heard.url, KEY).do_round()
            return {message["type"]: message["data"] for message in heard.taken}

        assert news() == {}
        monitor = add_monitor(bank.developer, policy_id=before)
        report = update(bank.service, bank.developer, monitor, RED_MONTH)
        gate = {"policy_id": before, "standard": "cards", "team": "cards"}
        assert news() == {
            "monitor.updated": {"monitor_id": monitor, "report_id": report["id"], "as_of": "2021-10-31"}
            | {"status": "red", "previous_status": None},
            "report.sealed": {"report_id": report["id"], "kind": "monitor"},
            "eligibility.changed": gate | {"eligible": False, "reasons": ["hold:monitoring"]},
        }
        bank.validator.add(f"monitors/{monitor}/clear", {"reason": "It is 12% in the south."})
        assert news() == {
            "monitor.cleared": {"monitor_id": monitor},
            "eligibility.changed": gate | {"eligible": True, "reasons": []},
        }
        bank.validator.add(f"frames/{frame}/retire", {"reason": "Old."})
        assert news()["eligibility.changed"]["eligible"] is False
        assert news() == {}
    for request in heard.requests:
        signed = (
            f"{request.headers['webhook-id']}.{request.headers['webhook-timestamp']}.{request.body.decode()}"
        )
        expected = base64.b64encode(hmac.new(KEY, signed.encode(), hashlib.sha256).digest()).decode()
        assert request.headers["webhook-signature"] == f"v1,{expected}"


def test_a_message_is_retried_unchanged_and_at_last_given_up(service, monkeypatch):
    monkeypatch.setattr(webhooks, "RETRY_PAUSES", (0, 0))
    announcements.start(service.db)
    user = service.user()
    update(service, user, add_monitor(user), 0)
    with receiver([500, 307, 500, 503]) as heard:
        for _ in range(6):
            Courier(service.db, heard.url, KEY).do_round()
    sent = Counter((each.path, each.headers["webhook-id"], each.body) for each in heard.requests)
    assert [(path, times) for (path, *_), times in sent.items()] == [("/hook", 3), ("/hook", 2)]
    assert undelivered(service) == {"waiting": 0, "abandoned": 1}


def test_several_processes_send_each_message_once(any_service):
    user = any_service.user()
    with receiver() as heard, ThreadPoolExecutor(4) as pool:
        list(pool.map(announcements.start, [any_service.db] * 4))
        for name in "abc":
            update(any_service, user, add_monitor(user, name=name), 0)
        list(pool.map(Courier.do_round, [Courier(any_service.db, heard.url, KEY) for _ in range(4)]))
    assert len({each.headers["webhook-id"] for each in heard.requests}) == len(heard.requests) == 6
    assert undelivered(any_service) == {"waiting": 0, "abandoned": 0}


@pytest.mark.parametrize(
    ("url", "secret", "field"),
    [
        ("http://127.0.0.1/hidden", "", "CLDD_WEBHOOK_SECRET"),
        ("http://127.0.0.1/hidden", "hidden", "CLDD_WEBHOOK_SECRET"),
        ("127.0.0.1/hidden", base64.b64encode(KEY).decode(), "CLDD_WEBHOOK_URL"),
    ],
)
def test_wrong_settings_are_refused_without_being_repeated(monkeypatch, url, secret, field):
    monkeypatch.setenv("CLDD_WEBHOOK_URL", url)
    monkeypatch.setenv("CLDD_WEBHOOK_SECRET", secret)
    with pytest.raises(BadInput) as refused:
        webhooks.WebhookSettings.from_environment()
    assert (refused.value.field, "hidden" in str(refused.value)) == (field, False)
