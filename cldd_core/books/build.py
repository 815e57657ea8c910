"""Make a book from a user's table."""

from pathlib import Path

import numpy as np
import pandas as pd

from cldd_core.books.book import Book
from cldd_core.specs.book import BookSpec, BookSummary


def read_book(path: Path, spec: BookSpec) -> tuple[Book, BookSummary]:
    return build_book(pd.read_csv(path), spec)


def build_book(table: pd.DataFrame, spec: BookSpec) -> tuple[Book, BookSummary]:
    funded = (table[spec.funded] == 1).to_numpy() if spec.funded else np.ones(len(table), bool)
    known = funded & table[str(spec.outcome)].notna().to_numpy()
    bad = known & table[str(spec.outcome)].astype(str).isin(spec.bad).to_numpy()
    rest = table.drop(columns=[c for c in (spec.outcome, spec.funded, spec.id, spec.entity, *spec.drop) if c])
    features = rest.astype(
        {c: "float64" if rest[c].dtype.kind in "biuf" else "category" for c in rest.columns}
    )
    summary = BookSummary(
        rows=len(table),
        funded=int(funded.sum()),
        known=int(known.sum()),
        unresolved=int((funded & ~known).sum()),
        bad=int(bad.sum()),
        features=list(features.columns),
        columns=[],
        notes=[],
    )
    return Book(features, funded, known, bad), summary
