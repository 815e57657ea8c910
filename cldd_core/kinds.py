"""Every kind of job, declared once. Its route, command and page follow from here.

Parts are named rather than imported, so that a process loads only those that it uses.
"""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from cldd_core.jobs import JobKind


class Request(NamedTuple):
    """How users ask for a job: `POST /v1/PATH`, `Client.start(NAME, ...)` and `cldd NAME SPEC`."""

    name: str
    path: str
    spec: str
    summary: str
    use_case: str | None = None
    """For a request with checks or charges of its own, and so a command of its own.

    Without it the request is the job's plan. It costs nothing, and its `book_ids` must be the caller's.
    """


class Kind(NamedTuple):
    job: str
    page: str
    """A function of the report, and of its detail if there is one, that gives a `Page`."""
    request: Request | None
    """None for a job that only a route of its own starts."""


def _study(name: str) -> Kind:
    summary = "Run a counterfactual, feedback, surface, maturity or fidelity study on your own seed."
    return Kind(
        f"cldd_core.studies.{name}:{name.upper()}",
        f"cldd_core.render.studies.{name}:{name}",
        Request("study", "studies", "cldd_core.studies.spec:Study", summary),
    )


KINDS = {
    "sweep": Kind(
        "cldd_core.frontier.sweep:SWEEP",
        "cldd_core.render.frontier.pages:sweep",
        Request(
            "sweep",
            "sweeps",
            "cldd_core.frontier.spec:Sweep",
            "Explore a recipe's frontier on your own seed. A sweep never counts at the gate.",
        ),
    ),
    "qualification": Kind(
        "cldd_core.frontier.qualification:QUALIFICATION",
        "cldd_core.render.frontier.pages:qualification",
        Request(
            "qualification",
            "qualifications",
            "cldd_core.frontier.spec:QualifyRequest",
            "Test a policy's recipe on draws that the service picks. A new recipe spends one attempt.",
            "cldd_core.registry.frontier.qualifications:submit",
        ),
    ),
    "forecast": Kind(
        "cldd_core.forecasts.job:FORECAST",
        "cldd_core.render.forecasts:forecast",
        Request(
            "forecast",
            "forecasts",
            "cldd_core.forecasts.spec:ForecastRequest",
            "Forecast the bad rate and profit of a challenger's cutoffs, on a book with declines.",
            "cldd_core.registry.forecasts:submit",
        ),
    ),
    "readout": Kind(
        "cldd_core.experiments.readout:READOUT",
        "cldd_core.render.experiments:readout",
        Request(
            "readout",
            "readouts",
            "cldd_core.experiments.spec:ReadoutRequest",
            "Say whether test lending shows that you should expand, stop or continue. "
            "It is valid at any time.",
            "cldd_core.registry.experiments.loans:read_out",
        ),
    ),
    "envelope-check": Kind(
        "cldd_core.frontier.envelope_check:ENVELOPE_CHECK",
        "cldd_core.render.frontier.envelope:envelope_check",
        Request(
            "envelope-check",
            "envelope-checks",
            "cldd_core.frontier.envelope_spec:EnvelopeCheckRequest",
            "Check whether the selection in a book of applicants is inside a report's envelope.",
            "cldd_core.registry.frontier.envelopes:check",
        ),
    ),
    "evaluation": Kind(
        "cldd_core.evaluations.job:EVALUATION",
        "cldd_core.render.evaluations.page:evaluation",
        Request(
            "evaluation",
            "evaluations",
            "cldd_core.evaluations.spec:EvaluationRequest",
            "Judge a policy's checkpoint on a frame. A new evaluation spends one of the frame's looks.",
            "cldd_core.registry.evaluations.submission:submit",
        ),
    ),
    "threshold": Kind(
        "cldd_core.thresholds.job:THRESHOLD",
        "cldd_core.render.thresholds:threshold",
        Request(
            "threshold",
            "thresholds",
            "cldd_core.thresholds.spec:ThresholdRequest",
            "Find the loosest threshold whose risk on a book is shown to be within a limit.",
            "cldd_core.registry.thresholds:submit",
        ),
    ),
    "monitor": Kind("cldd_core.monitors.job:MONITOR", "cldd_core.render.monitors:monitor", None),
    **{name: _study(name) for name in ("counterfactual", "feedback", "surface", "maturity", "fidelity")},
}
REQUESTS = {kind.request.name: kind.request for kind in KINDS.values() if kind.request}


def job_kind(name: str) -> JobKind[Any, Any, Any, Any]:
    kind: JobKind[Any, Any, Any, Any] = resolve_name(KINDS[name].job)
    return kind
