"""Clocks, and the line that each measurement becomes."""

import statistics
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from tests.support.processes import Shell

Work = Callable[[], object]


@dataclass(frozen=True)
class Ratio:
    work: str
    top: float
    bottom: float
    unit: str = "s"

    def __str__(self) -> str:
        measured = f"{_figure(self.top)} / {_figure(self.bottom)} {self.unit}"
        return f"| {self.work} | {measured} | {self.top / self.bottom:.2f} |"


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def seconds(work: Work, clock: Callable[[], float] = time.perf_counter) -> float:
    started = clock()
    work()
    return clock() - started


def in_turns(repeats: int, *measures: Callable[[], float]) -> list[float]:
    """Each one's median. They take turns, so that a slow spell of the machine falls on all alike."""
    rounds = [[measure() for measure in measures] for _ in range(repeats)]
    return [statistics.median(values) for values in zip(*rounds, strict=True)]


def medians(repeats: int, *works: Work) -> list[float]:
    return in_turns(repeats, *(partial(seconds, work) for work in works))


def seconds_and_growth(pid: int, work: Work) -> tuple[float, float]:
    """Also the most MiB by which any one process of a service grew meanwhile."""
    root, done = psutil.Process(pid), threading.Event()
    before = {p.pid: p.memory_info().rss for p in (root, *root.children(recursive=True))}
    growth = [0]

    def watch() -> None:
        while not done.wait(0.02):
            with suppress(psutil.NoSuchProcess):
                family = (root, *root.children(recursive=True))
                growth.append(max(p.memory_info().rss - before.get(p.pid, 0) for p in family))

    threading.Thread(target=watch, daemon=True).start()
    try:
        return seconds(work), max(growth) / 2**20
    finally:
        done.set()


@contextmanager
def new_shell(**variables: str) -> Iterator[Shell]:
    with TemporaryDirectory() as folder, closing(Shell(Path(folder), **variables)) as shell:
        yield shell
