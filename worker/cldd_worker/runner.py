"""Claim, run, commit: the one step that both drivers repeat."""

import logging
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import sqlalchemy as sa

from cldd_core.canonical import canonical_bytes, digest_of
from cldd_core.errors import CLDDError
from cldd_core.registry import sealing
from cldd_core.registry.inputs import StoredInputs
from cldd_core.registry.kinds import job_kind
from cldd_core.settings import Settings
from cldd_core.store import queue
from cldd_core.store.database import Database
from cldd_core.store.queue import Claim
from cldd_core.store.tables import jobs
from cldd_worker.runtime import versions

log = logging.getLogger(__name__)


class Runner:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._db = Database(settings.resolved_database_url())
        self._inputs = StoredInputs(self._db)
        self._runtime = digest_of(versions())
        self._held: Claim | None = None

    def step(self) -> bool:
        """Run one unit. False if there was none, or if the database could not be reached."""
        try:
            with self._db.write() as tx:
                self._held = queue.claim(tx, self._runtime, self._settings.lease_seconds)
                if self._held is None:
                    return False
                job = tx.execute(sa.select(jobs).where(jobs.c.id == self._held.job_id)).one()
            self._attempt(self._held, job)
        except sa.exc.DBAPIError:
            log.exception("The database failed. The unit's lease will run out and it will be tried again.")
            return False
        finally:
            self._held = None
        return True

    def hand_back(self) -> None:
        """Give up the unit in hand, so that the next worker need not wait out its lease."""
        if held := self._held:
            with self._db.write() as tx:
                queue.release(tx, held)

    def close(self) -> None:
        self._db.close()

    def _attempt(self, held: Claim, job: Any) -> None:
        if held.attempts > self._settings.unit_attempts:
            cause = f"Unit {held.position} was started {held.attempts - 1} times and never finished."
            sealing.fail(self._db, held, job.team, f"{cause} Its worker may be short of memory or disk.")
            return
        try:
            with self._heartbeat(held, job.team):
                self._run(held, job)
        except sa.exc.DBAPIError:
            raise
        except CLDDError as error:
            sealing.fail(self._db, held, job.team, str(error))
        except Exception as error:
            log.exception("Unit %s of %s raised an error.", held.position, held.job_id)
            # The message stays in the log: it could quote a protected label.
            cause = f"Unit {held.position} raised {type(error).__name__}; the worker's log has the details."
            sealing.fail(self._db, held, job.team, cause)

    def _run(self, held: Claim, job: Any) -> None:
        kind = job_kind(job.kind)
        plan = kind.plan.model_validate_json(job.plan)
        if held.spec is not None:
            result = canonical_bytes(kind.run(plan, kind.unit.model_validate_json(held.spec), self._inputs))
            with self._db.write() as tx:
                queue.commit(tx, held, self._runtime, result)
            return
        with self._db.read() as tx:
            results = [kind.result.model_validate_json(stored) for stored in queue.results(tx, job.id)]
        if len(results) == job.total:  # fewer only if another worker has sealed it meanwhile
            findings = kind.assemble(plan, results, self._inputs)
            sealing.seal(self._db, held, job.kind, job.team, findings, versions())

    @contextmanager
    def _heartbeat(self, held: Claim, team: str) -> Iterator[None]:
        finished = threading.Event()
        threading.Thread(target=self._beat, args=(held, team, finished), daemon=True).start()
        try:
            yield
        finally:
            finished.set()

    def _beat(self, held: Claim, team: str, finished: threading.Event) -> None:
        lease, limit = self._settings.lease_seconds, self._settings.unit_seconds
        deadline = time.monotonic() + limit
        while not finished.wait(lease / 4):
            with suppress(sa.exc.DBAPIError):  # the next beat tries again
                if time.monotonic() > deadline:
                    sealing.fail(self._db, held, team, f"Unit {held.position} ran for more than {limit:g} s.")
                    os._exit(1)  # nothing else can interrupt native code; the driver starts a new process
                with self._db.write() as tx:
                    queue.renew(tx, held, lease)
