"""How a challenger is fitted: a learner, a calibration and a lever against selection bias."""

from collections.abc import Sequence

from pydantic import Field

from cldd_core.learners.estimator.learner import Estimator
from cldd_core.learners.sklearn_gbm import SklearnGbm
from cldd_core.learners.spec import Calibration, LearnerSpec
from cldd_core.levers.spec import Ipw, LeverSpec
from cldd_core.spec import Spec


class Recipe(Spec):
    learner: LearnerSpec = Field(default_factory=SklearnGbm)
    calibration: Calibration = "isotonic"
    """Fitted on a stratified 30% of the training rows, which the learner then does not see."""
    lever: LeverSpec = Field(default_factory=Ipw)

    def require_trainable(self, levers: Sequence[LeverSpec] = (), weighted: bool = False) -> None:
        """Refuse an estimator that is not allowed, or that cannot take the levers' or a book's weights."""
        if isinstance(self.learner, Estimator):
            from cldd_core.learners.estimator import checks, problems  # not at every command's start

            weighing = [each for each in levers or [self.lever] if each.reweights or each.fuzzy]
            sources = {f"the {each.kind} lever": each.fuzzy for each in weighing}
            problems.refuse(
                checks.trainable(self.learner, sources | {"the book": False} if weighted else sources)
            )
