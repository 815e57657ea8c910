"""What the gate is told: sealed reports whose digests have been checked, and a frame's present state."""

from dataclasses import dataclass, field
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, StrictBool, ValidationError

from cldd_core.canonical import digest_of
from cldd_core.fairness.spec import Attribute
from cldd_core.frames.manifest import METRIC_REVISION
from cldd_core.frames.spec import FrozenFrame, LabelState
from cldd_core.gate.checks import ModelQuality
from cldd_core.gate.sign_offs import ShownSignOff, SignOff, standing
from cldd_core.gate.standard import Standard
from cldd_core.policies.spec import StoredPolicy
from cldd_core.spec import Digest, Id, Spec


class CandidateVerdict(Spec):
    policy_id: Id
    policy_digest: Digest
    scores_digest: Digest | None
    """The hash of the scores file, as it was sent."""
    verdict: Literal["pass", "hold"]
    reasons: list[str]
    """On a blind frame with several looks, a reason that depends on labels shows as a bare `hold`."""
    integrity_faults: list[str]


class RecipeMatch(Spec):
    policy_digest: Digest
    recipe_digest: Digest
    result: Literal["match", "mismatch", "not-compared"]
    text: str


@dataclass(frozen=True)
class Missing:
    why: str


class Excerpt(BaseModel):
    """The fields of a sealed document that the gate reads. It passes over the rest."""

    model_config = ConfigDict(frozen=True)

    @classmethod
    def of(cls, document: object) -> Self | Missing:
        try:
            return cls.model_validate(document)
        except ValidationError:
            return Missing("A report lacks what the gate reads.")


class ApplicantsCheck(Excerpt):
    inside: StrictBool | None


class Lender(Excerpt):
    lender: str
    fairness: list[Attribute] = []


class Qualification(Excerpt):
    id: str
    passed: StrictBool
    applicants_check: ApplicantsCheck | None = None
    holds: dict[str, list[str]] = {}
    at_lenders: list[Lender] = []


class Evaluation(Excerpt):
    id: str
    frame_id: str
    provisional: bool
    metric_revision: str
    label_snapshot: str
    looks: int
    labels_read: bool = True
    candidates: list[CandidateVerdict]
    compared_with: list[str]
    notes: list[str]
    recipe_matches: list[RecipeMatch] | None = None
    """None in a report from before checkpoints were compared with recipes."""


class CandidateFigures(Excerpt):
    policy_digest: str
    reasons: list[str]
    quality: ModelQuality | None = None
    earlier_reasons: list[str] = []


class DetailExcerpt(Excerpt):
    """From an evaluation's detail."""

    candidates: list[CandidateFigures]


@dataclass(frozen=True)
class Refused:
    """An evaluation that was not run, since the frame is not apart from the team's books."""

    faults: list[str]


@dataclass(frozen=True)
class Holdout:
    """The frame of the standard's series that counts, as it is now."""

    frame: FrozenFrame
    labels: LabelState
    blind: bool
    evaluation: Evaluation | Refused | Missing
    figures: DetailExcerpt | Missing | None = None
    """Needed for a standard's own limits, and to tell a validator the reasons behind a bare hold."""
    for_validator: bool = False
    overlap: str | None = None
    """A fault of a book that the team added after its evaluation."""
    live_digest: str | None = None
    metric_revision: str = METRIC_REVISION
    """The one in force when the gate is asked."""


@dataclass(frozen=True)
class Evidence:
    policy: StoredPolicy
    standard: Standard
    qualification: Qualification | Missing | None = None
    holdout: Holdout | Missing | None = None
    red_monitors: tuple[str, ...] = ()
    sign_offs: tuple[SignOff, ...] = field(default=(), kw_only=True)

    @property
    def digest(self) -> str:
        """Of all that an approval rests on."""
        state, reports = self.frame_state, (self.qualified, self.evaluated)
        labels = state and [state.frame.id, state.labels.label_snapshot, state.blind, state.overlap]
        return digest_of([[report and report.id for report in reports], labels])

    @property
    def reviewed(self) -> list[ShownSignOff]:
        return standing(self.sign_offs, self.digest) if self.sign_offs else []

    @property
    def approvals(self) -> int:
        return sum((each.decision, each.status) == ("approve", "stands") for each in self.reviewed)

    @property
    def frame_state(self) -> Holdout | None:
        return self.holdout if self.standard.holdout and isinstance(self.holdout, Holdout) else None

    @property
    def qualified(self) -> Qualification | None:
        return present(self.qualification, Qualification) if self.standard.frontier else None

    @property
    def evaluated(self) -> Evaluation | None:
        return present(self.frame_state.evaluation, Evaluation) if self.frame_state else None

    @property
    def candidate(self) -> CandidateVerdict | None:
        """The policy's verdict, if the evaluation is a final one of this policy on this frame."""
        state, report = self.frame_state, self.evaluated
        if not (state and report) or report.frame_id != state.frame.id or report.provisional:
            return None
        return next(
            (each for each in report.candidates if each.policy_digest == self.policy.policy_digest), None
        )

    @property
    def recipe_match(self) -> RecipeMatch | Missing | None:
        """None unless the standard asks for both kinds of evidence, and the evaluation could have both."""
        report = self.evaluated
        if not (self.standard.frontier and self.candidate and report and report.labels_read):
            return None
        if report.recipe_matches is None or self.policy.recipe is None:
            return None
        own = self.policy.policy_digest, digest_of(self.policy.recipe)
        found = (each for each in report.recipe_matches if (each.policy_digest, each.recipe_digest) == own)
        return next(found, None) or Missing("The checkpoint has not been compared with this recipe.")

    @property
    def unpaired(self) -> bool:
        """Whether another policy is live, and the evaluation did not compare the two."""
        state, report = self.frame_state, self.evaluated
        if not (state and report and report.labels_read):
            return False
        return state.live_digest not in (None, self.policy.policy_digest, *report.compared_with)


def present[Kind](found: object, kind: type[Kind]) -> Kind | None:
    return found if isinstance(found, kind) else None
