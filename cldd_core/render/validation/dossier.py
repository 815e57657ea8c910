"""All that a validation report is drawn from, as far as its reader may see it."""

from datetime import datetime

from cldd_core.books.spec import StoredBook
from cldd_core.evaluations.detail import CandidateDetail
from cldd_core.forecasts.spec import ForecastReport
from cldd_core.frames.spec import StoredFrame
from cldd_core.frontier.report import QualificationReport
from cldd_core.gate.sign_offs import Review
from cldd_core.gate.spec import GateAnswer
from cldd_core.gate.standard import Standard
from cldd_core.policies.spec import StoredPolicy
from cldd_core.spec import Spec


class Watched(Spec):
    """A monitor of the policy."""

    name: str
    status: str
    as_of: str
    alarms: list[str]


class Dossier(Spec):
    made_at: datetime
    made_for: str
    policy: StoredPolicy
    standard: Standard
    gate: GateAnswer
    review: Review
    books: list[StoredBook]
    qualification: QualificationReport | None
    frame: StoredFrame | None
    holdout_verdict: str | None
    holdout: CandidateDetail | None
    """Only for a reader who may see the frame's outcomes."""
    forecast: ForecastReport | None
    monitors: list[Watched]
    digests: dict[str, str]
