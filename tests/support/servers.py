"""Real Postgres, Redis, PgBouncer and nginx servers that tests own, on free loopback ports."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest
import redis


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(check, seconds=60, ignoring=()):
    """Poll until `check` returns something true, and return that."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            if result := check():
                return result
        except ignoring:
            pass
        assert time.monotonic() < deadline, f"Still not true after {seconds} s"
        time.sleep(0.05)


def program(name):
    """A program's path; Debian keeps the Postgres server off the PATH. Skips the test if it is missing."""
    debian = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
    found = shutil.which(name, path=os.pathsep.join([*debian, os.environ["PATH"], "/usr/sbin"]))
    return found or pytest.skip(f"{name} is not installed")


class Postgres:
    def __init__(self):
        initdb = program("initdb")
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="cldd-postgres-"))
        self._user = "nobody" if os.geteuid() == 0 else None  # Postgres will not run as root
        if self._user:
            shutil.chown(self.folder, self._user)
        self._run(initdb, "--username=cldd", "--auth=trust", "--no-sync", "--encoding=UTF8", "--no-locale")
        self.start()

    def start(self):
        options = f"-p {self.port} -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c fsync=off"
        self._run(program("pg_ctl"), "start", "--wait", "--log=log", f"--options={options}")

    def stop(self):
        """As a crash would: no checkpoint and no goodbye to clients."""
        self._run(program("pg_ctl"), "stop", "--wait", "--mode=immediate")

    def close(self):
        self.stop()
        shutil.rmtree(self.folder)

    def new_database(self):
        name = f"test_{secrets.token_hex(6)}"
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self._url(name)

    def _url(self, database):
        return f"postgresql://cldd@127.0.0.1:{self.port}/{database}"

    def _run(self, *command):
        subprocess.run(
            [*command, f"--pgdata={self.folder / 'data'}"],
            user=self._user,
            cwd=self.folder,
            stdout=subprocess.DEVNULL,
            check=True,
        )


class Redis:
    def __init__(self, *options):
        self.port, self._options = free_port(), list(map(str, options))
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.start()

    def start(self):
        command = [program("redis-server"), "--port", str(self.port), "--bind", "127.0.0.1", "--save", ""]
        self.process = subprocess.Popen([*command, *self._options], stdout=subprocess.DEVNULL)
        eventually(lambda: self.command("PING"), ignoring=redis.ConnectionError)

    def command(self, *words):
        with redis.Redis.from_url(self.url) as client:
            return client.execute_command(*words)

    def stop(self):
        self.process.kill()
        self.process.wait()

    close = stop


def self_signed(folder, name="IP:127.0.0.1"):
    """A certificate for loopback, and its key."""
    folder.mkdir(exist_ok=True)
    certificate, key = folder / "certificate", folder / "key"
    make = f"openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName={name}"
    subprocess.run([*make.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    return certificate, key


@contextmanager
def running(command, port, **options):
    """A server's process, from when it accepts connections."""
    with subprocess.Popen(command, **options) as process:
        try:
            eventually(
                lambda: socket.create_connection(("127.0.0.1", port)).close() is None, ignoring=OSError
            )
            yield process
        finally:
            process.terminate()


@contextmanager
def pgbouncer(postgres, url):
    """The same database's address behind PgBouncer in transaction mode."""
    port, file = free_port(), postgres.folder / "pgbouncer.ini"
    file.write_text(
        f"[databases]\n* = host=127.0.0.1 port={postgres.port} user=cldd\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n"
        "pool_mode = transaction\ndefault_pool_size = 4\nserver_round_robin = 1\n"
    )
    user = "nobody" if os.geteuid() == 0 else None
    with running([program("pgbouncer"), "--quiet", file], port, user=user):
        yield url.replace(f":{postgres.port}/", f":{port}/")


@contextmanager
def nginx(folder, port, location, certificate, key):
    """HTTPS on `port`, with this `location` block."""
    temporary = "".join(
        f"{use}_temp_path {use};" for use in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid nginx.pid; events {{}} http {{ access_log off; {temporary}"
        f"server {{ listen 127.0.0.1:{port} ssl; ssl_certificate {certificate}; ssl_certificate_key {key};"
        f"{location} }} }}"
    )
    with running([program("nginx"), "-p", folder, "-c", "nginx.conf", "-e", "nginx.log"], port):
        yield
