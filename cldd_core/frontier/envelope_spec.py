"""The dials' range in which a recipe held, and the check of real decisions against it."""

from cldd_core.spec import Id, Spec
from cldd_core.worlds.spec import WorldSpec


class DialLimits(Spec):
    max_propensity_auc: float
    min_ess_ratio: float
    max_low_propensity_share: float


class AlarmRate(Spec):
    """How often the alarm fired, on replicates that played no part in setting the limits."""

    fired: int
    rounds: int
    rate: float | None
    """Null without any such round."""


class Envelope(Spec):
    limits: DialLimits | None
    """Null when there is no envelope. Everything is then outside."""
    undefined: str | None = None
    """Why there is no envelope."""
    severity: float | None
    """The harshest severity whose rounds set the limits."""
    hits: AlarmRate
    """Among the rounds in which the decision rule first failed."""
    false_alarms: AlarmRate
    """Among the rounds before that."""


class Resemblance(Spec):
    """The severity at which simulated batches of the same size give the same propensity AUC."""

    severity: float
    low: float
    high: float
    """With `low`, the severities at which that AUC is within two standard deviations of the mean."""
    beyond_scale: bool
    """The decisions are more predictable than even those at severity 1."""


class BatchCheck(Spec):
    book_id: Id
    rows: int
    approval_rate: float
    inside: bool
    reasons: list[str]
    """Why it is outside: a sentence for each dial that is past its limit."""
    dials: dict[str, float]
    resembles: Resemblance
    notes: list[str]


class EnvelopeCheckRequest(Spec):
    report_id: Id
    """A sealed sweep or qualification."""
    book_id: Id
    """Applicants and decisions. It needs no outcomes."""


class EnvelopeCheckPlan(EnvelopeCheckRequest):
    envelope: Envelope
    worlds: tuple[WorldSpec, ...]


class EnvelopeCheckReport(BatchCheck):
    request: EnvelopeCheckRequest
    seeds: dict[str, str]
    envelope: Envelope


BOUNDED = {
    "propensity_auc": ("at most", "max_propensity_auc"),
    "ess_ratio": ("at least", "min_ess_ratio"),
    "low_propensity_share": ("at most", "max_low_propensity_share"),
}
