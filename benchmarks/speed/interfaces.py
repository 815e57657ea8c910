"""Each feature through each interface, on ordinary and on awkward inputs, to find the slow corners."""

import itertools
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.speed.measure import Ratio, new_shell, seconds
from benchmarks.speed.scale import BOOK, loan_table
from benchmarks.speed.service import client_of, fill_registry
from cldd_core.client import Client
from tests.support.holdout import CARD, manifest
from tests.support.processes import Shell

_names = (f"n{number}x" for number in itertools.count())
_rng = np.random.default_rng(0)

TABLES: dict[str, Callable[[str], pd.DataFrame]] = {
    "5,000 rows": lambda name: loan_table(name, 5000),
    "600 columns": lambda name: loan_table(name, 5000, extra=594),
    "50,000 rows with 5,000 towns": lambda name: loan_table(name, 50_000).assign(
        town=[f"town {number}" for number in _rng.integers(0, 5000, 50_000)]
    ),
    "50,000 rows with 0.3% bad": lambda name: loan_table(name, 50_000).assign(
        status=np.where(_rng.random(50_000) < 0.003, "Charged Off", "Fully Paid")
    ),
}


def _features(shell: Shell, cldd: Client, training: str, table: pd.DataFrame, cli: bool) -> dict[str, float]:
    """Seconds for each feature, on a table that the service has not seen."""
    name, times = next(_names), {}
    table.to_csv(shell.folder / "loans.csv", index=False)

    def timed(feature: str, words: list[object], call: Callable[[], object]) -> str:
        made: list[object] = []
        times[feature] = seconds(lambda: made.append(shell.json(*words) if cli else call()))
        return str(made[0].get("id") if isinstance(made[0], dict) else getattr(made[0], "id", None))

    spec = manifest(series=name, features=["income", "region", *table.columns[6:]])
    words = ["frame", "add", "loans.csv", shell.spec("manifest.json", spec)]
    frame = timed("frame add", words, partial(cldd.add_frame, table, **spec))
    rule = {"checkpoint": {**CARD, "trained_on": training}, "decision": {"accept_at_or_below": 0.05}}
    policy = cldd.add_policy(name, **rule).id
    timed(
        "evaluate", ["evaluate", policy, "--frame", frame], lambda: cldd.evaluate(policy, frame).wait(False)
    )

    options = itertools.chain(*((f"--{key.replace('_', '-')}", value) for key, value in BOOK.items()))
    book = timed("book add", ["book", "add", "loans.csv", *options], partial(cldd.add_book, table, **BOOK))
    spec = {"worlds": [{"kind": "book", "book_id": book}], "replicates": 4, "severities": [0, 0.4]}
    report = timed("sweep", ["sweep", shell.spec("sweep.json", spec)], lambda: cldd.sweep(**spec).wait(False))
    timed("report --html", ["report", report, "--html", "page.html"], cldd.report(report).html)
    return times


def interfaces() -> Iterator[Ratio]:
    with new_shell() as shell:
        shell.env["CLDD_DATABASE_URL"] = f"sqlite:///{shell.folder / 'bench.sqlite'}"
        shell.serve()
        cldd = client_of(shell)
        training = cldd.add_book(loan_table("t", 2000, "2019-01-01"), **BOOK).id
        run = partial(_features, shell, cldd, training)
        run(TABLES["5,000 rows"](next(_names)), cli=False)  # so that no step pays for imports
        for shape, make in TABLES.items():
            command, client = (run(make(next(_names)), cli=cli) for cli in (True, False))
            for feature, taken in command.items():
                yield Ratio(f"`{feature}`, {shape}: command / client", taken, client[feature])

        fill_registry(shell.env["CLDD_DATABASE_URL"], 100_000)
        routes = {"jobs": "/v1/jobs", "ledger": "/v1/ledger", "verify": "/v1/verification"}
        for command_name, route in routes.items():
            times = seconds(partial(shell.run, command_name)), seconds(partial(cldd.connection.get, route))
            yield Ratio(f"`{command_name}`, 100,000 reports: command / HTTP", *times)
