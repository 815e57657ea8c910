"""Every kind of job, by the name that its reports carry."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cldd_core.jobs import JobKind

# Named rather than imported, so that a process loads only the science that it runs.
KINDS = {
    "sweep": "cldd_core.frontier.sweep:SWEEP",
    "qualification": "cldd_core.frontier.qualification:QUALIFICATION",
    "envelope-check": "cldd_core.frontier.envelope_check:ENVELOPE_CHECK",
    "evaluation": "cldd_core.holdout.evaluation:EVALUATION",
    "threshold": "cldd_core.holdout.threshold:THRESHOLD",
    "counterfactual": "cldd_core.studies.counterfactual:COUNTERFACTUAL",
    "feedback": "cldd_core.studies.feedback:FEEDBACK",
    "surface": "cldd_core.studies.surface:SURFACE",
    "maturity": "cldd_core.studies.maturity:MATURITY",
    "fidelity": "cldd_core.studies.fidelity:FIDELITY",
}


def job_kind(name: str) -> "JobKind[Any, Any, Any, Any]":
    kind: JobKind[Any, Any, Any, Any] = resolve_name(KINDS[name])
    return kind
