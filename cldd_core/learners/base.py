"""The interface of every learner. Requests load this, so a learner imports its library only to fit.

Parameters carry the library's own names. Defaults are filled in, so equal recipes have equal bytes.
"""

import math
from abc import abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Self

from pydantic import model_validator

from cldd_core.learners.params import Columns
from cldd_core.spec import Spec

if TYPE_CHECKING:
    from cldd_core.learners.training import Model, Training

UNLIMITED_DEPTH = 32


class TreeSizes:
    """The most that a fit could grow."""

    def __init__(self, count: int, depth: int | None, leaves: int) -> None:
        depth = depth or UNLIMITED_DEPTH
        self.count, self.leaves = count, max(min(leaves, 2**depth), 2)
        # A lopsided tree's mean path is about twice a balanced one's.
        self.depth = min(depth, math.ceil(2 * math.log2(self.leaves)))


class Learner(Spec):
    features: Columns | None = None
    """The only columns that the model may read. Without it, all of them."""
    kind: str

    @abstractmethod
    def fit(self, training: Training, seed: int) -> Model:
        """Fit on one thread. The same rows and seed must give the same model."""

    def trees(self, rows: int) -> TreeSizes | None:
        return None

    def fit_seconds(self, rows: int, width: int) -> float:
        """To fit and score, as measured on one core with 4,000 to 100,000 rows and 20 to 400 columns."""
        reading, trees = 0.005 + rows * width * 2e-7, self.trees(rows)
        if trees is None:
            return 3 * reading + width * 1e-3
        return reading + trees.count * self.tree_seconds(trees, rows, width)

    def tree_seconds(self, trees: TreeSizes, rows: int, width: int) -> float:
        per_leaf = 4e-5 + width * (2e-6 if rows <= 4000 else 8e-6)
        return rows * trees.depth * (2e-8 + width * 1e-9) + trees.leaves * per_leaf

    @property
    def monotone(self) -> Mapping[str, int]:
        """The monotone constraints, under either name that libraries give them."""
        params = getattr(self, "params", None)
        return getattr(params, "monotonic_cst", None) or getattr(params, "monotone_constraints", {})

    @model_validator(mode="after")
    def _constrains_its_own_features(self) -> Self:
        if self.features and (strays := sorted(set(self.monotone) - set(self.features))):
            raise ValueError(f"{strays[0]!r} has a monotone constraint, but is not among features")
        return self
