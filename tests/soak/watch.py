"""What the database itself says about progress, apart from anything that the service reports."""

import threading
import time
from contextlib import contextmanager, suppress

import sqlalchemy as sa

from cldd_core.store.database import Now
from cldd_core.store.failures import Outage
from cldd_core.store.tables import jobs, units

# A row for each result stored, and another whenever a finished unit is claimed or written again.
RECORD_RESULTS = """
CREATE TABLE soak_results (job_id text, position integer);
CREATE FUNCTION soak_record() RETURNS trigger LANGUAGE plpgsql AS
    $$ BEGIN INSERT INTO soak_results VALUES (NEW.job_id, NEW.position); RETURN NULL; END $$;
CREATE TRIGGER soak_record AFTER UPDATE ON units FOR EACH ROW
    WHEN (NEW.result IS DISTINCT FROM OLD.result OR OLD.result IS NOT NULL AND NEW.attempts > OLD.attempts)
    EXECUTE FUNCTION soak_record();
"""


class Watch:
    """Work has resumed once a unit has finished, and no unit that was in hand is still stuck."""

    def __init__(self, db):
        self._db, self._open, self._stopping = db, [], threading.Event()
        self.recoveries = []
        with db.write() as tx:
            tx.exec_driver_sql(RECORD_RESULTS)

    def in_hand(self):
        return self._claims(units.c.lease_until > Now())

    def running_jobs(self):
        return self._read(sa.select(sa.func.count()).where(jobs.c.state == "running"))[0][0]

    def results_stored(self):
        return self._read(sa.text("SELECT count(*) FROM soak_results"))[0][0]

    def redone(self):
        return self._read(
            sa.text("SELECT job_id, position FROM soak_results GROUP BY 1, 2 HAVING count(*) > 1")
        )

    @contextmanager
    def timing(self, name):
        """The clock starts when the fault does, so it includes the time that a server stays down."""
        started, claims = time.monotonic(), self.in_hand()
        yield
        self._open.append((name, started, claims, self.results_stored()))

    @contextmanager
    def running(self):
        thread = threading.Thread(target=self._follow, daemon=True)
        thread.start()
        try:
            yield
        finally:
            self._stopping.set()
            thread.join()
        self._settle()

    def _follow(self):
        while not self._stopping.wait(0.25):
            with suppress(Outage):
                self._settle()

    def _settle(self):
        waiting = list(self._open)
        claims, stored, idle = self._claims(), self.results_stored(), not self.running_jobs()
        for fault in waiting:
            name, started, held, stored_then = fault
            if idle or (stored > stored_then and not held & claims):
                self._open.remove(fault)
                self.recoveries.append((name, time.monotonic() - started, bool(held)))

    def _claims(self, *conditions):
        claim = sa.select(units.c.job_id, units.c.position, units.c.fence)
        return set(self._read(claim.where(units.c.turn.is_not(None), units.c.attempts > 0, *conditions)))

    def _read(self, query):
        with self._db.read() as tx:
            return tx.execute(query).all()
