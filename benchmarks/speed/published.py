"""The same work here and in the published harness, closed-loop-default-detection by Hossain Pazooki."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path

from benchmarks.speed.measure import Ratio, in_turns, new_shell, seconds
from cldd_core.jobs import InMemory
from cldd_core.kinds import job_kind
from cldd_worker.runtime import ONE_THREAD

HARNESS = "closed-loop-default-detection==0.3.0"
CURRENT, OLDER = "1.10.0", "1.7.2"  # scikit-learn; the harness is faster on the older one
FASTEST = "xgboost"
TURNS = 5
ENVIRONMENTS = Path(__file__).parents[2] / ".tools"


@cache
def _harness_python(scikit_learn: str) -> Path:
    python = ENVIRONMENTS / f"harness-{scikit_learn}/bin/python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", python.parents[1]], check=True)
    subprocess.run(
        [python, "-m", "pip", "install", "-qq", HARNESS, f"scikit-learn=={scikit_learn}"], check=True
    )
    return python


def _harness(scikit_learn: str, work: str, replicates: int, threads: dict[str, str]) -> float:
    """CPU seconds a replicate."""
    command = [
        _harness_python(scikit_learn),
        "-P",
        Path(__file__).with_name("harness_side.py"),
        work,
        str(replicates),
    ]
    return float(subprocess.check_output(command, env=os.environ | threads).split()[-1])


def _ours(kind: str, spec: dict[str, object], replicates: int = 3) -> Callable[[], float]:
    """Measures CPU seconds a replicate. As on the harness's side, imports are left out."""
    job = job_kind(kind)
    job.run_here(job.plan.parse({**spec, "replicates": 1, "seed": 1}), InMemory())
    plan = job.plan.parse({**spec, "replicates": replicates})
    return lambda: seconds(partial(job.run_here, plan, InMemory()), time.process_time) / replicates


def _three_levers(learner: str) -> dict[str, object]:
    return {"recipe": {"learner": {"kind": learner}}, "compare": [{"kind": "naive"}, {"kind": "retrain"}]}


def _beside(work: str, theirs: dict[str, float], ours: float) -> Iterator[Ratio]:
    yield Ratio(work, theirs[CURRENT], ours)
    yield Ratio(f"The same, with the harness on scikit-learn {OLDER}", theirs[OLDER], ours)


def _cpu_in_turns(work: str, ours: list[Callable[[], float]]) -> tuple[dict[str, float], list[float]]:
    theirs = (partial(_harness, version, work, 1, ONE_THREAD) for version in (CURRENT, OLDER))
    current, older, *times = in_turns(TURNS, *theirs, *ours)
    return {CURRENT: current, OLDER: older}, times


def loop() -> Iterator[Ratio]:
    learners = ("sklearn-gbm", FASTEST, "lightgbm")
    rounds = {"severities": [0, 0.2, 0.4, 0.6], "stop_at_failure": False}
    theirs, ours = _cpu_in_turns("loop", [_ours("sweep", _three_levers(name) | rounds) for name in learners])
    for learner, taken in zip(learners, ours, strict=True):
        yield from _beside(f"The loop's CPU time: harness / `{learner}`", theirs, taken)


def sweep() -> Iterator[Ratio]:
    theirs = {}
    for version in (CURRENT, OLDER):
        _harness_python(version)
        theirs[version] = seconds(partial(_harness, version, "sweep", 25, {}))
    for learner in ("sklearn-gbm", FASTEST):
        with new_shell() as shell:
            ours = seconds(partial(shell.run, "sweep", shell.spec("sweep.json", _three_levers(learner))))
        yield from _beside(f"25 replicates: harness / `cldd sweep` with `{learner}`", theirs, ours)


def _study(kind: str, specs: dict[str, dict[str, object]]) -> Iterator[Ratio]:
    theirs, ours = _cpu_in_turns(
        kind, [_ours(kind, {"severities": [0.4], **spec}) for spec in specs.values()]
    )
    for name, taken in zip(specs, ours, strict=True):
        yield from _beside(f"The {kind} study's CPU time: harness / {name}", theirs, taken)


def studies() -> Iterator[Ratio]:
    yield from _study("counterfactual", {"the default recipe": {"queries": "published"}})
    # The harness retrains on its funded rows as they are, which is the lever `naive`.
    arm = {"generations": 12, "exploration_rates": [0], "arms": ["retrained"]}
    recipes = {
        kind: {"learner": {"kind": kind}, "lever": {"kind": "naive"}} for kind in ("sklearn-gbm", FASTEST)
    }
    yield from _study("feedback", {f"`{kind}`": {**arm, "recipe": recipes[kind]} for kind in recipes})
