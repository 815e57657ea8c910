"""The service behind the real programs that hosts put around it, and through their restarts."""

import os
import signal
import socket
import ssl
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import httpx2 as httpx
import psutil
import psycopg
import pytest

from cldd_core.client import Client
from cldd_core.errors import TooLarge, Unavailable
from cldd_core.settings import Settings
from cldd_core.store.database import Database
from cldd_worker.celery_driver import QUEUE, CeleryPublisher, require_broker
from tests.support.fixtures import in_process
from tests.support.processes import has_ended
from tests.support.rigs import RIGGED_PATH, Rig
from tests.support.servers import Postgres, Redis, eventually, free_port, nginx, pgbouncer, self_signed
from tests.support.service import SOUND, TINY_SWEEP, User
from tests.support.synthetic import add_book, as_csv, loans

OPERATIONS = Path(__file__).parents[2] / "docs/tasks/operations.md"


def holds_up(service):
    """Eighty requests from eight callers, and then a job."""
    user = service.user()

    def add(number):
        return user.post("/v1/policies", json={"name": f"p{number}", "recipe": SOUND}).status_code

    with ThreadPoolExecutor(8) as callers:
        assert set(callers.map(add, range(80))) == {201}
    job = user.add("sweeps", TINY_SWEEP)["report_id"]
    service.work()
    assert user.get(f"/v1/reports/{job}").status_code == 200
    assert service.user("admin").get("/v1/verification").json()["ok"]


@pytest.mark.slow
def test_behind_pgbouncer_in_transaction_mode(postgres, tmp_path):
    with pgbouncer(postgres, postgres.new_database()) as url, in_process(tmp_path, url) as service:
        holds_up(service)


def test_on_a_server_that_defaults_to_serializable_and_is_called_postgres(postgres, tmp_path):
    url = postgres.new_database()
    with psycopg.connect(url, autocommit=True) as admin:
        admin.execute(f"ALTER DATABASE {admin.info.dbname} SET default_transaction_isolation = serializable")
    with in_process(tmp_path, url.replace("postgresql:", "postgres:")) as service:
        holds_up(service)


def test_redis_over_tls_needs_a_trusted_certificate_for_its_own_name(tmp_path):
    (certificate, key), port = self_signed(tmp_path), free_port()
    tls = [
        "--tls-port",
        port,
        "--tls-cert-file",
        certificate,
        "--tls-key-file",
        key,
        "--tls-auth-clients",
        "no",
    ]
    with closing(Redis(*tls)):
        require_broker(Settings(broker_url=f"rediss://127.0.0.1:{port}/0?ssl_ca_certs={certificate}"))
        for address in (f"127.0.0.1:{port}/0", f"localhost:{port}/0?ssl_ca_certs={certificate}"):
            with pytest.raises(Unavailable) as refused:
                require_broker(Settings(broker_url=f"rediss://{address}"))
            assert "CERTIFICATE_VERIFY_FAILED" in str(refused.value.__cause__)


def test_another_programs_celery_settings_are_ignored(redis_server, monkeypatch):
    with closing(Redis()) as other:
        for name in ("BROKER_URL", "BROKER_WRITE_URL", "RESULT_BACKEND"):
            monkeypatch.setenv(f"CELERY_{name}", other.url)
        monkeypatch.setenv("CELERY_CONFIG_MODULE", "no_such_module")
        with closing(CeleryPublisher(Settings(broker_url=redis_server.url))) as publisher:
            publisher.wake(2)
        assert (redis_server.command("LLEN", QUEUE), other.command("DBSIZE")) == (2, 0)


@pytest.mark.slow
def test_the_server_and_a_worker_wait_for_the_database(shell, redis_server):
    with closing(Postgres()) as postgres, closing(Redis()) as other:
        shell.env |= {"CLDD_DATABASE_URL": postgres.new_database(), "CLDD_BROKER_URL": redis_server.url}
        shell.env |= {"CLDD_WORKERS": "1", "CELERY_BROKER_URL": other.url}
        shell.run("db", "upgrade")
        postgres.stop()
        port = free_port()
        shell.start("serve", "--port", port), shell.start("worker")
        logs = list(shell.folder.glob("*.log"))
        eventually(lambda: all("Waiting for the database" in log.read_text() for log in logs))
        postgres.start()
        shell.use_service(port)
        assert shell.json("sweep", shell.spec("sweep.json", TINY_SWEEP))["kind"] == "sweep"
        eventually(lambda: any("Worker ready" in log.read_text() for log in logs))
        assert other.command("DBSIZE") == 0


