"""Checking the columns that a spec names against those that a world has, before any work starts."""

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from cldd_core.errors import BadInput


@dataclass(frozen=True)
class WorldColumns:
    owner: str
    """The world, as an error names it."""
    sample: pd.DataFrame
    """Typical applicants."""
    has_score: bool = True
    """Whether a recipe may use the incumbent's score. A simulated one stands in only for a real one."""
    weighted: bool = False

    def require_score(self) -> None:
        if not self.has_score:
            raise BadInput(
                f"The incumbent-score lever needs the lender's score, and {self.owner} has none.",
                field="recipe.lever",
                remedy="Add the book again with --incumbent-score, or use another lever.",
                code="no-incumbent-score",
            )

    def require(self, names: Iterable[str], field: str) -> None:
        for name in names:
            if name not in self.sample.columns:
                raise BadInput(
                    f"There is no column {name!r} in {self.owner}.",
                    field=field,
                    remedy=f"Use another world, or one of: {', '.join(self.sample.columns[:40])}.",
                    code="unknown-column",
                )

    def require_numbers(self, names: Iterable[str], field: str) -> None:
        for name in names:
            self.require([name], field)
            if isinstance(self.sample[name].dtype, pd.CategoricalDtype):
                detail = f"Column {name!r} in {self.owner} holds text, which has no order."
                raise BadInput(detail, field=field, remedy="Name a column of numbers.")
