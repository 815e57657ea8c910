"""A threshold selection's request and report."""

from pydantic import ConfigDict, Field

from cldd_core.evaluations.detail import Bound
from cldd_core.frames.manifest import METRIC_REVISION, Alpha, Count, RiskLimit
from cldd_core.policies.spec import ScoredPolicy
from cldd_core.spec import Digest, Id, Share, Spec


class ThresholdRequest(Spec):
    policy_id: Id
    """Its own threshold, if it has one, is what varies. The rest of its rule applies."""
    book_id: Id
    max_risk: RiskLimit
    alpha: Alpha = 0.05
    min_accepted: Count | None = None
    """Testing starts at the first threshold that accepts this many entities."""
    thresholds: list[Share] | None = Field(None, min_length=1, max_length=200)
    """By default, the percentiles of the book's PDs."""
    scores: Digest | None = None
    """For a `scores` checkpoint, the digest of its file in `/v1/artifacts`."""


class ThresholdPlan(Spec):
    model_config = ConfigDict(serialize_by_alias=True, validate_by_name=True)

    request: ThresholdRequest
    policy: ScoredPolicy = Field(alias="contender")  # its key in stored plans, and so in report IDs
    most_loans_in_training: int = 1
    metric_revision: str = METRIC_REVISION
    """So that a request repeated after an upgrade is not answered with the earlier report."""


class ThresholdStep(Spec):
    threshold: float
    coverage: float
    unlabelled_swap_ins: int
    bound: Bound
    """Accepted declines have no label, and count as bad."""
    passed: bool
    past_labels: bool = False
    """Most of the applicants whom this step adds were declined, so it fails whatever its bound."""


class ThresholdReport(Spec):
    request: ThresholdRequest
    seeds: dict[str, str] = Field(default={})
    threshold: float | None
    """The last to pass before the first failure."""
    undefined: str | None
    steps: list[ThresholdStep]
    """In the order tested."""
    notes: list[str]
