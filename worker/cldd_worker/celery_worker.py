"""`cldd worker`: Celery's threads keep the leases, and each has a process that does the computing."""

import logging

from celery import signals

from cldd_core.settings import Settings
from cldd_core.store.database import Database
from cldd_worker.celery_driver import TASK, celery_app
from cldd_worker.dispatcher import Dispatcher
from cldd_worker.slots import Slots

# Workers also poll the database, so that jobs finish while Redis or the API is down.
LOOK_EVERY_SECONDS = 5

log = logging.getLogger(__name__)


def run_worker(db: Database, settings: Settings) -> None:
    slots, app = Slots(db, settings), celery_app(settings)

    @app.task(name=TASK)  # type: ignore[untyped-decorator]
    def run_units() -> None:
        slots.work()

    signals.setup_logging.connect(lambda **_: None, weak=False)  # stops Celery replacing our log set-up
    signals.worker_ready.connect(lambda **_: log.info("Worker ready."), weak=False)
    signals.worker_shutting_down.connect(lambda **_: slots.begin_draining(), weak=False)
    pool = ["--pool=threads", f"--concurrency={settings.workers}"]
    quiet = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    with Dispatcher(db, LOOK_EVERY_SECONDS).running(slots):
        app.worker_main(["--quiet", "worker", *pool, *quiet])
