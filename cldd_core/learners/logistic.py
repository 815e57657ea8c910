"""scikit-learn's logistic regression."""

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from cldd_core.learners.base import Learner
from cldd_core.learners.params import ClassWeight
from cldd_core.spec import Spec

if TYPE_CHECKING:
    from cldd_core.learners.training import Model, Training


class LogisticParams(Spec):
    C: float = Field(1.0, ge=1e-12, le=1e6)
    class_weight: ClassWeight = None


class Logistic(Learner):
    """scikit-learn's `LogisticRegression`, on standardised columns."""

    kind: Literal["logistic"] = "logistic"
    params: LogisticParams = Field(default_factory=LogisticParams)

    def fit(self, training: Training, seed: int) -> Model:
        from cldd_core.learners.regression import regress

        predict = regress(training.rows.scaled, training.bad, training.weight, **self.params.model_dump())
        return lambda rows: predict(rows.scaled)
