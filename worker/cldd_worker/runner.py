"""Claim, run, commit: the one step that every worker repeats."""

import logging
import math
import time
from collections.abc import Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import Any, NamedTuple, Protocol

import sqlalchemy as sa

from cldd_core import logs
from cldd_core.registry import runtimes, sealing
from cldd_core.settings import Settings
from cldd_core.store import queue
from cldd_core.store.database import Database
from cldd_core.store.failures import Outage
from cldd_core.store.queue import Claim
from cldd_core.store.tables import jobs
from cldd_worker import runtime
from cldd_worker.attention import EVERY_JOB, Attention
from cldd_worker.tasks import (
    Assembled,
    Computed,
    Crashed,
    Failed,
    Interrupted,
    Outcome,
    Starved,
    Task,
    Unsettled,
    Upgraded,
    unexpected,
)

WATCH_EVERY_SECONDS = 0.2
BEATS_PER_LEASE = 4
LEASES_OF_SILENCE = 2  # after which a version is taken to have no workers

log = logging.getLogger(__name__)


class Process(Protocol):
    def submit(self, task: Task) -> Future[Outcome]: ...

    def is_frozen(self) -> bool: ...

    def kill(self) -> None: ...


class Taken(NamedTuple):
    held: Claim
    job: Any


class Runner:
    def __init__(
        self, db: Database, settings: Settings, process: Process, attention: Attention = EVERY_JOB
    ) -> None:
        self._db, self._settings, self._process, self._attention = db, settings, process, attention
        self._runtime: str | None = None
        self._announced = self._renewed = -math.inf
        self._stop_by = math.inf

    def work(self, at_most: float = math.inf) -> int:
        """Run units until there is none, the database is out or this runner is stopping. Returns how many."""
        count, taken = 0, None
        while count < at_most and (taken := taken or self._look_for_work()):
            count += 1
            started = self._renewed = time.monotonic()
            with logs.about(report_id=taken.held.job_id, unit=taken.held.position):
                outcome = self._attempt(taken.held, taken.job)
                with logs.about(seconds=round(time.monotonic() - started, 3)):
                    taken = self._conclude(taken, outcome, go_on=count < at_most)
        return count

    def step(self) -> bool:
        return bool(self.work(at_most=1))

    def stop_within(self, seconds: float) -> None:
        """Claim nothing more, and hand back the unit in hand unless it finishes in time."""
        self._stop_by = min(self._stop_by, time.monotonic() + seconds)

    @property
    def runtime(self) -> str:
        return self._runtime or runtime.identity()

    @property
    def _stopping(self) -> bool:
        return self._stop_by < math.inf

    def _look_for_work(self) -> Taken | None:
        if self._stopping:
            return None
        try:
            self._keep_in_touch()
            with self._db.write() as tx:
                return self._claim(tx)
        except Outage as outage:
            log.warning("No unit could be claimed. %s", outage.detail)
            return None

    def _claim(self, tx: sa.Connection) -> Taken | None:
        held = queue.claim(tx, self.runtime, self._settings.lease_seconds, self._attention.jobs)
        if held is None:
            return None
        return Taken(held, tx.execute(sa.select(jobs).where(jobs.c.id == held.job_id)).one())

    def _attempt(self, held: Claim, job: Any) -> Outcome:
        if held.lapses >= self._settings.unit_lapses:
            advice = "Workers may be short of memory, or cut off from the database."
            return Failed(f"{held} was started {held.lapses} times and never finished. {advice}")
        try:
            results = self._results(job.id) if held.spec is None else ()
            running = self._process.submit(Task(self.runtime, job.kind, job.plan, held.spec, results))
        except Outage as outage:
            return Starved(outage.detail)
        except OSError as error:
            return Crashed(f"could not start ({error.strerror})")
        started = time.monotonic()
        with suppress(Outage):
            self._keep_in_touch()  # overlaps with the unit's computation
        while not wait([running], WATCH_EVERY_SECONDS).done:
            if ending := self._reason_to_end(held, time.monotonic() - started):
                self._process.kill()
                return ending
        return running.result()

    def _results(self, job_id: str) -> Sequence[bytes]:
        with self._db.read() as tx:
            return queue.results(tx, job_id)

    def _reason_to_end(self, held: Claim, elapsed: float) -> Outcome | None:
        if self._process.is_frozen():
            return Interrupted("Its process was frozen.")
        if time.monotonic() > self._stop_by:
            return Interrupted("The worker is stopping.")
        if not self._still_holds(held):
            return Interrupted("Its job was stopped, or another worker has the unit.")
        if elapsed > self._settings.unit_seconds:
            return Failed(f"{held} ran for more than {self._settings.unit_seconds:g} s (CLDD_UNIT_SECONDS).")
        return None

    def _still_holds(self, held: Claim) -> bool:
        """Renew the lease if due. In an outage, keep working: the fencing number guards the commit."""
        if self._is_due(self._renewed):
            self._renewed = time.monotonic()
            with suppress(Outage):
                with self._db.write() as tx:
                    if not queue.renew(tx, held, self._settings.lease_seconds):
                        return False
                self._keep_in_touch()
        return True

    def _keep_in_touch(self) -> None:
        if self._is_due(self._announced):
            runtimes.announce(self._db, self.runtime)
            silence = LEASES_OF_SILENCE * self._settings.lease_seconds
            for report_id in runtimes.adopt_abandoned(self._db, self.runtime, silence):
                with logs.about(report_id=report_id):
                    log.warning("%s was begun by another version, and starts again.", report_id)
            self._announced = time.monotonic()

    def _is_due(self, last: float) -> bool:
        return time.monotonic() - last >= self._settings.lease_seconds / BEATS_PER_LEASE

    def _conclude(self, taken: Taken, outcome: Outcome, go_on: bool) -> Taken | None:
        """Record the outcome, waiting out an outage so that finished work is not done again."""
        while True:
            try:
                if not isinstance(outcome, Computed):
                    self._record(taken.held, taken.job.team, outcome)
                    return None
                with self._db.write() as tx:  # one transaction for both, since each waits for the disk
                    stored = queue.commit(tx, taken.held, self.runtime, outcome.result)
                    following = self._claim(tx) if go_on and not self._stopping else None
                log.info("Unit finished." if stored else "Result dropped: the claim had ended.")
                return following
            except Outage as outage:
                log.warning("The outcome could not be stored yet. %s", outage.detail)
                if time.monotonic() > self._stop_by or not self._still_holds(taken.held):
                    return None
                time.sleep(1)
            except Exception as error:  # the database refuses this very result, so waiting would not help
                if not isinstance(outcome, Computed | Assembled):
                    raise
                outcome = unexpected(error)

    def _record(self, held: Claim, team: str, outcome: Outcome) -> None:
        match outcome:
            case Assembled(report, rows, detail):
                sealed = sealing.seal(self._db, held, team, report, rows, detail)
                log.info("Report sealed." if sealed else "Report dropped: the claim had ended.")
            case Unsettled(needed):
                with self._db.write() as tx:
                    queue.go_on(tx, held, team, needed)
            case Failed(cause, traceback):
                if sealing.fail(self._db, held, team, cause):
                    log.log(
                        logging.ERROR if traceback else logging.INFO, "Job failed. %s", traceback or cause
                    )
            case Crashed(how) if held.crashes + 1 >= self._settings.unit_attempts:
                cause = f"{held} was tried {held.crashes + 1} times, and its process {how}."
                self._record(held, team, Failed(f"{cause} The worker may be short of memory."))
            case Crashed(how):
                with self._db.write() as tx:
                    queue.release_crashed(tx, held)
                log.warning("A unit's process %s. The unit will be tried again.", how)
            case Interrupted(why):
                with self._db.write() as tx:
                    queue.release(tx, held)
                log.info("Unit handed back. %s", why)
            case Starved(why):  # waiting for the lease to expire delays and limits retries
                log.warning("The unit will be tried again when its lease runs out. %s", why)
            case Upgraded(installed):
                self._runtime, self._announced = installed, -math.inf
                self._record(held, team, Interrupted("Another version has been installed."))
