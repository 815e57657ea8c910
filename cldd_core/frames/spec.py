"""A frame as the service keeps it: its status, its labels' maturity and who has seen it."""

from datetime import date
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from cldd_core.books.spec import TableOptions
from cldd_core.frames.manifest import Day, Manifest
from cldd_core.spec import Digest, Id, Name, Spec, Text

Scope = Literal["features", "verdict", "provisional", "detail", "labels"]
"""How much of a frame someone saw, from the least to the most."""


class FrozenFrame(Spec):
    """What was fixed at freezing. Only the manifest can be amended."""

    id: Id
    series: str
    digest: Digest
    """Of the rows, keyed with the service's secret so that it confirms no guess."""
    rows: int
    entities: int
    first_decision: date | None
    last_decision: date | None
    predecessor: Id | None
    manifest: Manifest


class MaturityCounts(Spec):
    """Counts that follow from dates alone, so every role may see them."""

    as_of: date | None
    decided: int
    mature: int
    open: int
    matures_on: date | None


class LabelState(Spec):
    mature: bool
    maturity: MaturityCounts
    label_snapshot: Digest
    """A keyed digest of every row's outcome as of that day."""


class LabelReason(Spec):
    counts_as: Literal["bad", "good", "open", "unresolved", "declined"]
    rows: int
    why: str


class LabelCounts(Spec):
    """How a frame's loans count, and why. For validators only."""

    bad: int
    good: int
    open: int
    unresolved: int
    reasons: list[LabelReason]

    def too_many_unresolved(self, manifest: Manifest) -> bool:
        """Whether enough loans have no outcome to decide a verdict, and no validator has accepted that."""
        harmless = min(0.02, manifest.criteria.max_risk / 3) * (self.bad + self.good + self.unresolved)
        return self.unresolved > max(harmless, manifest.accept_unresolved)


class FrameProblem(Spec):
    field: str | None
    detail: str
    remedy: str


class FramePreview(Spec):
    """What freezing would do. Nothing is stored."""

    rows: int
    outcomes: LabelCounts
    problems: list[FrameProblem]
    """Freezing is refused until each is mended or confirmed."""
    notes: list[str]


class Amendment(Spec):
    changes: dict[str, Any]
    """Keys of the manifest. Each replaces that key whole."""


class StoredFrame(FrozenFrame, LabelState):
    status: Literal["blind", "regression"]
    status_reason: str | None
    """Why it is no longer blind. For validators only."""
    newest: bool
    counts_at_gate: bool
    """The newest frame does, unless it is immature and the last mature one is still blind."""
    replaced_by: Id | None
    """The frame that an amendment with a file froze in its place."""
    outcomes: LabelCounts | None
    """For validators only."""
    looks: int
    looks_spent: int
    looks_left: int
    notes: list[str]
    """What was skipped or assumed in reading its files. For validators only."""


class LabelUpdate(Spec):
    as_of: Day | None = None
    """The day up to which outcomes are now known. Needed for a dated frame."""
    outcomes_final: bool = False


class Retirement(Spec):
    reason: Text


class Exposure(Spec):
    """A disclosure that happened outside the service."""

    at: Day
    who: Name
    scope: Scope
    policy_digest: Name | None = None
    metric_revision: Name | None = None
    note: Text | None = None


class Exposures(Spec):
    exposures: list[Exposure] = Field(min_length=1, max_length=1000)


class Outcomes(Spec):
    """The loans of one group, as known on one day."""

    group: str
    decided: int
    mature: int
    bad: int
    """Among the mature."""
    unresolved: int
    """Mature, with no outcome."""
    open: int
    early_defaults: int
    """Among the open. They stay out of `rate`."""
    rate: float | None
    """Bad over mature and resolved, weighted by chance like both cases. Null when there is no such loan."""
    best_case: float | None
    worst_case: float | None
    """With every open or unresolved loan bad. Both cases are null when the group has no loan."""


class Lag(Spec):
    """What would have been seen this many days after each decision, had the unknown been called good."""

    days: int
    loans: int
    prevalence: float | None
    average_precision: float | None
    """Null without scores, or without a default."""


class FrameMaturity(Spec):
    """For validators only."""

    as_of: date | None
    provisional: bool
    overall: Outcomes
    by: dict[str, list[Outcomes]]
    """Under `score band`, `decision`, `eventual outcome` and `slice: COLUMN`."""
    lags: list[Lag]


class SplitSpec(TableOptions):
    entity: Name | None = None
    decided_at: Name | None = None
    """With it the parts follow each other in time. Without it entities are dealt at random."""
    selection_from: Day | None = None
    frame_from: Day | None = None
    selection_share: float = Field(0.2, ge=0, lt=1)
    frame_share: float = Field(0.3, ge=0.001, lt=1)
    seed: int | None = Field(None, ge=0)

    @model_validator(mode="after")
    def _leaves_training_rows(self) -> Self:
        if self.selection_share + self.frame_share >= 1:
            raise ValueError("selection_share and frame_share leave nothing to train on")
        if (self.selection_from or self.frame_from) and not self.decided_at:
            raise ValueError("selection_from and frame_from need decided_at")
        if self.selection_from and self.frame_from and self.selection_from > self.frame_from:
            raise ValueError("selection_from is after frame_from")
        return self
