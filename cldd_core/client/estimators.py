"""Recipes from the estimators that a team already has. What cannot be carried over is refused."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from cldd_core.errors import BadInput
from cldd_core.specs.recipe import LeverSpec, Recipe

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


@dataclass(frozen=True)
class _Library:
    learner: str
    incidental: frozenset[str] = frozenset()
    same: Mapping[str, tuple[object, ...]] = field(default_factory=dict)
    """Values that are not the library's default, but mean what the service does anyway."""
    unset: Mapping[str, object] = field(default_factory=dict)
    """What the library uses for a parameter that it shows as None."""
    switches: Mapping[str, str] = field(default_factory=dict)
    """Parameters that the library ignores until another one turns them on."""


_SUPPORTED = {
    "sklearn.LogisticRegression": _Library(
        "logistic",
        frozenset({"max_iter", "tol"}),
        same={"solver": ("newton-cg", "newton-cholesky", "sag", "saga"), "penalty": ("l2",)},
    ),
    "sklearn.HistGradientBoostingClassifier": _Library(
        "sklearn-gbm", same={"early_stopping": (False,)}, unset={"monotonic_cst": {}}
    ),
    "sklearn.RandomForestClassifier": _Library("random-forest", unset={"monotonic_cst": {}}),
    "xgboost.XGBClassifier": _Library(
        "xgboost",
        same={"tree_method": ("auto", "hist"), "booster": ("gbtree",)},
        unset={"n_estimators": 100, "max_depth": 6, "learning_rate": 0.3, "monotone_constraints": {}}
        | dict.fromkeys(("reg_alpha", "gamma"), 0)
        | dict.fromkeys(
            ("reg_lambda", "min_child_weight", "subsample", "colsample_bytree", "scale_pos_weight"), 1
        ),
    ),
    "lightgbm.LGBMClassifier": _Library(
        "lightgbm",
        same={"objective": ("binary",), "subsample_freq": (1,)},
        switches={"subsample": "subsample_freq"},
    ),
}


def recipe_from(estimator: Any, lever: LeverSpec | Mapping[str, object] | str = "naive") -> Recipe:
    """The recipe that trains this estimator, fitted or not.

    An estimator says nothing of how its training rows were chosen or weighted: `lever` does.
    """
    calibration = "none"
    if _name(estimator) == "sklearn.CalibratedClassifierCV":
        calibration, estimator = estimator.method, estimator.estimator
    if _name(estimator) == "sklearn.Pipeline":
        estimator = _last_step(estimator)
    library = _SUPPORTED.get(_name(estimator))
    if library is None:
        raise _refusal(
            _name(estimator), "This estimator is not supported.", f"Use one of {', '.join(_SUPPORTED)}."
        )
    learner = {"kind": library.learner, "params": _params(estimator, library)}
    chosen = {"kind": lever} if isinstance(lever, str) else lever
    return Recipe.parse({"learner": learner, "calibration": calibration, "lever": chosen})


def _last_step(pipeline: Any) -> Any:
    *steps, (_, estimator) = pipeline.steps
    for name, step in steps:
        # The service standardises columns for the one learner that notices.
        if _name(step) != "sklearn.StandardScaler":
            remedy = "Apply the step to the book before you add it, and pass the last step alone."
            raise _refusal(name, f"A recipe cannot hold the step {type(step).__name__}.", remedy)
    return estimator


def _params(estimator: Any, library: _Library) -> dict[str, object]:
    spec = Recipe.parse({"learner": {"kind": library.learner}}).learner
    carried = type(spec.params).model_fields
    defaults = type(estimator)().get_params()
    params: dict[str, object] = {}
    settings = estimator.get_params()
    for name, given in settings.items():
        if name in library.switches and not settings[library.switches[name]]:
            continue
        value = given.item() if hasattr(given, "item") and not given.shape else given  # from a grid search
        if name in carried:
            params[name] = library.unset.get(name) if value is None else value
        elif name not in _INCIDENTAL | library.incidental and not _is_among(
            value, (defaults.get(name), *library.same.get(name, ()))
        ):
            remedy = f"Leave it at its default. A {library.learner} recipe carries {', '.join(carried)}."
            raise _refusal(name, f"{value!r:.80} cannot be carried over.", remedy)
    return params


def _is_among(value: object, allowed: tuple[object, ...]) -> bool:
    if isinstance(value, float) and math.isnan(value):
        return any(isinstance(other, float) and math.isnan(other) for other in allowed)
    return isinstance(value, str | int | float | None) and value in allowed


def _name(estimator: object) -> str:
    """By library and class, so that nothing is imported and a subclass does not pass for its parent."""
    kind = type(estimator)
    return f"{kind.__module__.partition('.')[0]}.{kind.__name__}"


def _refusal(field: str, detail: str, remedy: str) -> BadInput:
    return BadInput(detail, field=field, remedy=remedy, code="unsupported-estimator")
