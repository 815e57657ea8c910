"""What the two worlds made from a book, `book` and `fitted`, have in common."""

import numpy as np

from cldd_core.books.book import Book
from cldd_core.stats.arrays import Floats, Index

MIN_OF_EACH_OUTCOME = 10
MAX_TRAINING_ROWS = 100_000
WIDENING = 0.346


def widened(logit: Floats, strength: float) -> Floats:
    """Averaging over an unobserved term of this strength flattens a fitted logit. This undoes that."""
    return np.asarray(logit * np.sqrt(1 + WIDENING * strength**2))


def amounts(book: Book, rows: Index) -> Floats:
    """A loan without a positive amount is priced at the median of the others."""
    amount = np.ones(len(rows)) if book.amount is None else book.amount[rows]
    usable = np.isfinite(amount) & (amount > 0)
    return np.where(usable, amount, np.median(amount[usable]) if usable.any() else 1.0)
