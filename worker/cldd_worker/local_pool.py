"""The default driver: worker processes on this machine, which end with their parent."""

import os
import subprocess
import sys
from contextlib import suppress

from cldd_core.settings import Settings
from cldd_worker.runtime import ONE_THREAD


class LocalPool:
    """A byte on a child's standard input wakes it, and the end of that input stops it."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._children: list[subprocess.Popen[bytes]] = []

    def wake(self, units: int) -> None:
        """Start processes only once there is work for them, and replace any that have died."""
        for child in [child for child in self._children if child.poll() is not None]:
            self._children.remove(child)
            _stop(child)
        while len(self._children) < min(units, self._settings.workers):
            self._children.append(self._spawn())
        for child in self._children:
            assert child.stdin
            with suppress(BrokenPipeError):
                child.stdin.write(b".")

    def close(self) -> None:
        while self._children:
            _stop(self._children.pop())

    def _spawn(self) -> subprocess.Popen[bytes]:
        # Not multiprocessing, which would import the user's main script again in each child.
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "cldd_worker.local_process"],
            env={**os.environ, **self._settings.environment(), **ONE_THREAD},
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            bufsize=0,
            start_new_session=True,  # Ctrl-C goes to the parent, which then stops its children in order
        )


def _stop(child: subprocess.Popen[bytes]) -> None:
    assert child.stdin
    child.stdin.close()
    try:
        child.wait(5)
    except subprocess.TimeoutExpired:
        child.kill()
        child.wait()
