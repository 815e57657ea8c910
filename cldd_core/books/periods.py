"""Cutting a dated book in time, so that a model is trained on earlier decisions and graded on later ones."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from cldd_core.books.book import Book
from cldd_core.books.borrowers import borrowers
from cldd_core.stats.arrays import Flags

FEWEST_BORROWERS, FEWEST_OF_EACH_OUTCOME = 200, 10
SHARES_BEFORE = (0.5, 0.6, 0.4, 0.7, 0.3, 0.8, 0.2)
"""Where to cut, as a share of the resolved loans. The first that leaves enough on both sides is taken."""


@dataclass(frozen=True)
class Periods:
    day: np.datetime64
    """The first of the later period."""
    earlier: Flags
    """Without the rows of any borrower who returns later."""
    later: Flags


_CUT: WeakKeyDictionary[Book, Periods | None] = WeakKeyDictionary()


def periods(book: Book) -> Periods | None:
    """None if the book has no dates, or too few loans on either side of every day."""
    if book not in _CUT:
        _CUT[book] = _cut(book)
    return _CUT[book]


def periods_note(book: Book) -> str | None:
    if cut := periods(book):
        return f"Models are trained on decisions before {cut.day} and graded on the later ones."
    if book.decided_at is not None:
        return "It has too few loans or days to be cut in time, so drift is untested."
    return None


def _cut(book: Book) -> Periods | None:
    if book.decided_at is None or not book.known.any():
        return None
    days, borrower = book.decided_at.astype("datetime64[D]"), borrowers(book)
    resolved = np.sort(days[book.known])

    def enough(rows: Flags) -> bool:
        good, bad, known = (
            len(np.unique(borrower[rows & book.known & each])) for each in (~book.bad, book.bad, True)
        )
        return known >= FEWEST_BORROWERS and min(good, bad) >= FEWEST_OF_EACH_OUTCOME

    cuts = (resolved[int(share * len(resolved))] for share in SHARES_BEFORE)
    for day in dict.fromkeys(cuts):
        later = days >= day
        earlier = np.bincount(borrower, later)[borrower] == 0
        if enough(earlier) and enough(later):
            return Periods(day, earlier, later)
    return None
