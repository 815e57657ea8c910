"""A frame's rows. Their outcomes are kept apart, as label events."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cldd_core.books import storage
from cldd_core.books.book import Book
from cldd_core.stats.arrays import Flags, Floats, Index

Days = NDArray[np.datetime64]

GENERATED_ID = "row_id"
_NUMBERS = ("weight", "explore_probability", "incumbent_pd", "reviewed")


@dataclass(frozen=True, eq=False)
class Frame:
    """In order of ID, so that nothing is left of the order of the file."""

    ids: pd.Series[str]
    entities: pd.Series[str] | None
    features: pd.DataFrame
    slices: pd.DataFrame
    approved: Flags
    """Funded by the lender's own rule."""
    explored: Flags
    """Declined by that rule, and funded at random."""
    amount: Floats | None = None
    decided_at: Days | None = None
    weight: Floats | None = None
    explore_probability: Floats | None = None
    incumbent_pd: Floats | None = None
    reviewed: Floats | None = None
    """1 where a reviewer accepted, 0 where one declined, NaN where none looked."""

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def funded(self) -> Flags:
        return self.approved | self.explored

    @cached_property
    def entity_codes(self) -> Index:
        return entity_codes(self.entities, len(self))

    @cached_property
    def weights(self) -> Floats:
        return np.ones(len(self)) if self.weight is None else self.weight

    def as_book(self) -> Book:
        """A book with no outcomes and every column as a feature: the form that is stored and hashed."""
        columns: dict[str, Any] = {f"feature:{name}": values for name, values in self.features.items()}
        columns |= {f"slice:{name}": values for name, values in self.slices.items()}
        columns |= {name: getattr(self, name) for name in _NUMBERS if getattr(self, name) is not None}
        table = pd.DataFrame({**columns, "explored": self.explored.astype(float)}, copy=False)
        unknown = np.zeros(len(self), bool)
        return Book(
            table, self.approved, unknown, unknown, self.ids, self.entities, self.amount, self.decided_at
        )

    @classmethod
    def from_bytes(cls, content: bytes) -> Frame:
        book = storage.from_bytes(content)
        table = book.features

        def under(prefix: str) -> pd.DataFrame:
            chosen = {
                name.removeprefix(prefix): table[name] for name in table.columns if name.startswith(prefix)
            }
            return pd.DataFrame(chosen, index=table.index, copy=False)

        assert book.ids is not None
        return cls(
            book.ids,
            book.entities,
            under("feature:"),
            under("slice:"),
            book.funded,
            table["explored"].to_numpy(bool),
            book.amount,
            None if book.decided_at is None else book.decided_at.astype("datetime64[D]"),
            **{name: table[name].to_numpy() for name in _NUMBERS if name in table},
        )


def entity_codes(entities: pd.Series[str] | None, rows: int) -> Index:
    return np.arange(rows) if entities is None else pd.factorize(entities)[0]


def most_loans(entity: Index) -> int:
    """The most rows that one borrower has."""
    return int(np.bincount(entity).max())
