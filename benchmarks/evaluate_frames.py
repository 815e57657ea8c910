"""CPU time and peak memory of freezing a frame and evaluating a scores file on it, at two sizes.

    python benchmarks/evaluate_frames.py [ROWS...]

Each step runs in its own process. Memory is the growth past imports, against the table as a DataFrame.
"""

import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.optimize  # noqa: F401  (so that no step pays for an import)

from cldd_core.holdout.evaluation import EVALUATION
from cldd_core.registry import artifacts, books, evaluations, frames, freezing, policies
from cldd_core.registry.access import LOCAL_ADMIN as ADMIN
from cldd_core.registry.inputs import StoredInputs
from cldd_core.specs.book import BookSpec
from cldd_core.specs.evaluation import EvaluationPlan, EvaluationRequest
from cldd_core.specs.manifest import Manifest
from cldd_core.specs.policy import Policy
from cldd_core.store.database import Database
from cldd_core.store.tables import jobs
from cldd_migrations import schema

NUMBERS = [f"x{number}" for number in range(20)]
MANIFEST = {
    "series": "bench",
    "population": "funded-only",
    "columns": {
        "id": "loan",
        "entity": "customer",
        "decided_at": "issued",
        "outcome": "bad",
        "incumbent_pd": "old",
    },
    "features": [*NUMBERS, "region"],
    "bad": [1],
    "as_of": "2021-12-31",
    "outcome_window_days": 180,
    "criteria": {"max_risk": 0.05, "slices": [{"column": "region"}]},
}


def prepare(folder: Path, rows: int) -> float:
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(rows, len(NUMBERS))).round(4), columns=NUMBERS)
    risk = 1 / (1 + np.exp(3.3 - table.x0))
    table = table.assign(
        loan=[f"L{number}" for number in rng.permutation(rows)],
        customer=[f"C{number}" for number in rng.integers(0, rows, rows)],
        issued=pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 365, rows), "D"),
        region=rng.choice(list("abcdefghij"), rows),
        old=(risk * rng.uniform(0.5, 1, rows)).round(5),
        bad=(rng.random(rows) < risk).astype(int),
    )
    table.to_parquet(folder / "frame.parquet")
    pd.DataFrame({"loan": table.loan, "pd": risk}).to_csv(folder / "scores.csv", index=False)
    table.head(2000).assign(customer=lambda t: "T" + t.customer).to_parquet(folder / "book.parquet")
    db = database(folder)
    schema.upgrade(db)
    book = books.add(
        db, ADMIN, folder / "book.parquet", BookSpec(outcome="bad", bad=["1"], entity="customer")
    )
    checkpoint = {"kind": "scores", "digest": "sha256:" + "0" * 64, "trained_on": book.id}
    policies.add(
        db,
        ADMIN,
        Policy.parse({"name": "b", "checkpoint": checkpoint, "decision": {"accept_at_or_below": 0.06}}),
    )
    return table.memory_usage(deep=True).sum() / 2**20


def database(folder: Path) -> Database:
    return Database(f"sqlite:///{folder / 'bench.sqlite'}")


def freeze(db: Database, folder: Path) -> None:
    freezing.add(db, ADMIN, folder / "frame.parquet", Manifest.parse(MANIFEST))


def submit(db: Database, folder: Path) -> None:
    policy, frame = policies.list_policies(db, ADMIN, 1, 0)[0].id, frames.list_frames(db, ADMIN, 1, 0)[0].id
    scores = artifacts.add(db, ADMIN, (folder / "scores.csv").read_bytes()).digest
    evaluations.submit(
        db, ADMIN, EvaluationRequest(frame_id=frame, policy_id=policy, scores={policy: scores})
    )


def run(db: Database, folder: Path) -> None:
    with db.read() as tx:
        plan = EvaluationPlan.model_validate_json(tx.execute(jobs.select()).one().plan)
    EVALUATION.run_here(plan, StoredInputs(db))


STEPS = {step.__name__: step for step in (freeze, submit, run)}


def peak_mib() -> float:
    return int(re.findall(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def measure(step: str, folder: Path) -> None:
    memory, started = peak_mib(), time.process_time()
    STEPS[step](database(folder), folder)
    print(json.dumps([time.process_time() - started, peak_mib() - memory]))


def main(sizes: list[int]) -> None:
    for rows in sizes:
        with tempfile.TemporaryDirectory() as folder:
            table = prepare(Path(folder), rows)
            for step in STEPS:
                seconds, memory = json.loads(
                    subprocess.check_output([sys.executable, __file__, step, folder])
                )
                used = f"{seconds:6.2f} s {memory:6.0f} MiB, {memory / table:.1f}x the table"
                print(f"{rows:>9,} rows {step:7} {used}")


if __name__ == "__main__":
    if sys.argv[1:2] and sys.argv[1] in STEPS:
        measure(sys.argv[1], Path(sys.argv[2]))
    else:
        main([int(rows) for rows in sys.argv[1:]] or [100_000, 1_000_000])
