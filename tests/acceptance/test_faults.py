"""One fault at a time, in the middle of a job, on real processes. `tests/soak` mixes them at random."""

import json
import signal
from contextlib import closing

import pytest

from cldd_core.errors import Unavailable
from cldd_core.settings import Settings
from cldd_core.store import ledger
from cldd_worker.celery_driver import QUEUE, TASK, celery_app
from tests.support.processes import has_ended, kill_tree
from tests.support.rigs import RIGGED_PATH, Rig
from tests.support.servers import eventually
from tests.support.service import TINY_SWEEP
from tests.support.stack import Stack

IMPATIENT = {"CLDD_LEASE_SECONDS": "1.5", "CLDD_UNIT_ATTEMPTS": "2", "PYTHONPATH": RIGGED_PATH}


def running(tmp_path_factory, runtime):
    with closing(Stack(tmp_path_factory.mktemp(runtime), runtime, **IMPATIENT)) as stack:
        yield stack
        assert stack.admin.get("/v1/verification").json()["ok"]


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    yield from running(tmp_path_factory, "local")


@pytest.fixture(scope="module")
def celery(tmp_path_factory):
    yield from running(tmp_path_factory, "celery")


@pytest.fixture
def stack(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def rig(stack, tmp_path):
    made = []
    yield lambda order="wait": made.append(Rig(stack.db, tmp_path / str(len(made)), order)) or made[-1]
    for job in made:
        job.let_go()


both = pytest.mark.parametrize("stack", ["local", "celery"], indirect=True)
on_celery = pytest.mark.parametrize("stack", ["celery"], indirect=True)
# For code that the runtimes share line for line. The short soak covers it on Celery.
on_either = pytest.mark.parametrize(
    "stack", ["local", pytest.param("celery", marks=pytest.mark.slow)], indirect=True
)


@on_either
def test_a_killed_or_frozen_unit_process_is_replaced(stack, rig):
    job = rig()
    job.caught().kill()
    frozen = job.caught(2)
    frozen.suspend()
    job.caught(3)  # two attempts are allowed, so the freeze was not held against the unit
    assert has_ended(frozen)
    job.ends_as_if_undisturbed(stack.admin)


@on_either
def test_a_killed_worker_takes_its_child_along_and_its_successor_carries_on(stack, rig):
    job = rig("hang")
    child = job.caught()
    stack.supervisor.kill()
    stack.supervisor.wait()
    eventually(lambda: has_ended(child))
    job.let_go()
    stack.replace_supervisor()
    job.ends_as_if_undisturbed(stack.admin)


@on_either
def test_a_unit_that_always_crashes_fails_its_job_and_a_retry_carries_on(stack, rig):
    job = rig("crash")
    failed = stack.admin.get(job.path, params={"wait": 60}).json()
    assert (failed["code"], len(job.starts())) == ("job-failed", 2)
    assert "Unit 2 was tried 2 times, and its process exited with status 9" in failed["detail"]
    job.let_go()
    stack.admin.post(f"{job.path}/retry")
    job.ends_as_if_undisturbed(stack.admin)


@on_either
def test_a_units_error_is_named_to_its_owner_and_quoted_only_in_the_log(stack, rig):
    job = rig("raise")
    failed = stack.admin.get(job.path, params={"wait": 60})
    assert "ValueError" in failed.text
    assert "loan 17" not in failed.text + stack.admin.get("/v1/ledger").text
    eventually(lambda: any(job.id in line and "loan 17" in line for line in stack.logs().splitlines()))


@on_either
def test_cancelling_ends_a_unit_even_inside_native_code(stack, rig):
    job = rig("hang")
    child = job.caught()
    stack.admin.post(f"{job.path}/cancel")
    eventually(lambda: has_ended(child))
    assert stack.admin.get(job.path).json()["code"] == "job-cancelled"
    job.let_go()
    stack.admin.post(f"{job.path}/retry")
    job.ends_as_if_undisturbed(stack.admin)


@on_either
def test_sigterm_finishes_the_unit_in_hand_and_takes_no_other(stack, rig):
    job = rig()
    child = job.caught()
    child.terminate()  # as a service manager does, to every process at once
    stack.supervisor.terminate()
    eventually(lambda: f"Draining process {stack.supervisor.pid}" in stack.logs())
    job.let_go()
    assert stack.supervisor.wait(60) in (0, -signal.SIGTERM)
    assert (job.job.progress.done, job.starts(3), has_ended(child)) == (3, [], True)
    stack.replace_supervisor()
    job.ends_as_if_undisturbed(stack.admin)
    assert len(job.starts()) == 1


@on_celery
def test_a_frozen_worker_that_resumes_changes_nothing(stack, rig):
    job = rig()
    job.caught()
    stack.supervisor.send_signal(signal.SIGSTOP)
    try:
        other = stack.start_worker()
        job.caught(2)
        job.ends_as_if_undisturbed(stack.admin)
        sealed = stack.admin.get(job.path).content
    finally:
        stack.supervisor.send_signal(signal.SIGCONT)
    ended = ("Result dropped", "Unit handed back")
    eventually(lambda: any(job.id in line and m in line for line in stack.logs().splitlines() for m in ended))
    kill_tree(other)
    assert stack.admin.get(job.path).content == sealed
    job.ends_as_if_undisturbed(stack.admin)


@pytest.mark.slow
@on_celery
def test_jobs_go_on_without_the_api(stack, rig):
    job = rig()
    job.caught()
    kill_tree(stack.api)
    job.let_go()
    eventually(lambda: job.job.state == "sealed")
    stack.start_api()
    job.ends_as_if_undisturbed(stack.admin)


@on_celery
def test_a_result_waits_out_a_postgres_crash(stack, rig):
    job = rig()
    job.caught()
    stack.postgres.stop()
    try:
        job.let_go()
        eventually(lambda: "could not be stored yet" in stack.logs())
        for refused in (stack.admin.post("/v1/sweeps", json=TINY_SWEEP), stack.http.get("/readyz")):
            assert (refused.status_code, refused.json()["code"]) == (503, "database-unavailable")
        assert stack.http.get("/healthz").is_success
        assert "Traceback" not in stack.shell.run("jobs", status=3, CLDD_URL="").stderr
    finally:
        stack.postgres.start()
    job.ends_as_if_undisturbed(stack.admin)
    assert len(job.starts()) == 1


@on_celery
def test_duplicate_and_lost_messages_change_nothing(stack, rig):
    job = rig()
    job.caught()
    with celery_app(Settings(broker_url=stack.redis.url)) as app:
        for flush in (True, False):
            for _ in range(20):
                app.send_task(TASK)
            if flush:
                stack.redis.command("FLUSHALL")
    job.ends_as_if_undisturbed(stack.admin)
    assert len(job.starts()) == 1
    eventually(lambda: stack.redis.command("LLEN", QUEUE) == 0)


@on_celery
def test_a_job_is_accepted_and_finished_while_redis_is_down(stack):
    stack.redis.stop()
    try:
        sent = stack.admin.post("/v1/sweeps", json=TINY_SWEEP)
        assert sent.status_code == 202
        assert stack.admin.get(sent.headers["location"], params={"wait": 60}).status_code == 200
    finally:
        stack.redis.start()
    with celery_app(Settings(broker_url=stack.redis.url)) as app:
        app.send_task(TASK)
    eventually(lambda: stack.redis.command("LLEN", QUEUE) == 0)  # the worker is listening again


@both
def test_logs_are_json_with_ids_and_without_secrets(stack, rig):
    job, developer = rig("nothing"), stack.user()
    job.ends_as_if_undisturbed(stack.admin)
    headers = {"Authorization": f"Bearer {stack.admin.token}", "X-Request-ID": "build-41"}
    assert stack.http.get(job.path, headers=headers).headers["x-request-id"] == "build-41"
    stack.http.get(f"/{developer.token}?token={developer.token}", headers={"X-Request-ID": developer.token})

    eventually(lambda: '"route": "other"' in stack.logs())
    assert not [user for user in (stack.admin, developer) if user.token in stack.logs()]
    lines = [json.loads(line) for line in stack.logs().splitlines() if job.id in line]
    (request,) = (line for line in lines if line.get("request_id") == "build-41")
    assert request.items() >= {"report_id": job.id, "route": "/v1/reports/{report_id}", "status": 200}.items()
    assert [line["unit"] for line in lines if line["message"] == "Unit finished."] == [0, 1, 2, 3, 4]


@pytest.mark.slow
@on_celery
def test_another_version_waits_while_the_first_lives_and_then_starts_the_job_again(stack, rig):
    job = rig()
    job.caught()
    # It judges the other's silence by its own lease, which is long enough for a busy machine.
    old, stack.workers[0] = stack.supervisor, stack.start_worker(RIGGED_VERSION="9.9", CLDD_LEASE_SECONDS="3")
    its_own = rig("nothing")
    assert {row["version"] for row in its_own.rows(stack.admin)} == {"9.9"}
    assert job.starts(3) == []

    kill_tree(old)
    job.let_go()
    assert [row["version"] for row in job.rows(stack.admin)] == ["9.9"] * 5
    assert stack.admin.get(job.path).json()["versions"]["cldd-service"] == "9.9"
    assert job.actions(stack.admin) == ["rigged.submitted", "job.restarted", "report.sealed"]


@pytest.mark.slow
@on_celery
def test_a_process_frozen_inside_a_postgres_transaction_loses_its_locks(stack):
    def freeze():
        with ledger.locked(stack.db):
            assert stack.user().get("/v1/jobs").is_success  # making the user needs the same lock

    with pytest.raises(Unavailable):
        freeze()
