"""The settings of each lever against selection bias."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from cldd_core.spec import Spec

Rate = Annotated[float, Field(ge=0.001, le=0.5)]


class BaseLever(Spec):
    reweights: ClassVar[bool] = False
    """Whether it trains on real labels with sample weights."""

    @property
    def fuzzy(self) -> bool:
        """Whether it trains on each decline twice, weighted as good and as bad."""
        return False

    @property
    def explore_rate(self) -> float:
        """The share of declines whose labels this lever buys."""
        return 0.0

    @property
    def cohorts(self) -> int:
        """How many disjoint cohorts of applicants one round needs."""
        return 1

    @property
    def fits(self) -> int:
        """How many models it fits, besides the one of the funded rows that levers share."""
        return 1


class Naive(BaseLever):
    """Train on the funded rows as they are."""

    kind: Literal["naive"] = "naive"


class Ipw(BaseLever):
    """Weight each funded row by the inverse of its chance of being funded."""

    kind: Literal["ipw"] = "ipw"
    reweights = True


class Retrain(BaseLever):
    """Train on the funded rows of another cohort, selected at the same severity."""

    kind: Literal["retrain"] = "retrain"

    @property
    def cohorts(self) -> int:
        return 2


class BuyingLever(BaseLever):
    rate: Rate = 0.1
    """The share of declines that are funded in order to learn their outcomes."""

    @property
    def explore_rate(self) -> float:
        return self.rate


class Explore(BuyingLever):
    """Fund declines at random, and let each stand for all the declines like it."""

    kind: Literal["explore"] = "explore"
    reweights = True


class Anchor(BuyingLever):
    """Keep the model of the funded rows, and spend bought labels only on correcting it for declines."""

    kind: Literal["anchor"] = "anchor"
    thrift: float = Field(1.0, ge=0, le=2)
    """How strongly purchases lean towards small, safe-looking loans. At 0 they are uniform."""


class IncumbentScore(BaseLever):
    """Combine the challenger with the lender's score, by a logistic model of funded loans."""

    kind: Literal["incumbent-score"] = "incumbent-score"
    multiple: float = Field(1.0, ge=1, le=10)
    """Multiplies the odds of those whom the incumbent declines, for what it knew and nobody logged."""
    needs_score: bool = True
    """If false, the combination only labels the declines for training, and scoring needs no incumbent."""

    @property
    def fits(self) -> int:
        return 4

    @property
    def fuzzy(self) -> bool:
        return not self.needs_score


class Reclassification(BaseLever):
    """Add half the declines, as bad where the naive PD reaches `threshold`."""

    kind: Literal["reclassification"] = "reclassification"
    threshold: float = Field(0.5, gt=0, lt=1)


class Augmentation(BaseLever):
    """Weight each funded row by the inverse of the acceptance rate in its decile of naive PD."""

    kind: Literal["augmentation"] = "augmentation"
    reweights = True


class Fuzzy(BaseLever):
    """Add half the declines twice: as bad with the weight of the naive PD, and as good with the rest."""

    kind: Literal["fuzzy"] = "fuzzy"

    @property
    def fuzzy(self) -> bool:
        return True


class Parcelling(BaseLever):
    """Add half the declines, bad at random at `multiple` times their decile's funded default rate."""

    kind: Literal["parcelling"] = "parcelling"
    multiple: float = Field(1.5, ge=1, le=10)


LeverSpec = Annotated[
    Naive
    | Ipw
    | Retrain
    | Explore
    | Anchor
    | IncumbentScore
    | Reclassification
    | Augmentation
    | Fuzzy
    | Parcelling,
    Field(discriminator="kind"),
]
