"""Getting sample weights to each part of an estimator that learns from outcomes.

Scalers, imputers and encoders get none, as with `pipeline.fit(X, y, model__sample_weight=...)`.
"""

from collections.abc import Iterator
from typing import Any

import sklearn
from sklearn.feature_selection._univariate_selection import _BaseFilter
from sklearn.metrics import get_scorer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import TargetEncoder

from cldd_core.learners.estimator.building import members, takes
from cldd_core.stats.arrays import Floats

WEIGHT = "sample_weight"
_UNROUTED = ("AdaBoostClassifier", "CatBoostClassifier")
"""They take weights, but not through scikit-learn's metadata routing."""


def unweighable(estimator: Any, made_up_labels: bool) -> Iterator[str]:
    """The parts that would ignore the weights, or that the weights cannot reach.

    With `made_up_labels`, a row appears once as good and once as bad, and only its weights tell which it is.
    """
    for member in _reached(estimator):
        wraps = len(members(member)) > 1
        predicts = hasattr(member, "predict") and not hasattr(member, "transform")
        learns = predicts or (made_up_labels and isinstance(member, TargetEncoder | _BaseFilter))
        if learns and not wraps and not takes(member.fit, WEIGHT):
            yield type(member).__name__
    if _is_unrouted(estimator):
        last = _last_step(estimator)[1]
        if not takes(last.fit, WEIGHT) or any(isinstance(each, Pipeline) for each in members(last)):
            names = {type(each).__name__ for each in members(last)}.intersection(_UNROUTED)
            yield f"{' or '.join(sorted(names)) or 'a step'} inside {type(last).__name__}"


def fit(estimator: Any, table: Any, labels: Any, weight: Floats | None, **arguments: Any) -> Any:
    if weight is None:
        return estimator.fit(table, labels, **arguments)
    if arguments or len(members(estimator)) == 1 or _is_unrouted(estimator):
        return estimator.fit(table, labels, **arguments, **{_last_step(estimator)[0] + WEIGHT: weight})
    with sklearn.config_context(enable_metadata_routing=True):
        for member in members(estimator):
            _request(member)
        return estimator.fit(table, labels, sample_weight=weight)


def _request(member: Any) -> None:
    if hasattr(member, "set_fit_request") and takes(member.fit, WEIGHT):
        # Of scikit-learn's own transformers, none that takes weights sees the outcomes.
        blind = hasattr(member, "transform") and type(member).__module__.startswith("sklearn.")
        member.set_fit_request(sample_weight=not blind)
    if hasattr(member, "set_score_request") and hasattr(member, "score") and takes(member.score, WEIGHT):
        member.set_score_request(sample_weight=True)
    if hasattr(member, "cv") and isinstance(scoring := getattr(member, "scoring", None), str):
        member.scoring = get_scorer(scoring).set_score_request(sample_weight=True)


def _reached(estimator: Any) -> list[Any]:
    """Without an imputer's own model, which predicts a column and not the outcome."""
    imputers = (each for each in members(estimator) if type(each).__name__ == "IterativeImputer")
    unseen = [id(inner) for each in imputers for inner in members(each)]
    return [each for each in members(estimator) if id(each) not in unseen]


def _is_unrouted(estimator: Any) -> bool:
    return any(type(each).__name__ in _UNROUTED for each in members(estimator))


def _last_step(estimator: Any) -> tuple[str, Any]:
    """The prefix of its arguments, and the step."""
    prefix = ""
    while isinstance(estimator, Pipeline):
        name, estimator = estimator.steps[-1]
        prefix += f"{name}__"
    return prefix, estimator
