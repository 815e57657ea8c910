"""A job whose third unit does as its test says, so that a fault can be placed in the middle of it."""

import ctypes
import os
import time
from pathlib import Path

import cldd_core
from cldd_core.jobs import Findings, JobKind
from cldd_core.spec import Spec

UNITS, RIGGED_UNIT = 5, 2
GIVE_UP_SECONDS = 120


class Plan(Spec):
    folder: str


class Unit(Spec):
    position: int


class Result(Spec):
    square: int
    version: str


def run(plan, unit, inputs):
    with Path(plan.folder, "journal").open("a") as journal:
        print(unit.position, os.getpid(), file=journal)
    if unit.position == RIGGED_UNIT:
        obey(Path(plan.folder))
    return Result(square=unit.position**2, version=cldd_core.__version__)


def obey(folder):
    if (folder / "crash").exists():
        os._exit(9)
    if (folder / "raise").exists():
        raise ValueError("loan 17 defaulted")
    if (folder / "hang").exists():
        ctypes.PyDLL(None).sleep(GIVE_UP_SECONDS)  # native code that keeps the interpreter's lock
    deadline = time.monotonic() + GIVE_UP_SECONDS
    while (folder / "wait").exists() and time.monotonic() < deadline:
        time.sleep(0.02)


RIGGED = JobKind(
    plan=Plan,
    unit=Unit,
    result=Result,
    split=lambda plan, inputs: [Unit(position=position) for position in range(UNITS)],
    run=run,
    assemble=lambda plan, results, inputs: Findings(plan, [dict(result) for result in results]),
)
