"""The same commands in the last release and now, in turns. CPU time is that of a command and its workers."""

import os
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.speed.measure import Ratio, in_turns, new_shell, seconds
from benchmarks.speed.scale import loan_table
from cldd_core.worlds.example import example_lender
from tests.support.holdout import BOOK
from tests.support.processes import Shell
from tests.support.service import CONSTANT

RELEASE = "dcf7616"
ROOT = Path(__file__).parents[2]
TREES = {
    "kind": "sklearn-gbm",
    "params": {"max_iter": 40, "learning_rate": 0.12, "l2_regularization": 20, "max_features": 0.5},
}
SOUND = {"learner": TREES, "calibration": "none", "lever": {"kind": "parcelling", "multiple": 1.3}}
LOANS = [word for key, value in BOOK.items() for word in (f"--{key.replace('_', '-')}", value)]


@cache
def _released() -> TemporaryDirectory[str]:
    folder = TemporaryDirectory()
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
    subprocess.run(["tar", "-x", "-C", folder.name], input=archive, check=True)
    subprocess.run([sys.executable, "-m", "compileall", "-q", folder.name], check=True)
    return folder


@contextmanager
def _shell(old: bool, **variables: str) -> Iterator[Shell]:
    """Both run on today's libraries."""
    root = Path(_released().name) if old else ROOT
    path = os.pathsep.join(str(root / part) for part in (".", "service", "worker", "migrations"))
    with new_shell(PYTHONPATH=path, PYTHONWARNINGS="ignore", **variables) as shell:
        yield shell


def _cpu() -> float:
    return sum(os.times()[2:4])


def _timed(shell: Shell, *words: object) -> tuple[float, float]:
    before = _cpu()
    return seconds(lambda: shell.run(*words)), _cpu() - before


def _both(work: str, times: list[tuple[float, float]]) -> Iterator[Ratio]:
    for name, (old, new) in zip(("", ", CPU time"), zip(*times, strict=True), strict=True):
        yield Ratio(f"{work}{name}: released / now", old, new)


def _qualify(old: bool, recipe: object, frontier: dict[str, object]) -> tuple[float, float]:
    with _shell(old) as shell:
        asked = frontier if old else frontier | {"realistic_selection": False}
        shell.run("standard", "add", shell.spec("standard.json", {"name": "s", "frontier": asked}))
        return _timed(
            shell, "qualify", shell.spec("policy.json", {"name": "p", "recipe": recipe}), "--standard", "s"
        )


def verdicts() -> Iterator[Ratio]:
    for name, recipe in (("pass", SOUND), ("failure", CONSTANT)):
        yield from _both(
            f"A clear {name} in the built-in worlds", [_qualify(old, recipe, {}) for old in (True, False)]
        )


def default_qualification() -> Iterator[Ratio]:
    """Each with a recipe that it passes, on a lender with declines and a score."""
    table, times = example_lender(50_000, seed=1)[0].drop(columns=["decided", "sex"]), []
    for old in (True, False):
        with _shell(old) as shell:
            table.to_csv(shell.folder / "book.csv", index=False)
            roles = [
                "--id",
                "application",
                "--funded",
                "approved",
                "--outcome",
                "status",
                "--bad",
                "defaulted",
            ]
            book = shell.json(
                "book", "add", "book.csv", *roles, *([] if old else ["--incumbent-score", "legacy_score"])
            )
            frontier = {"worlds": [{"kind": "book", "book_id": book["id"]}]}
            shell.run("standard", "add", shell.spec("standard.json", {"name": "s", "frontier": frontier}))
            recipe = SOUND if old else SOUND | {"lever": {"kind": "incumbent-score"}}
            times.append(
                _timed(
                    shell,
                    "qualify",
                    shell.spec("policy.json", {"name": "p", "recipe": recipe}),
                    "--standard",
                    "s",
                )
            )
    yield from _both("A default qualification on 50,000 rows", times)


def _sweeps(
    old: bool, file: Path, runs: int, trial: dict[str, object], **variables: str
) -> tuple[float, float]:
    """The last of so many sweeps, each in new processes."""
    with _shell(old, **variables) as shell:
        trial = trial | {
            "worlds": [{"kind": "book", "book_id": shell.json("book", "add", file, *LOANS)["id"]}]
        }
        return [
            _timed(shell, "sweep", shell.spec("sweep.json", trial | {"seed": seed})) for seed in range(runs)
        ][-1]


def books() -> Iterator[Ratio]:
    with TemporaryDirectory() as folder:
        loan_table("w", 5000, extra=594).to_parquet(file := Path(folder, "loans"))
        trial = {"replicates": 4, "severities": [0, 0.4], "stop_at_failure": False}
        yield from _both("A sweep of 600 columns", [_sweeps(old, file, 1, trial) for old in (True, False)])
        loan_table("l", 1_000_000).to_parquet(file)
        unit = {"replicates": 1, "severities": [0], "applicants": 4001}
        times = [_sweeps(old, file, 2, unit, CLDD_WORKERS="1") for old in (True, False)]
        yield from _both("A second worker's first unit on 1,000,000 rows, as a command", times)


def quick_start() -> Iterator[Ratio]:
    times = []
    for old in (True, False):
        with _shell(old) as shell:
            (shell.folder / "hmeq.csv").symlink_to(Path(os.environ["CLDD_TEST_DATA"], "hmeq.csv").resolve())
            readme = (Path(_released().name) if old else ROOT) / "README.md"
            commands = re.findall(r"^```sh\n(.*?)^```", readme.read_text(), re.M | re.S)[0].split(
                "cldd forecast"
            )[0]
            env, before = {**shell.env, "PATH": f"{shell.cldd.parent}:{shell.env['PATH']}"}, _cpu()
            run = partial(
                subprocess.run,
                ["bash", "-c", commands],
                cwd=shell.folder,
                env=env,
                capture_output=True,
                check=True,
            )
            times.append((seconds(run), _cpu() - before))
    yield from _both("The README's quick start, to the last gate answer", times)
    with _shell(True) as old_shell, _shell(False) as shell:
        for words in (["--help"], ["gate", "policy_0", "--standard", "frontier"]):
            starts = (
                partial(seconds, partial(each.run, *words, status=(0, 2))) for each in (old_shell, shell)
            )
            yield Ratio(f"`cldd {words[0]}`: released / now", *in_turns(7, *starts))
