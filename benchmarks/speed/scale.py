"""Ten times the rows, over HTTP: how time and memory grow."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from benchmarks.speed.measure import Ratio, new_shell, seconds_and_growth
from benchmarks.speed.service import client_of
from tests.support.holdout import BOOK, CARD, loans, manifest


def loan_table(prefix: str, rows: int, start: str = "2020-01-01", extra: int = 24) -> pd.DataFrame:
    """The tests' loans, widened with measurements, counts and categories."""
    rng = np.random.default_rng([rows, *prefix.encode()])
    draws: list[Callable[[], object]] = [
        lambda: rng.normal(size=rows).round(5),
        lambda: rng.lognormal(9, 1, rows).round(),
        lambda: rng.poisson(2, rows),
        lambda: pd.Series([f"level {level}" for level in range(8)]).take(rng.integers(0, 8, rows)).array,
    ]
    more = pd.DataFrame({f"x{column}": draws[column % 4]() for column in range(extra)})
    return loans(prefix, rows, start).join(more)


def _measure(rows: int) -> tuple[float, dict[str, tuple[float, float]]]:
    """The table's MiB, and the seconds and MiB of each step."""
    with new_shell() as shell:
        pid, cldd, file = shell.serve("--workers", 1).pid, client_of(shell), shell.folder / "loans.csv"
        training = cldd.add_book(loan_table("t", 2000, "2019-01-01"), **BOOK)
        policy = cldd.add_policy(
            "card", checkpoint={**CARD, "trained_on": training.id}, decision={"accept_at_or_below": 0.05}
        )

        def sweep(book: str, applicants: int) -> None:
            world = {"kind": "book", "book_id": book}
            spec = {"worlds": [world], "replicates": 1, "severities": [0, 0.4], "applicants": applicants}
            cldd.sweep(**spec).wait(progress=False)

        sweep(training.id, 1000)  # so that no step pays for imports
        warm_up = cldd.add_frame(loan_table("w", 2000), **manifest(series="warm-up"))
        cldd.evaluate(policy, warm_up).wait(progress=False)

        table = loan_table("f", rows)
        table.to_csv(file, index=False)
        features, made = ["income", "region", *table.columns[6:]], []
        steps: dict[str, Callable[[], object]] = {
            "Freezing a frame": lambda: made.append(cldd.add_frame(file, **manifest(features=features)).id),
            "An evaluation": lambda: cldd.evaluate(policy, made[0]).wait(progress=False),
            "A book's upload": lambda: made.append(cldd.add_book(file, **BOOK).id),
            "A sweep of the whole book": lambda: sweep(made[1], rows),
        }
        size = table.memory_usage(deep=True).sum() / 2**20
        return size, {name: seconds_and_growth(pid, step) for name, step in steps.items()}


def scale() -> Iterator[Ratio]:
    (_, small), (size, large) = _measure(100_000), _measure(1_000_000)
    for name, (seconds, growth) in large.items():
        yield Ratio(f"{name}: 1,000,000 rows / 100,000", seconds, small[name][0])
        yield Ratio(f"{name}, 1,000,000 rows: memory / the table's", growth, size, "MiB")
