"""The gate's time while the same server is busy with pages, long polls and uploads."""

import asyncio
import multiprocessing
import statistics
import time
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import count
from multiprocessing.queues import SimpleQueue
from multiprocessing.synchronize import Event
from pathlib import Path

import httpx2 as httpx
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from benchmarks.speed.measure import Ratio, Work, new_shell, seconds
from benchmarks.speed.service import client_of
from tests.support.service import SOUND, TINY_SWEEP, quick_standard

VIEWERS, POLLS, UPLOADS = 50, 200, 4
REPORTS = 10
READING_SECONDS = 5  # after which a viewer opens the next page
UPLOAD_SHAPE = (400_000, 25)  # about 70 MB
LOADED_SECONDS = 20


def load() -> Iterator[Ratio]:
    """The load comes from another process, with the same token as the gate's caller."""
    with new_shell() as shell:
        shell.serve("--workers", 1)
        client, book = client_of(shell), _large_book(shell.folder)
        client.add_standard(**quick_standard())
        policy = client.add_policy("sound", SOUND)
        client.qualify(policy, "quick").wait(progress=False)
        sealed = [
            client.start("sweep", {**TINY_SWEEP, "seed": seed}).wait(False).id for seed in range(REPORTS)
        ]
        gate = partial(client.connection.get, "/v1/gate", policy=policy.id, standard="quick")
        idle = _times(gate, 5)

        running = client.start("sweep", {"replicates": 1000})
        begun, over, answers = multiprocessing.Event(), multiprocessing.Event(), multiprocessing.SimpleQueue()
        crowd = multiprocessing.Process(
            target=_crowd, args=(shell.env, sealed, running.id, book, begun, over, answers)
        )
        crowd.start()
        begun.wait()
        loaded = _times(gate, LOADED_SECONDS)
        over.set()
        crowd.join()
        assert crowd.exitcode == 0, "a request of the load failed"
        print(f"<!-- answered meanwhile: {dict(answers.get())} -->")
    work = f"Gate with {VIEWERS} page viewers, {POLLS} long polls and {UPLOADS} uploads"
    yield Ratio(f"{work} / idle: median", statistics.median(loaded), statistics.median(idle), "ms")
    yield Ratio("The same: 95th percentile", *(float(np.quantile(t, 0.95)) for t in (loaded, idle)), "ms")


def _times(work: Work, duration: float) -> list[float]:
    times, end = [], time.monotonic() + duration
    while time.monotonic() < end:
        times.append(1000 * seconds(work))
        time.sleep(0.05)
    return times


def _large_book(folder: Path) -> Path:
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=UPLOAD_SHAPE).round(4)).add_prefix("x")
    table["bad"] = (rng.random(len(table)) < 0.1).astype(int)
    pyarrow.csv.write_csv(pa.Table.from_pandas(table), folder / "large.csv")
    return folder / "large.csv"


def _crowd(
    env: dict[str, str],
    sealed: list[str],
    running: str,
    book: Path,
    begun: Event,
    over: Event,
    answers: SimpleQueue[Counter[str]],
) -> None:
    answered: Counter[str] = Counter()

    async def view(http: httpx.AsyncClient, viewer: int) -> None:
        # Half of them use the site's own page, and half the file that the API serves.
        address = "/reports/{}" if viewer % 2 else "/v1/reports/{}/report.html"
        for turn in count(viewer // 2):
            (await http.get(address.format(sealed[turn % REPORTS]))).raise_for_status()
            answered["pages"] += 1
            await asyncio.sleep(READING_SECONDS)

    async def poll(http: httpx.AsyncClient) -> None:
        while True:
            assert (await http.get(f"/v1/reports/{running}", params={"wait": 300})).status_code == 202

    async def upload(http: httpx.AsyncClient, first: int) -> None:
        for turn in count(first):  # another column is dropped each time, so each book is new
            form = {"outcome": "bad", "bad": "1", "drop": f"x{turn % UPLOAD_SHAPE[1]}"}
            with book.open("rb") as file:
                (await http.post("/v1/books", data=form, files={"file": file})).raise_for_status()
            answered["uploads"] += 1

    async def run() -> None:
        headers, unlimited = (
            {"Authorization": f"Bearer {env['CLDD_TOKEN']}"},
            httpx.Limits(max_connections=None, max_keepalive_connections=0),
        )
        async with httpx.AsyncClient(
            base_url=env["CLDD_URL"], headers=headers, timeout=None, limits=unlimited
        ) as http:
            await http.post("/sign-in", data={"token": env["CLDD_TOKEN"]})
            async with asyncio.TaskGroup() as group:
                tasks = [group.create_task(poll(http)) for _ in range(POLLS)]
                tasks += [group.create_task(view(http, viewer)) for viewer in range(VIEWERS)]
                tasks += [group.create_task(upload(http, 6 * number)) for number in range(UPLOADS)]
                begun.set()
                await asyncio.to_thread(over.wait)
                for task in tasks:
                    task.cancel()

    asyncio.run(run())
    answers.put(answered)


if __name__ == "__main__":
    print(*load(), sep="\n")
