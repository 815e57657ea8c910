"""What a fit takes and gives."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

from cldd_core.learners.design import Rows
from cldd_core.stats.arrays import Flags, Floats, Index

Model = Callable[[Rows], Floats]
"""Gives each row's probability of default."""


class Unfittable(Exception):
    """The training rows cannot support a model. The round fails, with this as its reason."""


@dataclass(frozen=True)
class Training:
    rows: Rows
    bad: Flags
    weight: Floats | None = None

    def take(self, positions: Index) -> Training:
        weight = None if self.weight is None else self.weight[positions]
        return Training(self.rows.take(positions), self.bad[positions], weight)

    def reweighted(self, multiple: Floats) -> Training:
        return Training(self.rows, self.bad, multiple if self.weight is None else self.weight * multiple)


def mean_one(weight: Floats | None) -> Floats | None:
    """Sampling weights on the scale that leaves a learner's penalties as strong as they are without any."""
    return None if weight is None else weight / weight.mean()


def one_thread() -> Any:
    """A context in which fits use one thread, so that their sums do not depend on the machine's cores."""
    return _thread_pools().limit(limits=1)


@cache
def _thread_pools() -> Any:
    import sklearn.ensemble  # noqa: F401  (only a library that is loaded can be limited)

    return ThreadpoolController()
