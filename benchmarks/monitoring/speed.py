"""What an update costs, from its file to its sealed report, in CPU time on SQLite."""

import json
import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.monitoring.lenders import SPEC, Follower, changes, extract, lend, month_end
from benchmarks.speed.measure import Ratio, in_turns, seconds
from tests.support.fixtures import in_process

NUMBERS = [f"x{place}" for place in range(7)]
FEATURES = ["ratio", "months", "region", *NUMBERS]


class Desk:
    def __init__(self, folder: Path, service) -> None:
        self.folder, self.service, self.user, self.added = folder, service, service.user(), 0

    def monitor(self, **spec: object) -> str:
        self.added += 1
        return self.user.add("monitors", SPEC | spec | {"name": f"run {self.added}"})["id"]

    def update(self, monitor: str, file: Path, month: int) -> float:
        def send() -> None:
            with file.open("rb") as content:
                form = {"data": {"as_of": str(month_end(month))}, "files": {"file": content}}
                started = self.user.post(f"/v1/monitors/{monitor}/updates", **form)
            self.service.work()
            assert self.user.get(started.headers["Location"]).json()["status"] == "green"

        return seconds(send, time.process_time)


@contextmanager
def desk() -> Iterator[Desk]:
    with TemporaryDirectory() as name, in_process(Path(name), f"sqlite:///{name}/db") as service:
        yield Desk(Path(name), service)


def evidently(file: Path, task: str) -> object:
    program = [os.environ["CLDD_EVIDENTLY_PYTHON"], Path(__file__).with_name("evidently_side.py"), file, task]
    done = subprocess.run(program, env=os.environ | {"DO_NOT_TRACK": "1"}, capture_output=True, check=True)
    return json.loads(done.stdout.splitlines()[-1])


def beside_evidently(seed: int) -> Iterator[str]:
    """Evidently's time leaves out its imports and reading the file. Ours has the upload, and storing it."""
    rng = np.random.default_rng(seed)
    table = extract(lend(20, 50_000, seed), 19).assign(
        **{x: rng.normal(size=10**6).round(4) for x in NUMBERS}
    )
    yield "| Work | CPU time | Ratio |\n|---|---|---|"
    with desk() as at:
        table.to_parquet(parquet := at.folder / "loans.parquet", index=False)
        table.to_csv(csv := at.folder / "loans.csv", index=False)
        table[["pd", *FEATURES]].to_parquet(inputs := at.folder / "inputs.parquet", index=False)
        theirs, *ours = in_turns(
            3,
            lambda: evidently(inputs, "time"),
            *(lambda f=file: at.update(at.monitor(features=FEATURES), f, 19) for file in (parquet, csv)),
        )
    for kind, taken in zip(("Parquet", "CSV"), ours, strict=True):
        yield str(
            Ratio(f"Evidently's drift report, over an update of 1,000,000 rows from {kind}", theirs, taken)
        )


def with_history(seed: int) -> Iterator[str]:
    yield "| Work | CPU time | Ratio |\n|---|---|---|"
    with desk() as at:

        def next_months(months: int) -> Iterator[float]:
            book, monitor, file = lend(months + 6, 15_000, seed), at.monitor(), at.folder / "month.parquet"
            extract(book, months - 1).to_parquet(file, index=False)
            at.update(monitor, file, months - 1)
            for month in range(months, months + 5):
                changes(book, month).to_parquet(file, index=False)
                yield at.update(monitor, file, month)

        long, short = in_turns(5, next_months(72).__next__, next_months(18).__next__)
    yield str(Ratio("A month of 15,000 loans after 72 months, over the same after 18", long, short))


def psi_beside_evidently(seed: int) -> Iterator[str]:
    """On categories, where both take the same bins."""
    rng, book = np.random.default_rng(seed), extract(lend(2, 20_000, seed), 1)
    later = book.issued > pd.Timestamp(month_end(0))
    shifts = {f"shift {size}": size for size in (0, 0.1, 0.3, 1)}
    for name, size in shifts.items():
        book[name] = pd.cut(
            rng.normal(size * later), [-9, -1, -0.5, 0, 0.5, 1, 9], labels=list("abcdef")
        ).astype(str)
    (follower := Follower.of(features=list(shifts))).send(book, month_end(1))
    with TemporaryDirectory() as folder:
        book[list(shifts)].to_parquet(file := Path(folder, "inputs.parquet"))
        theirs = evidently(file, "psi")
    yield "| Input | CSI | Evidently's PSI |\n|---|---|---|"
    for shift in follower.report().stability.inputs:
        yield f"| {shift.name} | {shift.psi:.12f} | {theirs[shift.name]:.12f} |"
