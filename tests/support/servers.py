"""Real Postgres and Redis servers that tests own, on free loopback ports."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
import time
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
    found = shutil.which(name, path=os.pathsep.join([*debian, os.environ["PATH"]]))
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
    def __init__(self):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.start()

    def start(self):
        command = [program("redis-server"), "--port", str(self.port), "--bind", "127.0.0.1", "--save", ""]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        eventually(lambda: self.command("PING"), ignoring=redis.ConnectionError)

    def command(self, *words):
        with redis.Redis.from_url(self.url) as client:
            return client.execute_command(*words)

    def stop(self):
        self.process.kill()
        self.process.wait()

    close = stop
