"""An evaluation's request and plan, and the verdict that its team may read."""

from datetime import date
from typing import Literal

from pydantic import Field

from cldd_core.frames.manifest import Alpha, Count, Day, Manifest, RiskLimit
from cldd_core.gate.evidence import CandidateVerdict, RecipeMatch
from cldd_core.policies.recipe import Recipe
from cldd_core.policies.spec import ScoredPolicy
from cldd_core.spec import Digest, Id, Share, Spec, omitted_at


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


class EarlierScores(Spec):
    frame_id: Id
    grade_counts: list[int]


class EarlierVerdict(Spec):
    """The report of an earlier metric revision that is being judged again."""

    report_id: Id
    reasons: dict[str, list[str]]
    """Its holds, by policy digest. They stand."""


class Claim(Spec):
    """That a candidate was trained by a recipe on a book."""

    policy_digest: Digest
    recipe: Recipe
    book_id: Id
    score_column: str | None = None
    """The name of the incumbent's score in that book."""
    higher_score_is_safer: bool = False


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
    candidates: list[ScoredPolicy]
    incumbents: list[ScoredPolicy]
    team_books: list[Id]
    earlier_scores: dict[str, EarlierScores]
    """By policy digest, from an earlier frame of the series."""
    integrity_faults: dict[str, list[str]] = Field(default={})
    """By policy ID, as found at submission."""
    most_loans_in_training: int = 1
    """The most that one borrower has in a candidate's training book."""
    undated_books: list[Id] = Field(default=[])
    uncompared_books: list[Id] = Field(default=[])
    """Training books whose columns are not the frame's, so that only their keys could be compared."""
    previewed: int = 0
    """Other policies of the team that had provisional figures here. The candidates were chosen among them."""
    labels_read: bool = True
    """False if every candidate fails a check that needs no label."""
    rejudges: EarlierVerdict | None = None
    claims: list[Claim] = Field(default=[])
    repeats: Id | None = None
    """The report that it gives again, with further claims."""

    @property
    def alpha(self) -> float:
        return self.manifest.alpha / self.manifest.looks / (len(self.candidates) + self.previewed)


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
    recipe_matches: list[RecipeMatch] | None = omitted_at(None)
    """Each checkpoint beside refits of its recipe. These need no label, and do not enter `verdict`."""


class SizingRequest(Spec):
    max_risk: RiskLimit
    true_rate: Share | None = None
    """The default rate that you expect among the accepted, swap-ins aside. By default half the limit."""
    alpha: Alpha = 0.05
    looks: int = Field(1, ge=1, le=100)
    power: float = Field(0.8, ge=0.5, le=0.999)
    loans: Count | None = None
    """A number of accepted loans, swap-ins aside, for the chances of seeing no default and of passing."""
    swap_in_share: float = Field(0.0, ge=0, lt=1)
    """The share of the accepted that the lender now declines."""
    swap_in_rate: Share | None = None
    """The default rate that you expect among them. By default twice `true_rate`."""
    amount: float = Field(1.0, gt=0, le=1e15)
    loss_given_default: Share = 0.6
    margin: float = Field(0.1, ge=0, le=10)
    """What a repaid loan earns, as a share of its amount."""


class Sizing(Spec):
    request: SizingRequest
    overall_rate: float
    """Expected among all the accepted, swap-ins included."""
    loans_if_none_default: int
    loans_needed: int | None
    """To pass with the chance `power` at the expected rates, if their swap-ins are all funded."""
    chance_of_no_defaults: float | None
    chance_of_passing: float | None
    """With `loans`, and with `declines_to_fund` or, if no number is enough, every swap-in funded."""
    declines_to_fund: int | None
    """Swap-ins to fund at random, beside `loans` or else `loans_needed`, to pass with the chance `power`."""
    expected_loss: float | None
    net_cost: float | None
    """That loss, less the margin on those that repay. Negative if they earn more than they lose."""
    undefined: dict[str, str]
    """Why each null figure is null."""
