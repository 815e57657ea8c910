"""The `estimator` learner."""

from typing import TYPE_CHECKING

from cldd_core.learners.estimator.described import Described

if TYPE_CHECKING:
    from cldd_core.learners.training import Model, Training


class Estimator(Described):
    """Any composition of allowed classes, fitted on the book's own columns."""

    def fit(self, training: Training, seed: int) -> Model:
        from cldd_core.learners.estimator import fitting

        return fitting.fit(self, training, seed)
