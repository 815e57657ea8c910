"""The `cldd` command as users run it."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx2 as httpx
import psutil

from tests.support.servers import eventually, free_port

CLDD = Path(sys.executable).with_name("cldd")


class Shell:
    """A working folder, an environment, and the processes started in them."""

    def __init__(self, folder, cldd=CLDD, **variables):
        folder.mkdir(exist_ok=True)
        self.folder, self.cldd, self._started = folder, cldd, []
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("CLDD_")}
        self.env = {**inherited, "CLDD_HOME": str(folder / "home"), **variables}

    def run(self, *words, status=0, **variables):
        done = subprocess.run(
            [self.cldd, *map(str, words)],
            env=self.env | variables,
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=300,
        )
        expected = status if isinstance(status, tuple) else (status,)
        assert done.returncode in expected, f"{words} exited {done.returncode}:\n{done.stdout}\n{done.stderr}"
        return done

    def json(self, *words, **options):
        return json.loads(self.run(*words, "--json", **options).stdout)

    def spec(self, name, content):
        (self.folder / name).write_text(json.dumps(content))
        return name

    def start(self, *words, **variables):
        with (self.folder / f"{words[0]}-{len(self._started)}.log").open("wb") as log:
            command = [self.cldd, *map(str, words)]
            process = subprocess.Popen(
                command, env=self.env | variables, cwd=self.folder, stdout=log, stderr=log
            )
        self._started.append(process)
        return process

    def serve(self, *options, port=None):
        """Start the service, and point later commands at it as its first admin."""
        port = port or free_port()
        process = self.start("serve", "--port", port, *options)
        self.use_service(port)
        return process

    def use_service(self, port):
        url = f"http://127.0.0.1:{port}"
        eventually(lambda: httpx.get(f"{url}/readyz").is_success, ignoring=httpx.TransportError)
        token = Path(self.env["CLDD_HOME"], "admin-token").read_text().strip()
        self.env |= {"CLDD_URL": url, "CLDD_TOKEN": token}

    def close(self):
        for process in self._started:
            if process.poll() is None:
                kill_tree(process)


def kill_tree(process):
    """kill -9 a process that the test started, and its children."""
    for member in [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            member.kill()
    process.wait()


def has_ended(process):
    """For a `psutil.Process`. An orphan may stay a zombie where nothing adopts it."""
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
