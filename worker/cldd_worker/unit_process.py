"""Managing the child process that runs units. Unlike a thread, it can be stopped inside native code."""

import os
import pickle
import signal
import subprocess
import sys
from concurrent.futures import Future
from contextlib import suppress
from functools import partial

from cldd_core.settings import Settings
from cldd_worker.line import Line
from cldd_worker.runtime import ONE_THREAD
from cldd_worker.tasks import Crashed, Outcome, Task


class UnitProcess:
    """Started when first needed, kept between units, and replaced whenever it has died."""

    def __init__(self, settings: Settings) -> None:
        self._environment = {**os.environ, **settings.environment(), **ONE_THREAD}
        self._child: subprocess.Popen[bytes] | None = None
        # Linux ends the child when the thread that started it exits, so use one long-lived thread.
        self._line = Line("unit-process")

    def start(self) -> subprocess.Popen[bytes]:
        if self._child is None or self._child.poll() is not None:
            self.kill()
            self._child = self._line.submit(self._spawn).result()
        return self._child

    def submit(self, task: Task) -> Future[Outcome]:
        return self._line.submit(partial(_exchange, self.start(), task))

    def is_frozen(self) -> bool:
        if self._child and hasattr(os, "waitid"):
            with suppress(ChildProcessError):
                return os.waitid(os.P_PID, self._child.pid, os.WSTOPPED | os.WNOHANG | os.WNOWAIT) is not None
        return False

    def kill(self) -> None:
        child, self._child = self._child, None
        if child:
            child.kill()
            self._line.submit(partial(_reap, child)).result()

    def close(self) -> None:
        self.kill()
        self._line.close()

    def _spawn(self) -> subprocess.Popen[bytes]:
        # Not multiprocessing, which would import the user's main script again in each child.
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "cldd_worker.unit_main"],
            env=self._environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,  # Ctrl-C goes to the parent, which decides what becomes of the unit
        )


def _exchange(child: subprocess.Popen[bytes], task: Task) -> Outcome:
    assert child.stdin
    assert child.stdout
    try:
        pickle.dump(task, child.stdin)
        child.stdin.flush()
        outcome: Outcome = pickle.load(child.stdout)
    except OSError, EOFError, pickle.UnpicklingError:
        status = child.wait()
        return Crashed(
            f"exited with status {status}" if status >= 0 else f"died ({signal.strsignal(-status)})"
        )
    return outcome


def _reap(child: subprocess.Popen[bytes]) -> None:
    with suppress(BrokenPipeError), child:  # leaving the block closes its pipes
        child.wait()


_early: list[UnitProcess] = []


def start_early(settings: Settings) -> None:
    """Start unit processes now, so that their imports overlap with the command's own."""
    for _ in range(settings.workers):
        _early.append(UnitProcess(settings))
        _early[-1].start()


def obtain(settings: Settings) -> UnitProcess:
    return _early.pop(0) if _early else UnitProcess(settings)
