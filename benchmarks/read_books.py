"""CPU time and peak memory to read, digest and serialise a book: `python benchmarks/read_books.py`."""

import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from cldd_core.books.build import read_book
from cldd_core.books.storage import book_digest, to_bytes
from cldd_core.specs.book import BookSpec

SPEC = BookSpec(outcome="bad", bad=["1"], funded="funded", id="id", decided_at="day")
CASES = [
    *((kind, rows, 30) for kind in ("csv", "semicolons", "parquet") for rows in (100_000, 1_000_000)),
    ("csv", 20_000, 1_000),
]


def write(path: Path, kind: str, rows: int, width: int) -> float:
    """Save a table of numbers, four categories, an ID and a date. Returns its MiB in memory."""
    rng = np.random.default_rng(1)
    levels = pa.array([f"level {level}" for level in range(20)])
    columns = {
        "id": pa.array(np.arange(rows)).cast(pa.string()),
        "bad": (rng.random(rows) < 0.1).astype(int),
        "funded": (rng.random(rows) < 0.7).astype(int),
        "day": np.datetime64("2015-01-01") + rng.integers(0, 2_000, rows),
    }
    columns |= {f"c{index}": levels.take(rng.integers(0, 20, rows)) for index in range(4)}
    for index in range(width - len(columns)):
        whole = rng.integers(0, 90_000 if index % 3 == 1 else 9, rows)
        columns[f"x{index}"] = whole if index % 3 else rng.normal(size=rows).round(5)
    table = pa.table(columns)
    if kind == "parquet":
        pq.write_table(table, path)
    else:
        pyarrow.csv.write_csv(table, path, pyarrow.csv.WriteOptions(quoting_style="none"))
    if kind == "semicolons":
        path.write_bytes(path.read_bytes().translate(bytes.maketrans(b",.", b";,")))
    return float(table.nbytes / 2**20)


def peak_mib() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def measure(path: Path) -> tuple[float, float]:
    memory, started = peak_mib(), time.process_time()
    book, _ = read_book(path, SPEC)
    book_digest(book)
    to_bytes(book)
    return time.process_time() - started, peak_mib() - memory


if __name__ == "__main__":
    # Each step gets a new process, so that one's peak does not hide the next's.
    with TemporaryDirectory() as folder, ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for kind, rows, width in CASES:
            path = Path(folder) / "table"
            size = pool.submit(write, path, kind, rows, width).result()
            seconds, peak = pool.submit(measure, path).result()
            shape = f"{rows:,} x {width:,}"
            print(f"| {kind} | {shape} | {size:.0f} | {seconds:.2f} | {peak:.0f} | {peak / size:.1f} |")
