"""A fixed number of runners on this machine, each with a process of its own."""

import logging
import os
import threading
from queue import Empty, LifoQueue

from cldd_core.settings import Settings
from cldd_core.store.database import Database
from cldd_worker import unit_process
from cldd_worker.attention import EVERY_JOB, Attention
from cldd_worker.runner import Runner

log = logging.getLogger(__name__)


class Slots:
    def __init__(self, db: Database, settings: Settings, attention: Attention = EVERY_JOB) -> None:
        self._drain_seconds = settings.drain_seconds
        self._draining = False
        self._processes = [unit_process.obtain(settings) for _ in range(settings.workers)]
        self._runners = [Runner(db, settings, process, attention) for process in self._processes]
        self._idle: LifoQueue[Runner] = LifoQueue()  # reuse the latest runner, whose process is warm
        for runner in reversed(self._runners):
            self._idle.put(runner)

    def work(self) -> None:
        """Run units on this thread until none is left. Returns at once if every runner is busy."""
        try:
            runner = self._idle.get_nowait()
        except Empty:
            return
        try:
            runner.work()
        except Exception:
            log.exception("A runner failed. Its lease will run out, and the unit will be tried again.")
        finally:
            self._idle.put(runner)

    def wake(self, units: int) -> None:
        for _ in range(min(units, self._idle.qsize())):
            threading.Thread(target=self.work, name="runner", daemon=True).start()

    def begin_draining(self) -> None:
        if self._draining:
            return
        self._draining = True
        for runner in self._runners:
            runner.stop_within(self._drain_seconds)
        log.info("Draining process %s: units in hand have %g s to finish.", os.getpid(), self._drain_seconds)

    def close(self) -> None:
        self.begin_draining()
        for _ in self._runners:
            self._idle.get()
        for process in self._processes:
            process.close()
