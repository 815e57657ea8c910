"""Keeps workers awake for as long as the database has units for them."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

from cldd_core.settings import Settings
from cldd_core.store import queue
from cldd_core.store.database import Database
from cldd_worker.local_pool import LocalPool

LOOK_EVERY_SECONDS = 1.0
WAKE_AT_MOST = 32

log = logging.getLogger(__name__)


class Driver(Protocol):
    def wake(self, units: int) -> None: ...

    def close(self) -> None: ...


class Dispatcher:
    """A lost message, a dead worker and a lapsed lease all look the same here: a unit nobody holds."""

    def __init__(self, db: Database, settings: Settings) -> None:
        self._db, self._settings = db, settings
        self._nudged, self._stopping = threading.Event(), threading.Event()

    def nudge(self) -> None:
        """Look now rather than at the next tick. It never blocks, so a submission cannot wait on Redis."""
        self._nudged.set()

    @contextmanager
    def running(self) -> Iterator[None]:
        thread = threading.Thread(target=self._dispatch, name="dispatcher", daemon=True)
        thread.start()
        try:
            yield
        finally:
            self._stopping.set()
            self._nudged.set()
            thread.join()

    def _dispatch(self) -> None:
        driver = self._driver()
        while not self._stopping.is_set():
            self._nudged.wait(LOOK_EVERY_SECONDS)
            self._nudged.clear()
            try:
                with self._db.read() as tx:
                    units = queue.count_claimable(tx, WAKE_AT_MOST)
                if units and not self._stopping.is_set():
                    driver.wake(units)
            except Exception:
                log.exception("Workers could not be woken. The next tick tries again.")
        driver.close()

    def _driver(self) -> Driver:
        if self._settings.broker_url is None:
            return LocalPool(self._settings)
        from cldd_worker.celery_driver import CeleryPublisher

        return CeleryPublisher(self._settings)
