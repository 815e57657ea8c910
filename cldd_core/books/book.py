"""A lender's applicants, what was decided, and the outcomes that are known."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray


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

    def __len__(self) -> int:
        return len(self.features)
