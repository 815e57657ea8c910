"""An evaluation's request and plan, and the verdict that its team may read."""

from datetime import date
from typing import Literal

from pydantic import Field

from cldd_core.specs.base import Digest, Id, Spec
from cldd_core.specs.checkpoint import Checkpoint, Decision
from cldd_core.specs.manifest import Day, Manifest


class EvaluationRequest(Spec):
    frame_id: Id
    policy_id: Id
    together_with: list[Id] = Field(default=[], max_length=19)
    """Further candidates. They share the look and split its alpha."""
    incumbent_id: Id | None = None
    """A policy to compare with. The live one is compared too, if the service can run it."""
    scores: dict[Id, Digest] = Field(default={})
    """For each policy with a `scores` checkpoint, the digest of its file in `/v1/artifacts`."""
    provisional: bool = False
    """For validators: figures that cost no look and cannot pass."""
    as_of: Day | None = None
    """With `provisional`: rebuild the figures as they stood on this day."""
    spend_look: bool = False
    """Spend the look for its figures, even on a policy that no outcomes could make eligible."""


class Contender(Spec):
    """A policy, with all that a worker needs to score it."""

    policy_id: Id
    policy_digest: Digest | None
    checkpoint: Checkpoint
    decision: Decision
    scores_file: Digest | None = None
    scores: Digest | None = None
    """The blob of that file's scores or of an ONNX model's, in the order of the rows."""


class EarlierScores(Spec):
    frame_id: Id
    grade_counts: list[int]


class EarlierVerdict(Spec):
    """The report of an earlier metric revision that is being judged again."""

    report_id: Id
    reasons: dict[str, list[str]]
    """Its holds, by policy digest. They stand."""


class EvaluationPlan(Spec):
    """Never shown to a team: its blobs' digests depend on the labels."""

    request: EvaluationRequest
    manifest: Manifest
    frame_digest: Digest
    rows_blob: Digest
    label_blobs: list[Digest]
    label_snapshot: Digest
    as_of: date | None
    outcomes_final: bool
    blind: bool
    look: int | None
    candidates: list[Contender]
    incumbents: list[Contender]
    team_books: list[Id]
    earlier_scores: dict[str, EarlierScores]
    """By policy digest, from an earlier frame of the series."""
    integrity_faults: dict[str, list[str]] = Field(default={})
    """By policy ID, as found at submission."""
    most_loans_in_training: int = 1
    """The most that one borrower has in a candidate's training book."""
    undated_books: list[Id] = Field(default=[])
    labels_read: bool = True
    """False if every candidate fails a check that needs no label."""
    rejudges: EarlierVerdict | None = None

    @property
    def alpha(self) -> float:
        return self.manifest.alpha / self.manifest.looks / len(self.candidates)


class CandidateVerdict(Spec):
    policy_id: Id
    policy_digest: Digest
    scores_digest: Digest | None
    """The hash of the scores file, as it was sent."""
    verdict: Literal["pass", "hold"]
    reasons: list[str]
    """On a blind frame with several looks, a reason that depends on labels shows as a bare `hold`."""
    integrity_faults: list[str]


class Verdict(Spec):
    """The open report. It holds no figure."""

    request: EvaluationRequest
    seeds: dict[str, str] = Field(default={})
    verdict: Literal["pass", "hold"]
    """`pass` if any candidate passed."""
    candidates: list[CandidateVerdict]
    compared_with: list[Digest]
    """The incumbents' policy digests."""
    frame_id: Id
    series: str
    frame_digest: Digest
    label_snapshot: Digest
    as_of: date | None
    metric_revision: str
    provisional: bool
    look: int | None
    """Null if none was charged."""
    looks: int
    labels_read: bool = True
    """False if every candidate failed a check that needs no label, so that no look was spent."""
    rejudges: Id | None = None
    """The report of an earlier metric revision whose scores this one judges again."""
    alpha: float
    """What each candidate was tested at."""
    notes: list[str]