@pytest.mark.slow
def test_behind_nginx_with_https_and_a_sub_path(shell, tmp_path, monkeypatch):
    (certificate, key), outer, inner = self_signed(tmp_path), free_port(), free_port()
    public = shell.env["CLDD_PUBLIC_URL"] = f"https://127.0.0.1:{outer}/cldd"
    shell.serve("--workers", 1, port=inner)
    documented = OPERATIONS.read_text().partition("```nginx")[2].partition("```")[0]
    location = documented.replace(":8000", f":{inner}").replace("513m", "1m")
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    token, trusted = shell.env["CLDD_TOKEN"], ssl.create_default_context(cafile=certificate)
    with (
        nginx(tmp_path, outer, location, certificate, key),
        Client.at(public, token) as client,
        httpx.Client(verify=trusted) as browser,
    ):
        assert "<svg" in client.start("sweep", TINY_SWEEP).html()
        started = User(browser, token).post(f"{public}/v1/sweeps", json=TINY_SWEEP)
        assert User(browser, token).get(started.url.join(started.headers["Location"])).status_code == 200

        (tmp_path / "large.csv").write_bytes(as_csv(loans(0, 100_000)))
        with pytest.raises(TooLarge, match=r"proxy .* 2\.\d MiB.*client_max_body_size"):
            client.add_book(tmp_path / "large.csv", outcome="status", bad="bad")

        entered = browser.post(
            f"{public}/sign-in", data={"token": token}, headers={"Origin": f"https://127.0.0.1:{outer}"}
        )
        assert {"Secure", "HttpOnly", "Path=/cldd"} <= set(entered.headers["Set-Cookie"].split("; "))
        copy = {"Cookie": entered.headers["Set-Cookie"].partition(";")[0]}
        assert browser.get(f"{public}/jobs").status_code == 200
        browser.post(f"{public}/sign-out")
        assert not browser.cookies
        assert browser.get(f"{public}/jobs", headers=copy).status_code == 303


@pytest.mark.slow
def test_sigterm_answers_long_polls_and_uploads_so_that_clients_try_again(shell, redis_server):
    shell.env["CLDD_BROKER_URL"] = redis_server.url  # with no worker, so the job stays running
    server = shell.serve()
    with httpx.Client(base_url=shell.env["CLDD_URL"], timeout=60) as http, ThreadPoolExecutor(10) as callers:
        admin = User(http, shell.env["CLDD_TOKEN"])
        job = admin.add("sweeps", TINY_SWEEP)["report_id"]
        polls = [callers.submit(admin.get, f"/v1/reports/{job}?wait=300") for _ in range(10)]
        with socket.create_connection(("127.0.0.1", http.base_url.port)) as unfinished:
            headers = f"Host: test\r\nAuthorization: Bearer {admin.token}\r\nContent-Length: 999"
            unfinished.sendall(
                f"POST /v1/books HTTP/1.1\r\n{headers}\r\nContent-Type: "
                f"multipart/form-data; boundary=b\r\n\r\n".encode()
            )
            eventually(lambda: len(psutil.Process(server.pid).net_connections()) > 11)
            assert admin.get("/v1/jobs").is_success
            server.terminate()
            assert {poll.result().status_code for poll in polls} == {202}
            assert unfinished.recv(1000).startswith(b"HTTP/1.1 503")
    assert server.wait(60) in (0, -signal.SIGTERM)


@pytest.mark.slow
def test_a_server_killed_during_an_upload_leaves_no_file_and_no_reader(shell, tmp_path):
    (temporary := tmp_path / "temporary").mkdir()
    shell.env["TMPDIR"] = str(temporary)
    server = shell.serve("--workers", 1)

    def readers():
        children = psutil.Process(server.pid).children()
        return [
            child
            for child in children
            if any(str(temporary) in str(fd.readlink()) for fd in Path(f"/proc/{child.pid}/fd").iterdir())
        ]

    with httpx.Client(base_url=shell.env["CLDD_URL"], timeout=60) as http, ThreadPoolExecutor(1) as caller:
        upload = caller.submit(add_book, User(http, shell.env["CLDD_TOKEN"]), count=300_000)
        (reader,) = eventually(readers, ignoring=OSError)
        assert not list(temporary.iterdir())
        server.kill()
        server.wait()
        assert isinstance(upload.exception(), httpx.TransportError)
    eventually(lambda: has_ended(reader))
    assert not list(temporary.iterdir())


@pytest.mark.slow
def test_an_abandoned_local_job_delays_no_other(shell, tmp_path):
    shell.env |= {"CLDD_WORKERS": "1", "CLDD_DATABASE_URL": f"sqlite:///{tmp_path / 'db'}"}
    shell.env["PYTHONPATH"] = os.pathsep.join([RIGGED_PATH, *sys.path])
    shell.run("db", "upgrade")
    with closing(Database(shell.env["CLDD_DATABASE_URL"])) as db:
        abandoned = Rig(db, tmp_path / "job", "wait")
        command = shell.start("report", abandoned.id)
        abandoned.caught()
        command.send_signal(signal.SIGINT)
        command.wait(60)
        assert f"cldd cancel {abandoned.id}" in next(shell.folder.glob("*.log")).read_text()
        assert shell.json("sweep", shell.spec("sweep.json", TINY_SWEEP))["kind"] == "sweep"
        assert (len(abandoned.starts()), abandoned.job.state) == (1, "running")
        abandoned.let_go()
        assert shell.json("report", abandoned.id)["id"] == abandoned.id


@pytest.mark.parametrize(
    "program",
    [
        "connect().start('sweep', SWEEP).wait(progress=False)",
        pytest.param(
            "connect().start('sweep', SWEEP | {'replicates': 1000}); time.sleep(2)", marks=pytest.mark.slow
        ),
        pytest.param(
            "with connect() as cldd: cldd.start('sweep', SWEEP).wait(False)", marks=pytest.mark.slow
        ),
    ],
)
def test_a_program_ends_cleanly_however_it_connects(shell, program):
    code = f"import time\nfrom cldd_service import connect\nSWEEP = {TINY_SWEEP}\n{program}"
    done = subprocess.run(
        [sys.executable, "-c", code],
        env=shell.env | {"CLDD_WORKERS": "1"},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert (done.returncode, done.stderr) == (0, "")
