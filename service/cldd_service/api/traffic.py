"""Queues for requests. Those who wait hold no thread, so a flood of one kind leaves room for the rest."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from weakref import WeakValueDictionary

from cldd_core.errors import Busy

IS_UPLOAD = "cldd.is_upload"  # a key of the request's scope

OPEN_PER_TOKEN = 500
WORKING_PER_TOKEN = 8
OPEN_PAGES = 200
WORKING_PAGES = 2
OPEN_UPLOADS = 16
OPEN_UPLOADS_PER_TOKEN = 8


class Places:
    """So many requests may be open under each key, and the next is refused."""

    def __init__(self, most: int, what: str) -> None:
        self._most, self._what = most, what
        self._taken: Counter[str] = Counter()

    @contextmanager
    def taken(self, key: str = "") -> Iterator[None]:
        if self._taken[key] >= self._most:
            remedy = "Send it again after the seconds in Retry-After."
            raise Busy(f"{self._most} {self._what} are under way, which is the limit.", remedy=remedy)
        self._taken[key] += 1
        try:
            yield
        finally:
            self._taken[key] -= 1
            if not self._taken[key]:
                del self._taken[key]


class Turns:
    """So many requests work at once under each key, and the rest wait in order."""

    def __init__(self, at_once: int) -> None:
        self._at_once = at_once
        self._queues: WeakValueDictionary[object, asyncio.Semaphore] = WeakValueDictionary()

    @asynccontextmanager
    async def taken(self, key: str = "") -> AsyncIterator[None]:
        # A semaphore belongs to one event loop, and an app that is called in process may meet several.
        async with self._queues.setdefault(
            (asyncio.get_running_loop(), key), asyncio.Semaphore(self._at_once)
        ):
            yield


class Traffic:
    def __init__(self, uploads: int) -> None:
        self.requests = Places(OPEN_PER_TOKEN, "requests with this token")
        self.request_turns = Turns(WORKING_PER_TOKEN)
        self.pages = Places(OPEN_PAGES, "requests for pages")
        self.page_turns = Turns(WORKING_PAGES)
        self.uploads = Places(OPEN_UPLOADS, "uploads")
        self.own_uploads = Places(OPEN_UPLOADS_PER_TOKEN, "uploads with this token")
        self.upload_turns = Turns(uploads)
