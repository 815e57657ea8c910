"""Keeps workers awake for as long as the database has units for them."""

import logging
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Protocol

from cldd_core.settings import Settings
from cldd_core.store import queue
from cldd_core.store.database import Database
from cldd_core.store.failures import Outage
from cldd_worker.attention import EVERY_JOB, Attention
from cldd_worker.slots import Slots

WAKE_AT_MOST = 32

log = logging.getLogger(__name__)


class Driver(Protocol):
    def wake(self, units: int) -> None: ...

    def close(self) -> None: ...


def driver_for(db: Database, settings: Settings, attention: Attention) -> Driver:
    if settings.broker_url is None:
        return Slots(db, settings, attention)
    from cldd_worker.celery_driver import CeleryPublisher

    return CeleryPublisher(settings)


class Dispatcher:
    """Wakes workers for unclaimed units, which covers lost messages, dead workers and expired leases."""

    def __init__(self, db: Database, look_every_seconds: float = 1, attention: Attention = EVERY_JOB) -> None:
        self._db, self._interval, self._attention = db, look_every_seconds, attention
        self._nudged, self._stopping = threading.Event(), threading.Event()

    def nudge(self) -> None:
        """Look now rather than at the next tick. It never blocks, so a submission cannot wait on Redis."""
        self._nudged.set()

    def attend(self, report_id: str) -> None:
        """Someone has started this job, or is waiting for it."""
        if self._attention.turn_to(report_id):
            self.nudge()

    @contextmanager
    def running(self, driver: Driver) -> Iterator[None]:
        thread = threading.Thread(target=self._dispatch, args=(driver,), name="dispatcher", daemon=True)
        thread.start()
        with closing(driver):
            try:
                yield
            finally:
                self._stopping.set()
                self._nudged.set()
                thread.join()

    def _dispatch(self, driver: Driver) -> None:
        while not self._stopping.is_set():
            self._nudged.wait(self._interval)
            self._nudged.clear()
            try:
                with self._db.read() as tx:
                    units = queue.count_claimable(tx, WAKE_AT_MOST, self._attention.jobs)
                if units and not self._stopping.is_set():
                    driver.wake(units)
            except Outage as outage:
                log.warning("The queue could not be read. %s", outage.detail)
            except Exception:
                log.exception("Workers could not be woken. The next tick tries again.")
