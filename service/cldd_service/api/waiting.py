"""Long polls. One query watches every awaited job, however many requests wait for them."""

import asyncio
from collections import defaultdict
from contextlib import suppress

from fastapi import Request
from fastapi.concurrency import run_in_threadpool

from cldd_core.registry import jobs
from cldd_core.store.database import Database

LOOK_EVERY_SECONDS = 0.1

type Waiters = defaultdict[str, set[asyncio.Future[None]]]


class WaitingRoom:
    def __init__(self, db: Database) -> None:
        self._db, self._closing = db, False
        self._rooms: dict[asyncio.AbstractEventLoop, tuple[Waiters, asyncio.Task[None]]] = {}

    def close(self) -> None:
        """The server is stopping, so every wait ends now."""
        self._closing = True

    async def wait(self, request: Request, report_id: str, seconds: float) -> None:
        """Until the job stops running, the time is up or the caller hangs up."""
        loop = asyncio.get_running_loop()
        if loop not in self._rooms:
            self._rooms[loop] = defaultdict(set), loop.create_task(self._watch(loop))
        waiters, _ = self._rooms[loop]
        called, gone = loop.create_future(), loop.create_task(_hung_up(request))
        waiters[report_id].add(called)
        try:
            await asyncio.wait([called, gone], timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        finally:
            gone.cancel()
            waiters[report_id].discard(called)
            if not waiters[report_id]:
                del waiters[report_id]

    async def _watch(self, loop: asyncio.AbstractEventLoop) -> None:
        waiters, _ = self._rooms[loop]
        try:
            while waiters:
                await asyncio.sleep(LOOK_EVERY_SECONDS)
                awaited, running = set(waiters), set()
                with suppress(Exception):  # each request then reads for itself, and reports the failure
                    if not self._closing:
                        running = await run_in_threadpool(jobs.still_running, self._db, awaited)
                for report_id in awaited - running:
                    for called in waiters.pop(report_id, ()):
                        called.set_result(None)
        finally:
            del self._rooms[loop]


async def _hung_up(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
