"""Both runtimes, on real processes. The Celery one is started with docker-compose.yml's own commands."""

import json
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.processes import Shell, kill_tree
from tests.support.servers import eventually, free_port, program
from tests.support.service import SOUND, quick_standard

ROOT = Path(__file__).parents[2]
PASSWORDS = {"POSTGRES_PASSWORD": "one", "REDIS_PASSWORD": "two"}


def compose_config(environment):
    command = [program("docker-compose"), "--env-file", "/dev/null", "config", "--format", "json"]
    return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)


@pytest.fixture(scope="module")
def services():
    return json.loads(compose_config(PASSWORDS).stdout)["services"]


def test_compose_has_no_default_secret_no_root_and_a_check_on_each_server(services):
    for missing in PASSWORDS:
        refused = compose_config({name: value for name, value in PASSWORDS.items() if name != missing})
        assert refused.returncode != 0
        assert missing in refused.stderr
    assert set(services) == {"migrate", "api", "worker", "postgres", "redis"}
    assert all("healthcheck" in service for name, service in services.items() if name != "migrate")
    assert all(service.get("user") or service.get("build") for service in services.values())
    assert "\nUSER cldd\n" in (ROOT / "Dockerfile").read_text()


def sweep_spec(shell, real_data):
    book = shell.json(
        "book", "add", real_data / "hmeq.csv", "--outcome", "BAD", "--bad", 1, "--amount", "LOAN"
    )
    sweep = {
        "recipe": {"learner": {"kind": "xgboost", "params": {"n_estimators": 30, "subsample": 0.8}}},
        "compare": [{"kind": "retrain"}],
        "worlds": [{"kind": "scm"}, {"kind": "book", "book_id": book["id"]}],
        "severities": [0, 0.4],
        "replicates": 12,
        "applicants": 1000,
    }
    return shell.spec("sweep.json", sweep)


def test_rows_are_identical_across_runtimes_worker_counts_and_a_restart(
    tmp_path, services, postgres, redis_server, real_data
):
    with closing(Shell(tmp_path / "local", CLDD_WORKERS="1", CLDD_LEASE_SECONDS="2")) as local:
        spec = sweep_spec(local, real_data)
        interrupted = local.start("sweep", spec)
        log = local.folder / "sweep-0.log"
        eventually(lambda: log.read_text().count("/24") >= 2)
        kill_tree(interrupted)
        assert local.json("jobs")[0]["state"] == "running"
        local.run("sweep", spec, "--csv", "rows.csv")

    addresses = {"CLDD_DATABASE_URL": postgres.new_database(), "CLDD_BROKER_URL": redis_server.url}
    optional = {"CLDD_METRICS_TOKEN", "CLDD_WEBHOOK_URL", "CLDD_WEBHOOK_SECRET"}
    assert {*addresses, *optional} == set(services["worker"]["environment"])
    with closing(Shell(tmp_path / "celery", CLDD_WORKERS="1", **addresses)) as stack:
        port = free_port()
        here = {"0.0.0.0": "127.0.0.1", "8000": port}
        stack.run(*services["migrate"]["command"])
        stack.start(*(here.get(word, word) for word in services["api"]["command"]))
        for _ in range(2):
            stack.start(*services["worker"]["command"])
        stack.use_service(port)
        stack.run(*services["worker"]["healthcheck"]["test"][2:])

        stack.run("sweep", sweep_spec(stack, real_data), "--csv", "rows.csv")
        stack.run("standard", "add", stack.spec("standard.json", quick_standard()))
        policy = stack.spec("policy.json", {"name": "sound", "recipe": SOUND})
        stack.run("qualify", policy, "--standard", "quick")
        stack.run("gate", policy, "--standard", "quick")
        assert stack.json("verify")["checked"]["reports"] == 2

    assert (local.folder / "rows.csv").read_bytes() == (stack.folder / "rows.csv").read_bytes()
