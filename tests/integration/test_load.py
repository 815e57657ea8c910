"""Many requests at once. Each test counts work or checks order: speed is left to the benchmark."""

import asyncio
import io
import os
import signal
import sys
import threading
from contextlib import asynccontextmanager

import httpx2 as httpx
import pytest

from cldd_core.books.table import read_table
from cldd_core.client import connection
from cldd_core.client.connection import Connection
from cldd_core.errors import BadInput, Busy, Unavailable
from cldd_core.registry import books, jobs, reports, standards
from cldd_service.api import edge, traffic
from cldd_service.api import reports as report_routes
from cldd_service.api.errands import Errands
from tests.support.service import TINY_SWEEP
from tests.support.synthetic import as_csv, loans

BOOK = {"data": {"outcome": "status", "bad": "bad"}, "files": {"file": as_csv(loans(0, 200))}}


@asynccontextmanager
async def calling(service, role="admin"):
    headers = {"Authorization": f"Bearer {service.user(role).token}"}
    async with httpx.AsyncClient(
        transport=httpx.ASGITransport(service.app), base_url="http://test", headers=headers
    ) as http:
        yield http


async def until(check):
    async with asyncio.timeout(60):
        while not check():
            await asyncio.sleep(0.01)


class Watched:
    """Stands in for a function, counts its calls, and holds them until `go` is set."""

    def __init__(self, monkeypatch, module, name, held=True):
        self.calls, self.go, real = [], threading.Event(), getattr(module, name)

        def watched(*args):
            self.calls.append(args)
            assert not held or self.go.wait(60)
            return real(*args)

        monkeypatch.setattr(module, name, watched)


DRAWING = threading.Event()
DRAWN = []


def slow_page(sealed, detail, names):
    DRAWN.append(sealed)
    assert DRAWING.wait(60)
    return "<p>A page"


def test_a_page_is_drawn_once_and_the_gate_answers_meanwhile(used_service, history, monkeypatch):
    monkeypatch.setattr(report_routes, "report_html", slow_page)

    async def run():
        async with calling(used_service) as http:
            path = f"/v1/reports/{history.ids['report_id']}/report.html"
            views = asyncio.gather(*(http.get(path) for _ in range(50)))
            await until(lambda: DRAWN)
            gate = await http.get(
                "/v1/gate", params={"policy": history.ids["policy_id"], "standard": "quick"}
            )
            assert gate.json()["eligible"]
            assert (await http.get("/readyz")).is_success
            assert not views.done()
            DRAWING.set()
            assert {view.text for view in await views} == {"<p>A page"}

    asyncio.run(run())
    assert len(DRAWN) == 1


def test_long_polls_share_one_query_and_end_with_the_job(service, monkeypatch):
    job = service.user().add("sweeps", TINY_SWEEP)["report_id"]
    reads, looks = (
        Watched(monkeypatch, reports, "read", False),
        Watched(monkeypatch, jobs, "still_running", False),
    )

    async def run():
        async with calling(service) as http:
            polls = asyncio.gather(*(http.get(f"/v1/reports/{job}?wait=300") for _ in range(50)))
            await until(lambda: len(reads.calls) == 50)
            seen = len(looks.calls)
            await until(lambda: len(looks.calls) > seen + 3)
            assert len(reads.calls) == 50
            await asyncio.to_thread(service.work)
            assert {poll.status_code for poll in await asyncio.wait_for(polls, 60)} == {200}

    asyncio.run(run())


def test_uploads_are_read_two_at_a_time_and_a_flood_is_refused(service, monkeypatch):
    reading = Watched(monkeypatch, books, "add")

    async def run():
        async with calling(service) as http, calling(service) as other:
            sent = [asyncio.create_task(http.post("/v1/books", **BOOK)) for _ in range(12)]
            await until(lambda: sum(each.done() for each in sent) == 4 and len(reading.calls) == 2)
            sent.append(asyncio.create_task(other.post("/v1/books", **BOOK)))
            assert (await http.get("/v1/books")).json() == []
            assert len(reading.calls) == 2
            reading.go.set()
            answers = await asyncio.gather(*sent)
            assert [each.status_code for each in answers] == [201] * 8 + [429] * 4 + [201]
            assert (answers[8].json()["code"], answers[8].headers["Retry-After"]) == ("busy", "2")

    asyncio.run(run())


def test_one_tokens_flood_waits_and_others_are_served(service, monkeypatch):
    listing = Watched(monkeypatch, standards, "list_standards")
    service.app.state.service.traffic.requests = traffic.Places(60, "requests")

    async def run():
        async with calling(service) as flooder, calling(service) as other:
            sent = [asyncio.create_task(flooder.get("/v1/standards")) for _ in range(70)]
            await until(lambda: len(listing.calls) == traffic.WORKING_PER_TOKEN)
            assert (await other.get("/v1/policies")).is_success
            listing.go.set()
            assert [each.status_code for each in await asyncio.gather(*sent)] == [200] * 60 + [429] * 10
            assert (await flooder.get("/v1/standards")).is_success

    asyncio.run(run())


def test_a_stalled_upload_is_given_up(service, monkeypatch):
    monkeypatch.setattr(edge, "SILENT_UPLOAD_SECONDS", 0.05)

    async def stalling():
        yield b"--edge\r\n"
        await asyncio.Event().wait()

    async def run():
        async with calling(service) as http:
            form = {"Content-Type": "multipart/form-data; boundary=edge"}
            assert (await http.post("/v1/books", content=stalling(), headers=form)).status_code == 408

    asyncio.run(run())


def test_the_client_waits_for_its_turn_and_then_gives_up(service, monkeypatch):
    limits, pauses = service.app.state.service.traffic, []
    limits.requests = traffic.Places(0, "requests")
    service.http.headers["Authorization"] = f"Bearer {service.user('admin').token}"
    monkeypatch.setattr(connection.time, "sleep", pauses.append)
    monkeypatch.setattr(connection, "BUSY_SECONDS", 10)
    token = {"json": {"role": "gate", "team": "cards"}, "repeatable": False}
    with pytest.raises(Busy):
        Connection(service.http).post("/v1/tokens", **token)
    assert min(pauses) >= 2
    assert 10 <= sum(pauses) <= 13
    monkeypatch.setattr(
        connection.time, "sleep", lambda _: setattr(limits, "requests", traffic.Places(1, "requests"))
    )
    assert Connection(service.http).post("/v1/tokens", **token).status_code == 201


def crash(file):
    signal.raise_signal(signal.SIGSEGV)


def test_a_child_that_dies_fails_only_its_own_request():
    errands, file = Errands(), io.BytesIO(b"loans")
    with errands.apart({"PYTHONPATH": os.pathsep.join(sys.path)}):
        first = errands.run(os.getpid)
        assert errands.run(os.getpid) == first != os.getpid()
        with pytest.raises(BadInput, match="reader died"):
            errands.run(crash, file, file=file)
        with pytest.raises(Unavailable, match="died"):
            errands.run(signal.raise_signal, signal.SIGKILL)
        with pytest.raises(BadInput, match="no rows") as refused:
            errands.run(read_table, file, file=file)
        assert (refused.value.field, refused.value.code) == ("file", "empty-table")
