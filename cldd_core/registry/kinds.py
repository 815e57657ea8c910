"""Every kind of job, by the name that its reports carry."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cldd_core.jobs import JobKind

# Named rather than imported, so that a process loads only the science that it runs.
KINDS = {
    "sweep": "cldd_core.frontier.sweep:SWEEP",
    "qualification": "cldd_core.frontier.qualification:QUALIFICATION",
}


def job_kind(name: str) -> "JobKind[Any, Any, Any, Any]":
    kind: JobKind[Any, Any, Any, Any] = resolve_name(KINDS[name])
    return kind
