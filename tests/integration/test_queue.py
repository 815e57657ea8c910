"""One suite for the queue, on both databases."""

import pytest

from cldd_core.store import queue
from tests.support.service import TINY_SWEEP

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
