"""A lender's applicants, and a recipe's PDs for them from models that never saw their borrowers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from cldd_core.books.book import Book
from cldd_core.books.borrowers import borrowers
from cldd_core.books.periods import periods
from cldd_core.learners.design import Design
from cldd_core.learners.incumbent import Incumbent
from cldd_core.learners.training import Training, Unfittable, mean_one, one_thread
from cldd_core.levers.catalog import LEVERS
from cldd_core.levers.lender import Declines, Lender, Scorer
from cldd_core.policies.recipe import Recipe
from cldd_core.stats.arrays import Flags, Floats, Index
from cldd_core.stats.sampling import folds_by_borrower
from cldd_core.stats.streams import Streams
from cldd_core.worlds.from_books import amounts

MOST_ROWS = 200_000
MOST_CELLS = 20_000_000


def fold_count(rows: int) -> int:
    """In a small book each model needs nearly all the loans."""
    return 5 if rows < 20_000 else 3


@dataclass(frozen=True, eq=False)
class Applicants:
    book: Book
    borrower: Index
    earlier: Flags | None = None
    later: Flags | None = None
    """The two periods of a dated book."""
    rows: Index | slice = slice(None)
    """Where they lie in the book that they were sampled from."""

    @cached_property
    def design(self) -> Design:
        return Design(self.book.features)

    @property
    def incumbent(self) -> Incumbent:
        return Incumbent(self.book.funded, self.book.incumbent_score)

    @property
    def graded(self) -> Flags:
        return np.ones(len(self.book), bool) if self.later is None else self.later

    def cross_fit(self, recipes: Sequence[Recipe], streams: Streams, in_time: bool = True) -> list[Floats]:
        """Each recipe's PDs.

        With `in_time`, a dated book's earlier period is only trained on, and gets NaN.
        """
        found = [np.full(len(self.book), np.nan) for _ in recipes]
        for held_out, scorers in self.scorers(recipes, streams, in_time):
            for pd, scorer in zip(found, scorers, strict=True):
                pd[held_out] = scorer(self.design.rows(held_out), self.incumbent.take(held_out))
                if not ((pd[held_out] >= 0) & (pd[held_out] <= 1)).all():
                    raise Unfittable("The model gave a score that is not a probability.")
        return found

    def scorers(
        self, recipes: Sequence[Recipe], streams: Streams, in_time: bool
    ) -> Iterator[tuple[Index, list[Scorer]]]:
        """Each fold's rows, with models fitted on the others."""
        book = self.book
        if in_time and self.earlier is not None:
            splits = [(self.earlier, self.graded)]
        else:
            seen = book.bad & book.known
            fold = folds_by_borrower(self.borrower, seen, fold_count(len(book)), streams.rng("folds"))
            splits = [(fold != number, fold == number) for number in np.unique(fold)]
        with one_thread():
            for number, (train, held_out) in enumerate(splits):
                # An open loan has no outcome to learn from, and is no decline either.
                rows = np.flatnonzero(train & (book.known | ~book.funded))
                yield np.flatnonzero(held_out), self._fit(recipes, rows, streams.under(number))

    def _fit(self, recipes: Sequence[Recipe], rows: Index, streams: Streams) -> list[Scorer]:
        book, incumbent = self.book, self.incumbent.take(rows)
        design = Design(book.features.iloc[rows], like=self.design)
        weight = mean_one(None if book.weight is None else book.weight[rows])
        loans = Training(design.rows(), book.bad[rows], weight).take(np.flatnonzero(incumbent.funded))
        scorers = []
        for recipe in recipes:
            lender = Lender(
                applicants=design,
                incumbent=incumbent,
                loans=loans,
                other_loans=lambda: loans,
                learner=recipe.learner,
                calibration=recipe.calibration,
                streams=streams,
                amount=amounts(book, rows),
                weight=weight,
                borrower=self.borrower[rows],
            )
            declines = Declines.for_sale(book.bad[rows], recipe.lever.explore_rate, incumbent.funded)
            scorers.append(LEVERS[recipe.lever.kind](recipe.lever, lender, declines))
        return scorers


_SAMPLED: WeakKeyDictionary[Book, Applicants] = WeakKeyDictionary()


def sample_size(book: Book) -> int:
    return min(len(book), MOST_ROWS, MOST_CELLS // max(book.features.shape[1], 1))


def applicants_of(book: Book) -> Applicants:
    """A large book's are a random sample of its borrowers, which is always the same one."""
    if book not in _SAMPLED:
        borrower, cut = borrowers(book), periods(book)
        ticket = Streams(0).rng("applicants").random(int(borrower.max()) + 1)
        rows = np.flatnonzero(ticket[borrower] < sample_size(book) / len(book))
        earlier, later = (cut.earlier[rows], cut.later[rows]) if cut else (None, None)
        renumbered = np.unique(borrower[rows], return_inverse=True)[1]
        _SAMPLED[book] = Applicants(book.take(rows, "sample"), renumbered, earlier, later, rows)
    return _SAMPLED[book]
