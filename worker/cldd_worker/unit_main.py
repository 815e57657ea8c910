"""The program inside a `UnitProcess`: tasks on standard input, outcomes on standard output."""

import ctypes
import gc
import os
import pickle
import signal
import sys
import threading
from functools import cached_property
from importlib import import_module
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any

from cldd_worker import runtime
from cldd_worker.tasks import Task, perform

if TYPE_CHECKING:
    from cldd_core.jobs import Inputs

PR_SET_PDEATHSIG = 1
MEMORY_SETTING, MEMORY_GIB = "CLDD_UNIT_MEMORY_GIB", 8
# Preload what nearly every job needs, while the process waits for its first task.
PRELOADED = ("cldd_core.frontier.sweep",)


class _InputsOnDemand:
    """Opens the database on first use, since most units read nothing stored."""

    @cached_property
    def _stored(self) -> Inputs:
        from cldd_core.registry.inputs import StoredInputs
        from cldd_core.settings import Settings
        from cldd_core.store.database import Database

        return StoredInputs(Database(Settings().resolved_database_url()), runtime.identity())

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stored, name)


def main() -> None:
    # A service manager signals every process at once. The parent drains, and then ends this one.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    if sys.platform == "linux":  # unlike `_listen`, this works while native code holds the interpreter
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
        _limit_memory()
    outcomes = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # libraries print
    tasks: SimpleQueue[Task] = SimpleQueue()
    threading.Thread(target=_listen, args=(tasks,), daemon=True).start()
    _load()
    inputs = _InputsOnDemand()
    while True:
        pickle.dump(perform(tasks.get(), inputs), outcomes)
        outcomes.flush()


def _limit_memory() -> None:
    """Past the limit an allocation fails in this process, and the system ends no other to make room."""
    import resource

    asked = int(float(os.environ.get(MEMORY_SETTING) or MEMORY_GIB) * 2**30)
    hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
    resource.setrlimit(
        resource.RLIMIT_DATA, (asked if hard == resource.RLIM_INFINITY else min(asked, hard), hard)
    )


def _load() -> None:
    runtime.identity()  # read now, so that it describes the code that is loaded next
    gc.disable()  # imports make many objects and no garbage
    for module in PRELOADED:
        import_module(module)
    gc.freeze()
    gc.set_threshold(50_000)  # learners load their libraries later
    gc.enable()


def _listen(tasks: SimpleQueue[Task]) -> None:
    try:
        with os.fdopen(os.dup(0), "rb") as incoming:
            while True:
                tasks.put(pickle.load(incoming))
    finally:
        os._exit(0)  # the parent has gone


if __name__ == "__main__":
    main()
