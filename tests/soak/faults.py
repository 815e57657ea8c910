"""Each fault breaks one part of the stack, and mends it as an operator or a restart policy would."""

import signal
import time
from contextlib import suppress

import psutil

from cldd_core.settings import Settings
from cldd_worker.celery_driver import TASK, celery_app
from tests.support.processes import kill_tree


class Faults:
    def __init__(self, stack, rng, lease_seconds):
        self._stack, self._rng, self._lease = stack, rng, lease_seconds
        self._frozen = {}

    def deck(self, count):
        """Every kind of fault equally often, in a random order."""
        kinds = [
            *(self.kill_worker, self.kill_child, self.kill_api, self.freeze_worker, self.freeze_child),
            *(self.terminate_worker, self.flush_redis, self.restart_redis, self.crash_postgres),
            *(self.duplicate_messages, self.cancel_and_retry),
        ]
        dealt = []
        while len(dealt) < count:
            dealt += self._rng.sample(kinds, len(kinds))
        return dealt[:count]

    def mend(self):
        """Thaw workers that are due, and restart any that found the database down and so did not start."""
        workers = self._stack.workers
        workers[:] = [worker if worker.poll() is None else self._stack.start_worker() for worker in workers]
        for worker, due in list(self._frozen.items()):
            if time.monotonic() > due:
                self._thaw(worker)

    def kill_worker(self):
        self._replace_worker(signal.SIGKILL)

    def terminate_worker(self):
        self._replace_worker(signal.SIGTERM)

    def kill_child(self):
        self._signal_child(signal.SIGKILL)

    def freeze_child(self):
        self._signal_child(signal.SIGSTOP)

    def freeze_worker(self):
        for worker in list(self._frozen):  # or none might be left to resume the work
            self._thaw(worker)
        worker = self._rng.choice(self._stack.workers)
        worker.send_signal(signal.SIGSTOP)
        self._frozen[worker] = time.monotonic() + self._lease * self._rng.uniform(1.2, 2)

    def kill_api(self):
        kill_tree(self._stack.api)
        self._stack.start_api()

    def flush_redis(self):
        self._stack.redis.command("FLUSHALL")

    def restart_redis(self):
        self._restart(self._stack.redis)

    def crash_postgres(self):
        self._restart(self._stack.postgres)

    def duplicate_messages(self):
        with celery_app(Settings(broker_url=self._stack.redis.url)) as app:
            for _ in range(25):
                app.send_task(TASK)

    def cancel_and_retry(self):
        admin = self._stack.admin
        running = [job for job in admin.get("/v1/jobs").json() if job["state"] == "running"]
        for job in running[-2:]:
            admin.post(f"/v1/reports/{job['report_id']}/cancel")
            admin.post(f"/v1/reports/{job['report_id']}/retry").raise_for_status()

    def _restart(self, server):
        server.stop()
        time.sleep(self._lease * self._rng.uniform(0.05, 0.3))
        server.start()

    def _thaw(self, worker):
        if self._frozen.pop(worker, None):
            worker.send_signal(signal.SIGCONT)

    def _replace_worker(self, sent):
        workers = self._stack.workers
        victim = workers.pop(self._rng.randrange(len(workers)))
        victim.send_signal(sent)
        self._thaw(victim)
        workers.append(self._stack.start_worker())

    def _signal_child(self, sent):
        children = [
            child for worker in self._stack.workers for child in psutil.Process(worker.pid).children()
        ]
        for child in children[-1:]:
            with suppress(psutil.NoSuchProcess):
                child.send_signal(sent)
