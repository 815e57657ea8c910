"""One suite for the queue, on both databases."""

from unittest.mock import Mock

import pytest

from cldd_core.registry import runtimes
from cldd_core.store import queue
from cldd_core.store.failures import Outage
from cldd_worker.runner import Runner
from tests.support.servers import eventually
from tests.support.service import TINY_SWEEP, ThisProcess
from tests.support.synthetic import add_book

LAPSED = -1  # a lease that is over as soon as it is taken


@pytest.fixture
def submitted(any_service):
    user = any_service.user()
    location = user.post("/v1/sweeps", json=TINY_SWEEP).headers["location"]
    return lambda: user.get(location)


def do(service, operation, *arguments):
    with service.db.write() as tx:
        return operation(tx, *arguments)


def test_a_worker_that_lost_its_lease_can_write_nothing(any_service, submitted):
    stale = do(any_service, queue.claim, "v1", LAPSED)
    fresh = do(any_service, queue.claim, "v1", 60)
    assert fresh.position == stale.position
    assert not do(any_service, queue.renew, stale, 60)
    assert not do(any_service, queue.commit, stale, "v1", b"stale")
    assert do(any_service, queue.commit, fresh, "v1", b"fresh")
    assert not do(any_service, queue.commit, fresh, "v1", b"delivered twice")
    assert do(any_service, queue.results, fresh.job_id) == [b"fresh"]
    assert submitted().json()["progress"]["done"] == 1


def test_two_versions_never_share_a_job(any_service, submitted):
    old, new = (do(any_service, queue.claim, version, 60) for version in ("v1", "v2"))
    assert do(any_service, queue.commit, old, "v1", b"old")
    assert not do(any_service, queue.commit, new, "v2", b"new")
    assert do(any_service, queue.claim, "v2", 60) is None
    assert do(any_service, queue.claim, "v1", 60).position == new.position


def test_a_job_starts_again_on_another_version_only_once_its_own_is_silent(any_service, submitted):
    db = any_service.db
    runtimes.announce(db, "v1")
    for _ in range(3):
        do(any_service, queue.commit, do(any_service, queue.claim, "v1", 60), "v1", b"old")
    sealing = do(any_service, queue.claim, "v1", 60)
    assert runtimes.adopt_abandoned(db, "v2", silent_seconds=60) == []
    assert runtimes.adopt_abandoned(db, "v2", silent_seconds=LAPSED) == [sealing.job_id]

    assert do(any_service, queue.results, sealing.job_id) == []
    assert do(any_service, queue.claim, "v1", 60) is None
    for _ in range(3):
        do(any_service, queue.commit, do(any_service, queue.claim, "v2", 60), "v2", b"new")
    assert do(any_service, queue.claim, "v2", 60).position == sealing.position
    assert not do(any_service, queue.lock_job_of, sealing)


def test_lost_leases_do_not_count_as_crashes(any_service, submitted):
    for _ in range(any_service.settings.unit_attempts + 1):
        do(any_service, queue.claim, "v1", LAPSED)
    any_service.work()
    assert submitted().status_code == 200


def test_an_outage_while_a_unit_reads_its_book_does_not_fail_the_job(service, monkeypatch):
    user, process = service.user(), ThisProcess(service.db)
    sweep = {**TINY_SWEEP, "worlds": [{"kind": "book", "book_id": add_book(user)}]}
    location = user.post("/v1/sweeps", json=sweep).headers["location"]
    runner = Runner(service.db, service.settings.model_copy(update={"lease_seconds": 0.01}), process)
    with monkeypatch.context() as patch:
        patch.setattr(process.inputs, "book", Mock(side_effect=Outage("Down.", remedy="Wait.")))
        assert runner.step()
    assert user.get(location).json()["progress"]["done"] == 0
    eventually(lambda: service.work() or user.get(location).status_code == 200)


def test_a_unit_that_never_finishes_fails_its_job_with_the_cause(any_service, submitted):
    for _ in range(any_service.settings.unit_lapses):
        do(any_service, queue.claim, "v1", LAPSED)
    any_service.work()
    assert submitted().json()["code"] == "job-failed"
    assert "never finished" in submitted().json()["detail"]


def test_a_small_job_does_not_wait_behind_another_teams_large_one(any_service):
    any_service.user(team="large").add("sweeps", {**TINY_SWEEP, "replicates": 200})
    small = any_service.user(team="small")
    location = small.post("/v1/sweeps", json=TINY_SWEEP).headers["location"]
    for _ in range(7):
        any_service.runner.step()
    assert small.get(location).status_code == 200
