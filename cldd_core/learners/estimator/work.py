"""A low estimate of the time that a fit takes, and a limit on the time that it may take."""

import math
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from cldd_core.learners.estimator import allowed, stopping
from cldd_core.learners.estimator.description import (
    GRIDS,
    Node,
    children,
    is_node,
    items_of,
    params_of,
    short_name,
)

SETTING = "CLDD_FIT_SECONDS"
FIT_SECONDS = 60
TIMES_THE_ESTIMATE = 20
TREES_BEFORE_STOPPING = 100


class OutOfTime(BaseException):
    """Not an `Exception`, which a search would take for one failed candidate."""


def seconds(node: Node, rows: int, width: int) -> float:
    if node["class"] in allowed.SPLITTERS | {allowed.SELECTOR}:
        return 0.0
    params, reading = params_of(node), 0.002 + rows * width * 2e-7
    if inner := sum(seconds(child, rows, width) for child in children(node)):
        return reading + inner * _count(params.get("n_estimators"), 1) * _folds(node) * _candidates(params)
    names = [*stopping.TREE_COUNTS, *["max_iter"] * short_name(node).startswith("HistGradientBoosting")]
    trees = max(_count(params.get(name), 0) for name in names)
    stops = params.get("early_stopping", params.get("n_iter_no_change"))
    if stopping.needs_validation(node) or (rows > 10_000 if stops == "auto" else stops):
        trees = min(trees, TREES_BEFORE_STOPPING)
    return reading + trees * (2e-4 + rows * width * 1e-8)


def _count(value: Any, otherwise: int) -> int:
    return min(value, 10**15) if isinstance(value, int) and value > 0 else otherwise


def _folds(node: Node) -> int:
    cv = params_of(node).get("cv")
    if is_node(cv):
        return _count(params_of(cv).get("n_splits"), 5) * _count(params_of(cv).get("n_repeats"), 1)
    folded = short_name(node).endswith(("CV", "StackingClassifier"))
    return _count(cv, 5 if folded else 1)


def _candidates(params: dict[str, Any]) -> int:
    grids = [grid for name in GRIDS for grid in items_of(params.get(name)) if isinstance(grid, dict)]
    every = sum(math.prod(len(items_of(choices)) for choices in grid.values()) for grid in grids) or 1
    return min(every, _count(params.get("n_iter"), 10**15))


def limit(estimate: float) -> float:
    return max(float(os.environ.get(SETTING) or FIT_SECONDS), TIMES_THE_ESTIMATE * estimate)


@contextmanager
def cpu_limit(most: float) -> Iterator[None]:
    """Raise `OutOfTime` when native code next returns. The limit on a unit ends code that never does."""
    if sys.platform == "win32" or threading.current_thread() is not threading.main_thread():
        yield
        return

    def stop(*_: object) -> None:
        raise OutOfTime

    before = signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, most, 1)  # it repeats, since a library's callback may lose it
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)
