"""Recipes from the estimators that a team already has. Each is reproduced exactly, or refused."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from cldd_core.client.mlflow_models import is_address, loaded

if TYPE_CHECKING:
    from cldd_core.levers.spec import LeverSpec
    from cldd_core.policies.recipe import Recipe


def recipe_from(
    estimator: Any,
    lever: LeverSpec | Mapping[str, object] | str = "naive",
    *,
    columns: Sequence[str] | None = None,
    validation_share: float | None = None,
    bad_class: object = None,
) -> Recipe:
    """The recipe that trains an estimator.

    estimator: A classifier or a pipeline, fitted or not, or the address of one in MLflow.
    lever: The reject inference to train it with, as a kind or a lever's spec.
    columns: The columns that it is given, in order. By default those that it was fitted on, or else all.
    validation_share: The share of the training rows on which a booster stops early.
    bad_class: Its label for a bad loan, if that is not 1.
    """
    from cldd_core.learners.estimator.reading_off import learner_of
    from cldd_core.policies.recipe import Recipe
    from cldd_core.policies.suitability import require_trainable

    learner = learner_of(loaded(estimator), columns, validation_share, bad_class)
    chosen = {"kind": lever} if isinstance(lever, str) else lever
    recipe = Recipe.parse({"learner": learner, "calibration": "none", "lever": chosen})
    require_trainable(recipe)
    return recipe


def is_estimator(given: object) -> bool:
    data = isinstance(given, Mapping | list | str | int | float | None)
    return is_address(given) or not (data or type(given).__module__.startswith("cldd_core."))


def as_recipe(given: Any, file_order: Callable[[], list[str] | None] = lambda: None, **options: Any) -> Any:
    """A request's recipe. The service judges an estimator, since it has the list of allowed classes."""
    if not is_estimator(given):
        return given
    from cldd_core.learners.estimator.columns import by_position
    from cldd_core.learners.estimator.reading_off import learner_of

    learner = learner_of(loaded(given), **options)
    if not learner["columns"] and by_position(learner["estimator"]):
        learner["columns"] = file_order()
    return {"learner": learner, "calibration": "none", "lever": {"kind": "naive"}}
