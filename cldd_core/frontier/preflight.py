"""What must be true of a recipe in a world before a job is accepted."""

from collections.abc import Sequence

from cldd_core.learners.cost import require_feasible
from cldd_core.learners.design import encoded_width
from cldd_core.learners.sklearn_gbm import SklearnGbm
from cldd_core.levers import propensity
from cldd_core.levers.spec import IncumbentScore, LeverSpec
from cldd_core.policies.recipe import Recipe
from cldd_core.policies.suitability import require_suited
from cldd_core.worlds import book
from cldd_core.worlds.columns import WorldColumns
from cldd_core.worlds.from_books import MAX_TRAINING_ROWS

SAMPLE_ROWS = 5000


def require_runnable(
    recipe: Recipe, columns: WorldColumns, applicants: int, rounds: int, levers: Sequence[LeverSpec] = ()
) -> None:
    """The columns that it names exist, and one replicate of so many rounds fits in a worker's time."""
    learner, levers = recipe.learner, levers or [recipe.lever]
    if any(isinstance(lever, IncumbentScore) for lever in levers):
        columns.require_score()
    require_suited(recipe, columns, levers, columns.weighted)
    width = encoded_width(columns.sample.iloc[:: len(columns.sample) // SAMPLE_ROWS + 1])
    # A book's world fits the default model to the book itself, whatever the size of a cohort.
    require_feasible(SklearnGbm(), min(len(columns.sample), MAX_TRAINING_ROWS), width, book.FOLDS)
    propensities = rounds * propensity.FOLDS * propensity.MODEL.fit_seconds(applicants, width)
    # Several levers start from the naive model, which is one more fit.
    require_feasible(
        learner, applicants, width, rounds * (sum(lever.fits for lever in levers) + 1), besides=propensities
    )
