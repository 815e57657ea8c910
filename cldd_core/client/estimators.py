"""Recipes from the estimators that a team already has. What cannot be carried over is refused."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from cldd_core.errors import BadInput

if TYPE_CHECKING:
    from cldd_core.learners.base import Estimator, Learner
    from cldd_core.levers.spec import LeverSpec
    from cldd_core.policies.recipe import Recipe

# These change how a fit runs or which random numbers it draws, not what kind of model it gives.
_INCIDENTAL = frozenset(
    {
        "n_jobs",
        "verbose",
        "verbosity",
        "random_state",
        "importance_type",
        "device",
        "eval_metric",
        "oob_score",
    }
)


def recipe_from(estimator: Any, lever: LeverSpec | Mapping[str, object] | str = "naive") -> Recipe:
    """The recipe that trains an estimator.

    estimator: A scikit-learn, XGBoost or LightGBM classifier, fitted or not.
    lever: The reject inference to train it with, as a kind or a lever's spec.
    """
    from cldd_core.learners.spec import LEARNERS
    from cldd_core.policies.recipe import Recipe

    supported = {each.estimator.name: (each, each.estimator) for each in LEARNERS.values() if each.estimator}
    calibration = "none"
    if _name(estimator) == "sklearn.CalibratedClassifierCV":
        calibration, estimator = estimator.method, estimator.estimator
    if _name(estimator) == "sklearn.Pipeline":
        estimator = _last_step(estimator)
    if _name(estimator) not in supported:
        raise _refusal(
            _name(estimator), "This estimator is not supported.", f"Use one of {', '.join(supported)}."
        )
    kind, library = supported[_name(estimator)]
    default = kind.model_validate({})
    learner = {"kind": default.kind, "params": _params(estimator, default, library)}
    chosen = {"kind": lever} if isinstance(lever, str) else lever
    return Recipe.parse({"learner": learner, "calibration": calibration, "lever": chosen})


def as_recipe(given: Any) -> Any:
    already = isinstance(given, Mapping | None) or _name(given) == "cldd_core.Recipe"
    return given if already else recipe_from(given)


def _last_step(pipeline: Any) -> Any:
    *steps, (_, estimator) = pipeline.steps
    for name, step in steps:
        # A scaler can be dropped: the service standardises columns for logistic regression.
        if _name(step) != "sklearn.StandardScaler":
            remedy = "Apply the step to the book before you add it, and pass the last step alone."
            raise _refusal(name, f"A recipe cannot hold the step {type(step).__name__}.", remedy)
    return estimator


def _params(estimator: Any, spec: Learner, library: Estimator) -> dict[str, object]:
    carried = type(spec.params).model_fields
    defaults = type(estimator)().get_params()
    params: dict[str, object] = {}
    settings = estimator.get_params()
    if settings.get("C") == "deprecated":  # scikit-learn now takes its inverse
        alpha = settings.pop("alpha")
        settings["C"] = 1 / alpha if alpha else math.inf
    for name, given in settings.items():
        if name in library.switches and not settings[library.switches[name]]:
            continue
        value = given.item() if hasattr(given, "item") and not given.shape else given  # from a grid search
        if name in carried:
            params[name] = library.unset.get(name) if value is None else value
        elif name not in _INCIDENTAL | library.incidental and not _is_among(
            value, (defaults.get(name), *library.same.get(name, ()))
        ):
            remedy = f"Leave it at its default. A {spec.kind} recipe carries {', '.join(carried)}."
            raise _refusal(name, f"{value!r:.80} cannot be carried over.", remedy)
    return params


def _is_among(value: object, allowed: tuple[object, ...]) -> bool:
    if isinstance(value, float) and math.isnan(value):
        return any(isinstance(other, float) and math.isnan(other) for other in allowed)
    return isinstance(value, str | int | float | None) and value in allowed


def _name(estimator: object) -> str:
    """Name an estimator by library and class. This needs no import, and tells subclasses apart."""
    kind = type(estimator)
    return f"{kind.__module__.partition('.')[0]}.{kind.__name__}"


def _refusal(field: str, detail: str, remedy: str) -> BadInput:
    return BadInput(detail, field=field, remedy=remedy, code="unsupported-estimator")
