"""Choosing a threshold on a book, and planning how many loans a test needs."""

from pydantic import Field

from cldd_core.specs.base import Digest, Id, Share, Spec
from cldd_core.specs.evaluation import Contender
from cldd_core.specs.evaluation_detail import Bound
from cldd_core.specs.manifest import METRIC_REVISION, Alpha, Count, RiskLimit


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
    request: ThresholdRequest
    contender: Contender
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
