"""What a runner asks of its process, and what can come back. Nothing here writes to the database."""

import traceback
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from cldd_core.canonical import canonical_bytes
from cldd_core.errors import CLDDError, Unavailable
from cldd_core.kinds import job_kind
from cldd_core.tidy import rows_csv
from cldd_worker import runtime

if TYPE_CHECKING:
    from cldd_core.jobs import Inputs


@dataclass(frozen=True)
class Task:
    runtime: str
    kind: str
    plan: bytes
    unit: bytes | None
    """None to assemble the report from `results`."""
    results: Sequence[bytes] = ()


@dataclass(frozen=True)
class Computed:
    result: bytes


@dataclass(frozen=True)
class Assembled:
    report: dict[str, object]
    rows: bytes
    detail: dict[str, object] | None


@dataclass(frozen=True)
class Unsettled:
    """The report needs the results of so many units."""

    needed: int


@dataclass(frozen=True)
class Failed:
    cause: str
    traceback: str | None = None
    """For the log alone: an error's message could quote a protected label."""


@dataclass(frozen=True)
class Crashed:
    how: str


@dataclass(frozen=True)
class Interrupted:
    """The unit was stopped for a reason unrelated to its own work."""

    why: str


@dataclass(frozen=True)
class Starved:
    """The unit's inputs could not be read."""

    why: str


@dataclass(frozen=True)
class Upgraded:
    """Another version was installed after the runner started, and this process loaded it."""

    runtime: str


Outcome = Computed | Assembled | Unsettled | Failed | Crashed | Interrupted | Starved | Upgraded


def perform(task: Task, inputs: Inputs) -> Outcome:
    if task.runtime != runtime.identity():
        return Upgraded(runtime.identity())
    try:
        return _compute(task, inputs)
    except Unavailable as error:
        return Starved(error.detail)
    except CLDDError as error:
        return Failed(str(error))
    except MemoryError:
        return Crashed("ran out of memory")
    except Exception as error:
        return unexpected(error)


def unexpected(error: Exception) -> Failed:
    cause = f"A worker met {type(error).__name__}; its log has the details."
    return Failed(cause, "".join(traceback.format_exception(error)))


def _compute(task: Task, inputs: Inputs) -> Computed | Assembled | Unsettled:
    kind = job_kind(task.kind)
    plan = kind.plan.model_validate_json(task.plan)
    if task.unit is not None:
        return Computed(canonical_bytes(kind.run(plan, kind.unit.model_validate_json(task.unit), inputs)))
    results = [kind.result.model_validate_json(each) for each in task.results]
    if (needed := kind.needed(plan, results, inputs) if kind.needed else len(results)) > len(results):
        return Unsettled(needed)
    findings = kind.assemble(plan, results[:needed], inputs)
    report = {**findings.report.model_dump(mode="json"), "kind": task.kind, "versions": runtime.versions()}
    detail = None if findings.detail is None else findings.detail.model_dump(mode="json")
    return Assembled(report, rows_csv(findings.rows), detail)
