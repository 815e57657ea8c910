"""Reading tables and drawing pages in child processes of the server.

In a thread, either would hold Python's interpreter lock against every quick request. A child also gives
its memory back, and takes only its own request with it if a native reader crashes.
"""

import os
import pickle
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from typing import IO, Any

from cldd_core.errors import BadInput, CLDDError, Unavailable
from cldd_core.settings import Settings
from cldd_core.store.database import Database

KEPT_UP_TO_BYTES = 16 * 2**20
"""A child that has read a larger file is ended, since its memory would stay high."""


@dataclass(frozen=True)
class Attached:
    """Stands for a file among a call's arguments. Its bytes follow the call."""

    size: int


class Errands:
    """Calls are made in the caller's own thread except inside `apart`."""

    def __init__(self) -> None:
        self._environment: dict[str, str] | None = None
        self._idle: list[subprocess.Popen[bytes]] = []
        self._children: set[subprocess.Popen[bytes]] = set()
        self._lock = threading.Lock()

    @property
    def in_children(self) -> bool:
        return self._environment is not None

    @contextmanager
    def apart(self, environment: dict[str, str]) -> Iterator[None]:
        self._environment = {**os.environ, **environment}
        try:
            yield
        finally:
            with self._lock:
                self._environment, self._idle = None, []
            for child in list(self._children):
                self._end(child)

    def run[Result](
        self, call: Callable[..., Result], *args: object, file: IO[bytes] | None = None
    ) -> Result:
        """`call` is a function that a child can import. `file`, if given, is one of `args`."""
        if not self.in_children:
            return call(*args)
        size = file.seek(0, os.SEEK_END) if file else 0
        sent = [Attached(size) if file and arg is file else arg for arg in args]
        child, kept = self._obtain(), False
        try:
            failure, result = _exchange(child, (call, sent), file)
            kept = size <= KEPT_UP_TO_BYTES
        finally:
            if kept:
                self._idle.append(child)
            else:
                self._end(child)
        if failure:
            raise failure
        return result  # type: ignore[no-any-return]

    def _obtain(self) -> subprocess.Popen[bytes]:
        with self._lock:
            while self._idle:
                if (child := self._idle.pop()).poll() is None:
                    return child
                self._end(child)
            child = subprocess.Popen(
                [sys.executable, "-P", "-m", "cldd_service.errand_main"],
                env=self._environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                start_new_session=True,  # Ctrl-C is for the server, which lets requests finish
            )
            self._children.add(child)
            return child

    def _end(self, child: subprocess.Popen[bytes]) -> None:
        self._children.discard(child)
        child.kill()
        with suppress(BrokenPipeError), child:  # leaving the block closes its pipes
            child.wait()


def with_database[Result](use_case: Callable[..., Result], *args: object) -> Result:
    """For a child to call, since a connection cannot be sent to it."""
    with closing(Database(Settings().resolved_database_url())) as db:
        return use_case(db, *args)


def _exchange(child: subprocess.Popen[bytes], call: object, file: IO[bytes] | None) -> Any:
    assert child.stdin
    assert child.stdout
    try:
        pickle.dump(call, child.stdin)
        if file:
            file.seek(0)
            shutil.copyfileobj(file, child.stdin, 2**20)
        child.stdin.flush()
        return pickle.load(child.stdout)
    except BrokenPipeError, EOFError, pickle.UnpicklingError:
        raise _died(child.wait(), reading=file is not None) from None


def _died(status: int, reading: bool) -> CLDDError:
    how = f"exited with status {status}" if status >= 0 else f"died ({signal.strsignal(-status)})"
    if reading and -status in (signal.SIGSEGV, signal.SIGABRT, signal.SIGFPE):
        remedy = "The file is probably damaged. Save the table again."
        return BadInput(f"The file's reader {how}.", field="file", remedy=remedy, code="unreadable-file")
    remedy = "Send it again. If this recurs, the service may be short of memory."
    return Unavailable(f"The process at work on this request {how}.", remedy=remedy, code="process-died")
