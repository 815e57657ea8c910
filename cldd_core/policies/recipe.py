"""How a challenger is fitted: a learner, a calibration and a lever against selection bias."""

from pydantic import Field

from cldd_core.learners.sklearn_gbm import SklearnGbm
from cldd_core.learners.spec import Calibration, LearnerSpec
from cldd_core.levers.spec import Ipw, LeverSpec
from cldd_core.spec import Spec


class Recipe(Spec):
    learner: LearnerSpec = Field(default_factory=SklearnGbm)
    calibration: Calibration = "isotonic"
    """Fitted on a stratified 30% of the training rows, which the learner then does not see."""
    lever: LeverSpec = Field(default_factory=Ipw)
