"""Whether a recipe can be trained on some columns, and what a report must say of how it was."""

from collections.abc import Sequence

from cldd_core.learners.estimator import checks, problems
from cldd_core.learners.estimator.learner import Estimator
from cldd_core.levers.spec import LeverSpec
from cldd_core.policies.recipe import Recipe
from cldd_core.worlds.columns import WorldColumns


def require_trainable(recipe: Recipe, levers: Sequence[LeverSpec] = (), weighted: bool = False) -> None:
    """Refuse an estimator that is not allowed, or that cannot take the levers' or a book's weights."""
    if isinstance(recipe.learner, Estimator):
        weighing = [each for each in levers or [recipe.lever] if each.reweights or each.fuzzy]
        sources = {f"the {each.kind} lever": each.fuzzy for each in weighing}
        problems.refuse(
            checks.trainable(recipe.learner, sources | {"the book": False} if weighted else sources)
        )


def require_suited(
    recipe: Recipe, columns: WorldColumns, levers: Sequence[LeverSpec] = (), weighted: bool = False
) -> None:
    """It is trainable, and the columns that it names exist."""
    learner = recipe.learner
    require_trainable(recipe, levers, weighted)
    columns.require(learner.features or (), "recipe.learner.features")
    columns.require_numbers(learner.monotone, "recipe.learner.params")
    if isinstance(learner, Estimator):
        problems.refuse(checks.readable(learner, columns.sample, columns.owner))


def learner_notes(recipe: Recipe, columns: WorldColumns) -> list[str]:
    learner = recipe.learner
    return (
        list(checks.notes(learner, columns.sample, columns.owner)) if isinstance(learner, Estimator) else []
    )
