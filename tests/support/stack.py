"""A whole service on real processes, all on loopback, for tests that then break parts of it."""

from contextlib import ExitStack, closing

import httpx2 as httpx

from cldd_core.store.database import Database
from cldd_migrations import schema
from tests.support.processes import Shell
from tests.support.servers import Postgres, Redis, free_port
from tests.support.service import User


class Stack:
    """The runtime `local` is `cldd serve` on SQLite. `celery` has its own Postgres, Redis and workers."""

    def __init__(self, folder, runtime, workers=1, **variables):
        self.runtime, self.port = runtime, free_port()
        with ExitStack() as parts:
            url = f"sqlite:///{folder / 'stack.sqlite'}"
            if runtime == "celery":
                self.postgres = parts.enter_context(closing(Postgres()))
                self.redis = parts.enter_context(closing(Redis()))
                url, variables["CLDD_BROKER_URL"] = self.postgres.new_database(), self.redis.url
            self.db = parts.enter_context(closing(Database(url)))
            schema.upgrade(self.db)
            shell = Shell(folder, CLDD_DATABASE_URL=url, CLDD_WORKERS="1", **variables)
            self.shell = parts.enter_context(closing(shell))
            self.workers = [self.start_worker() for _ in range(workers if runtime == "celery" else 0)]
            self.start_api()
            # No connection is kept, since the server at its other end may have been replaced.
            fresh = httpx.Limits(max_keepalive_connections=0)
            self.http = parts.enter_context(
                httpx.Client(base_url=shell.env["CLDD_URL"], timeout=90, limits=fresh)
            )
            self.admin = User(self.http, shell.env["CLDD_TOKEN"])
            self.close = parts.pop_all().close

    def start_api(self):
        self.api = self.shell.serve(port=self.port)

    def start_worker(self, **variables):
        return self.shell.start("worker", **variables)

    @property
    def supervisor(self):
        """The process that keeps the leases."""
        return self.workers[0] if self.workers else self.api

    def replace_supervisor(self):
        if self.workers:
            self.workers[0] = self.start_worker()
        else:
            self.start_api()

    def user(self, role="developer", team="cards"):
        return User(self.http, self.admin.add("tokens", {"role": role, "team": team})["token"])

    def logs(self):
        return "".join(file.read_text() for file in sorted(self.shell.folder.glob("*.log")))
