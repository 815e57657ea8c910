"""A runner in the test's process over a real unit process, where each case needs settings of its own."""

import signal
from contextlib import closing

import pytest

from cldd_core.store import queue
from cldd_worker.slots import Slots
from tests.support.processes import has_ended
from tests.support.rigs import RIGGED_PATH, Rig
from tests.support.servers import eventually


@pytest.fixture
def slots(service, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", RIGGED_PATH)
    return lambda **changes: closing(
        Slots(service.db, service.settings.model_copy(update={"workers": 1, **changes}))
    )


def test_a_unit_that_hangs_in_native_code_keeps_its_lease_until_its_time_is_up(service, slots, tmp_path):
    job = Rig(service.db, tmp_path / "job", "hang")
    with slots(lease_seconds=0.5) as patient:
        patient.wake(1)
        child = job.caught()
        assert not has_ended(child)
        for runner in patient._runners:  # only now, since a busy machine is slow to start a process
            runner._settings = runner._settings.model_copy(update={"unit_seconds": 1.5})
        eventually(lambda: job.job.state == "failed")
    assert "Unit 2 ran for more than 1.5 s" in job.job.cause
    assert has_ended(child)


def test_a_unit_that_outlasts_the_drain_is_handed_back_at_once(service, slots, tmp_path):
    job = Rig(service.db, tmp_path / "job", "hang")
    with slots(drain_seconds=0.1, lease_seconds=600) as stopping:
        stopping.wake(1)
        child = job.caught()
    assert has_ended(child)
    job.let_go()
    with slots(unit_attempts=1, unit_lapses=1) as successor:
        successor.work()
    job.ends_as_if_undisturbed(service.user("admin"))


def test_a_release_installed_under_a_running_worker_is_not_mixed_in(service, slots, tmp_path, monkeypatch):
    job = Rig(service.db, tmp_path / "job", "wait")
    with slots(drain_seconds=0) as before:
        before.wake(1)
        job.caught()
    job.let_go()
    monkeypatch.setenv("RIGGED_VERSION", "9.9")  # the unit process loads it, and this process does not
    with slots(lease_seconds=0.5) as after:
        eventually(lambda: after.work() or job.job.state == "sealed")
    assert [row["version"] for row in job.rows(service.user("admin"))] == ["9.9"] * 5


@pytest.mark.slow
def test_ctrl_c_hands_the_unit_back_and_a_later_release_starts_the_job_again(service, shell, tmp_path):
    job = Rig(service.db, tmp_path / "job", "hang")
    shell.env |= {"CLDD_DATABASE_URL": service.settings.database_url, "PYTHONPATH": RIGGED_PATH}
    command = shell.start("report", job.id, CLDD_WORKERS="1", CLDD_LEASE_SECONDS="600")
    child = job.caught()
    command.send_signal(signal.SIGINT)
    command.wait(60)
    assert has_ended(child)
    assert "Traceback" not in (tmp_path / "report-0.log").read_text()
    with service.db.read() as tx:
        assert queue.count_queued(tx) == (3, 0)

    job.let_go()
    report = shell.json("report", job.id, RIGGED_VERSION="9.9", CLDD_LEASE_SECONDS="1")
    assert report["versions"]["cldd-service"] == "9.9"
    assert [row["version"] for row in job.rows(service.user("admin"))] == ["9.9"] * 5
