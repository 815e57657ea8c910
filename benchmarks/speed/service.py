"""What the service adds to the science: its queue, its workers, its registry and its start-up."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from functools import partial
from itertools import count

import sqlalchemy as sa

from benchmarks.speed.measure import Ratio, medians, new_shell, seconds
from cldd_core.canonical import canonical_bytes, digest
from cldd_core.client import Client
from cldd_core.frontier.sweep import run_sweep
from cldd_core.store import ledger, tables
from cldd_core.store.database import Database
from cldd_core.store.sealed import SEALED
from tests.support.processes import Shell
from tests.support.servers import Postgres, Redis
from tests.support.service import SOUND, quick_standard

# Both libraries put off much of their importing until they are first used.
_EMPTY_COMMAND = "import typer, httpx2\ndef command(word: str): httpx2.Client()\ntyper.run(command)"


def client_of(shell: Shell) -> Client:
    return Client.at(shell.env["CLDD_URL"], shell.env["CLDD_TOKEN"])


def _sweep(client: Client, learner: str, replicates: int, seeds: Iterator[int]) -> None:
    """Each takes a new seed, or the service would answer with the report that it already has."""
    report = client.sweep({"learner": {"kind": learner}}, replicates=replicates, seed=next(seeds))
    report.wait(progress=False)


def _direct_sweep(learner: str, replicates: int, seeds: Iterator[int]) -> None:
    run_sweep({"recipe": {"learner": {"kind": learner}}, "replicates": replicates, "seed": next(seeds)})


def overhead() -> Iterator[Ratio]:
    """One warm worker against a warm library call, on the same sweeps."""
    with new_shell() as shell:
        shell.serve("--workers", 1)
        for learner in ("sklearn-gbm", "xgboost"):
            served, direct = partial(_sweep, client_of(shell), learner), partial(_direct_sweep, learner)
            served(1, count(1)), direct(1, count(1))
            times = medians(5, partial(served, 10, count(2)), partial(direct, 10, count(2)))
            yield Ratio(f"A sweep with `{learner}`: service / library", *times)


def celery() -> Iterator[Ratio]:
    times, seeds = [], count()
    with closing(Postgres()) as postgres, closing(Redis()) as redis, new_shell() as shell:
        shell.env |= {"CLDD_DATABASE_URL": postgres.new_database(), "CLDD_BROKER_URL": redis.url}
        shell.run("db", "upgrade")
        shell.serve()
        for _ in range(2):
            shell.start("worker", "--concurrency", 1)
            _sweep(client_of(shell), "sklearn-gbm", 10, seeds)  # long enough for the new worker to warm up
            times.append(seconds(partial(_sweep, client_of(shell), "sklearn-gbm", 25, seeds)))
    yield Ratio("A sweep on Celery: one worker / two", *times)


def fill_registry(url: str, reports: int) -> None:
    """Copies of a sealed job under other IDs, as sweeps, with their entries in an unbroken chain."""
    body = b"{}" + b" " * 2000
    entries = {"sweep.submitted": {}, SEALED: {"digest": digest(body), "rows_digest": digest(b"-")}}
    with closing(Database(url)) as db, ledger.locked(db) as tx:
        job = tx.execute(sa.select(tables.jobs).limit(1)).one()._asdict() | {"kind": "sweep"}
        head, stamp = ledger.head(tx), {"at": "2027-01-01T00:00:00Z", "actor": "worker"}
        seq, previous = head.seq, head.hash
        rows = {table: [] for table in (tables.jobs, tables.reports, tables.ledger)}
        for number in range(reports):
            copy = f"report_{digest(str(number).encode())[-24:]}"
            rows[tables.jobs].append({**job, "id": copy, "created_at": job["created_at"] - number})
            rows[tables.reports].append({"id": copy, "body": body, "rows_csv": b"-"})
            for action, facts in entries.items():
                indexed = {"seq": seq + 1, "team": job["team"], "action": action, "subject": copy}
                entry = canonical_bytes({**indexed, **stamp, "facts": facts, "previous": previous})
                seq, previous = seq + 1, digest(entry)
                rows[tables.ledger].append({**indexed, "hash": previous, "body": entry})
        for table, values in rows.items():
            tx.execute(table.insert(), values)
        tx.execute(tables.ledger_head.update().values(seq=seq, hash=previous))


def _registry_calls(shell: Shell, reports: int) -> list[Callable[[], object]]:
    shell.run("db", "upgrade")
    shell.serve()
    client = client_of(shell)
    policy = client.add_policy("sound", SOUND)
    report = client.qualify(policy, "frontier").wait(progress=False)
    fill_registry(shell.env["CLDD_DATABASE_URL"], reports - 1)
    get = client.connection.get
    return [
        partial(get, "/v1/gate", policy=policy.id, standard="frontier"),
        partial(get, f"/v1/reports/{report.id}"),
        partial(get, "/readyz"),
    ]


def registry() -> Iterator[Ratio]:
    with closing(Postgres()) as postgres, new_shell() as scratch:
        sqlite = (f"sqlite:///{scratch.folder}/{number}" for number in range(2))
        for name, new_url in {"SQLite": sqlite.__next__, "Postgres": postgres.new_database}.items():
            with ExitStack() as running:
                small, large = (
                    _registry_calls(running.enter_context(new_shell(CLDD_DATABASE_URL=new_url())), reports)
                    for reports in (100, 100_000)
                )
                few_gate, few_poll, _, gate, poll, ready = (1000 * t for t in medians(300, *small, *large))
            yield Ratio(f"Gate on {name}: 100,000 reports / 100", gate, few_gate, "ms")
            yield Ratio(f"Report poll on {name}: 100,000 reports / 100", poll, few_poll, "ms")
            yield Ratio(f"On {name}: gate / `/readyz`", gate, ready, "ms")


def history() -> Iterator[Ratio]:
    """Listing should not slow down as reports accumulate, and verifying only in proportion."""
    routes = {"jobs": "/v1/jobs", "ledger": "/v1/ledger", "verify": "/v1/verification"}
    with new_shell() as large, new_shell() as small:
        for shell, reports in ((large, 100_000), (small, 10_000)):
            shell.env["CLDD_DATABASE_URL"] = f"sqlite:///{shell.folder / 'history.sqlite'}"
            _registry_calls(shell, reports)
        for command, route in routes.items():
            ways = {
                f"`cldd {command}`": [partial(shell.run, command) for shell in (large, small)],
                f"`GET {route}`": [
                    partial(client_of(shell).connection.get, route) for shell in (large, small)
                ],
            }
            for way, works in ways.items():
                yield Ratio(f"{way}: 100,000 reports / 10,000", *medians(5, *works))


def startup() -> Iterator[Ratio]:
    with new_shell() as shell:
        shell.serve()
        client = client_of(shell)
        client.add_standard(**quick_standard())
        policy = client.add_policy("sound", SOUND)
        client.qualify(policy, "quick").wait(progress=False)
        imports, first_use, usage, gate = medians(
            15,
            partial(subprocess.run, [sys.executable, "-c", "import typer, httpx2"], check=True),
            partial(subprocess.run, [sys.executable, "-c", _EMPTY_COMMAND, "argument"], check=True),
            partial(shell.run, "--help"),
            partial(shell.run, "gate", policy.id, "--standard", "quick"),
        )
    yield Ratio("`cldd --help` / importing typer and httpx", usage, imports)
    yield Ratio("`cldd gate` / importing typer and httpx", gate, imports)
    yield Ratio("`cldd gate` / a typer command that only makes an httpx client", gate, first_use)
