"""A credit scorecard."""

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from cldd_core.learners.base import Learner
from cldd_core.learners.params import Directions, Penalty
from cldd_core.spec import Spec

if TYPE_CHECKING:
    from cldd_core.learners.training import Model, Training


class ScorecardParams(Spec):
    max_bins: int = Field(5, ge=2, le=20)
    min_bin_share: float = Field(0.05, ge=0.001, le=0.5)
    min_information_value: Penalty = 0.02
    C: float = Field(1.0, ge=1e-12, le=1e6)
    monotone_constraints: Directions = Field(default_factory=dict)


class Scorecard(Learner):
    """Coarse bins, their weights of evidence, and a logistic regression on those."""

    kind: Literal["scorecard"] = "scorecard"
    params: ScorecardParams = Field(default_factory=ScorecardParams)

    def fit(self, training: Training, seed: int) -> Model:
        from cldd_core.learners import weights_of_evidence

        return weights_of_evidence.fit(training, **dict(self.params))
