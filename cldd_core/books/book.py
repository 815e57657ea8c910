"""A lender's applicants, what was decided, and the outcomes that are known."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cldd_core.stats.sampling import in_proportion

Work = Callable[[], NDArray[Any]]
Shared = Callable[[str, Work], NDArray[Any]]


def compute_here(name: str, work: Work) -> NDArray[Any]:
    return work()


@dataclass(frozen=True, eq=False)
class Book:
    """One row per applicant. Books hash by identity, so work on one can be cached."""

    features: pd.DataFrame
    """Each column is float64 or a category of strings, with NaN for a blank."""
    funded: NDArray[np.bool_]
    known: NDArray[np.bool_]
    """Funded and resolved. A decline or an open loan is never known."""
    bad: NDArray[np.bool_]
    """Meaningful only where `known`; false elsewhere."""
    ids: pd.Series[str] | None = None
    entities: pd.Series[str] | None = None
    amount: NDArray[np.float64] | None = None
    decided_at: NDArray[np.datetime64] | None = None
    telling: tuple[str, ...] = ()
    """Columns set aside for giving the decision away. They may follow the decision, or be its cause."""
    weight: NDArray[np.float64] | None = None
    """How many applicants each row stands for."""
    incumbent_score: NDArray[np.float64] | None = None
    """The lender's score on a standardised log-odds scale, with high meaning risky and NaN for no score."""
    explore_probability: NDArray[np.float64] | None = None
    """Each decline's chance of a test loan."""
    test_outcome: NDArray[np.float64] | None = None
    """1 for a test loan that went bad, 0 for a good one, and NaN for every other row. It stays a decline."""
    protected: pd.DataFrame | None = None
    """Attributes for fair-lending figures, typed as features are. No model reads them."""
    shared: Shared = field(default=compute_here, kw_only=True)
    """Gives what any worker has already worked out from this book under a name, or works it out."""

    def __len__(self) -> int:
        return len(self.features)

    @property
    def weights(self) -> NDArray[np.float64]:
        return np.ones(len(self)) if self.weight is None else self.weight

    def take(self, rows: NDArray[np.intp], name: str | None = None) -> Book:
        """Give a `name` only to rows that are always the same, so that work on them can be shared."""
        whole = self.shared

        def part(values: Any) -> Any:
            if isinstance(values, pd.DataFrame | pd.Series):
                return values.iloc[rows].reset_index(drop=True)
            return values[rows] if isinstance(values, np.ndarray) else values

        taken = Book(**{each.name: part(getattr(self, each.name)) for each in fields(self)})
        return replace(
            taken, shared=(lambda key, work: whole(f"{name} {key}", work)) if name else compute_here
        )

    @property
    def unweighted(self) -> Book:
        """A fair sample of the same applicants, for work that cannot take weights."""
        return self if self.weight is None else self._thinned

    @cached_property
    def _thinned(self) -> Book:
        return replace(self.take(in_proportion(self.weights, np.random.default_rng(0))), weight=None)
