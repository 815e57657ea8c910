"""The `book` world: a lender's funded loans with their real outcomes, declined again in simulation."""

from dataclasses import dataclass
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from scipy.special import expit

from cldd_core.books.book import Book
from cldd_core.books.borrowers import borrowers, repeats_note
from cldd_core.errors import BadInput
from cldd_core.learners.calibration import log_odds
from cldd_core.learners.design import Design, Rows
from cldd_core.learners.fitting import fit_model
from cldd_core.learners.screening import narrowed
from cldd_core.learners.sklearn_gbm import SklearnGbm
from cldd_core.learners.training import Training, mean_one, one_thread
from cldd_core.stats.arrays import Flags, Floats, Index
from cldd_core.stats.sampling import stratified_folds
from cldd_core.stats.streams import Streams
from cldd_core.worlds.cohort import Cohort
from cldd_core.worlds.from_books import MAX_TRAINING_ROWS, MIN_OF_EACH_OUTCOME, amounts, widened
from cldd_core.worlds.loans import draw_returns
from cldd_core.worlds.spec import MIN_APPLICANTS, BookWorld

FOLDS = 3


class ResolvedLoans:
    """A book's resolved loans, grouped by borrower."""

    def __init__(self, book: Book):
        self.features, self._shared = book.features, book.shared
        self.rows = np.flatnonzero(book.known)
        self.bad = book.bad[self.rows]
        self.amount = amounts(book, self.rows)
        self.weight = None if book.weight is None else book.weight[self.rows]
        self.borrower = pd.factorize(borrowers(book)[self.rows])[0]
        self.count = np.bincount(self.borrower)
        self.bad_count = np.bincount(self.borrower[self.bad], minlength=len(self.count))
        self._by_borrower = np.argsort(self.borrower, kind="stable")
        self._first = np.cumsum(self.count) - self.count

    def one_each(self, chosen: Index, rng: np.random.Generator) -> Index:
        """One loan a borrower, so that no model is graded on a borrower it was trained on."""
        return self._by_borrower[self._first[chosen] + rng.integers(self.count[chosen])]

    def weight_of(self, loans: Index) -> Floats | None:
        return None if self.weight is None else mean_one(self.weight[loans])

    @cached_property
    def observed_logit(self) -> Floats:
        """Each loan's risk by the default boosted model, fitted without that loan's borrower."""
        return self._shared("risk", self._cross_fit)

    def _cross_fit(self) -> Floats:
        streams = Streams(0, ("book-risk",))
        like = Design(self.features.iloc[self.rows[:: len(self.rows) // MAX_TRAINING_ROWS + 1]])

        def encoded(loans: Index) -> Rows:
            """A part at a time, since a large book's text columns would not fit in memory as indicators."""
            return Design(self.features.iloc[self.rows[loans]], like).rows()

        outcomes = (self.bad_count > 0) + 2 * (self.bad_count < self.count)
        fold = stratified_folds(outcomes, FOLDS, streams.rng("folds"))[self.borrower]
        risk = np.empty(len(self.rows))
        for number in range(FOLDS):
            train, held_out = np.flatnonzero(fold != number), np.flatnonzero(fold == number)
            # Each outcome is thinned alike, but never below the few rows that a fit needs.
            keep = streams.rng("thinning").random(len(train)) < MAX_TRAINING_ROWS / len(train)
            for outcome in (self.bad[train], ~self.bad[train]):
                keep[np.flatnonzero(outcome)[:2]] = True
            training = Training(encoded(train[keep]), self.bad[train[keep]], self.weight_of(train[keep]))
            with one_thread():
                model = fit_model(narrowed(SklearnGbm(), training), "none", training, streams)
                for part in np.array_split(held_out, len(held_out) // MAX_TRAINING_ROWS + 1):
                    risk[part] = model(encoded(part))
        return log_odds(risk, floor=1e-3)


_LOANS: WeakKeyDictionary[Book, ResolvedLoans] = WeakKeyDictionary()


@dataclass(frozen=True)
class Resampled:
    spec: BookWorld
    book: Book

    @property
    def loans(self) -> ResolvedLoans:
        if self.book not in _LOANS:
            _LOANS[self.book] = ResolvedLoans(self.book)
        return _LOANS[self.book]

    def sizes(self, applicants: int, cohorts: int) -> list[int]:
        """The first cohort is filled first, so that adding a lever never changes it."""
        loans, count = self.loans, len(self.loans.count)
        sizes = [min(applicants, count - number * applicants) for number in range(cohorts)]
        has = f"has {count:,} funded rows with a known outcome, counting each borrower once"
        if count < MIN_APPLICANTS:
            raise self._too_small(f"{has}, and a world needs {MIN_APPLICANTS}.", "Add a larger book.")
        if min(sizes) < MIN_APPLICANTS:
            needed = (cohorts - 1) * applicants + MIN_APPLICANTS
            remedy = "Use another lever or a larger book"
            if count // cohorts >= MIN_APPLICANTS:
                remedy += f", or set applicants to {count // cohorts}"
            raise self._too_small(f"{has}, and a disjoint retraining cohort needs {needed:,}.", f"{remedy}.")
        bad, good = np.count_nonzero(loans.bad_count), np.count_nonzero(loans.count - loans.bad_count)
        if min(bad, good) < MIN_OF_EACH_OUTCOME:
            raise self._too_small(
                f"has {bad:,} borrowers with a bad loan and {good:,} with a good one, "
                f"and a world needs {MIN_OF_EACH_OUTCOME} of each.",
                "Add a book with more resolved loans.",
            )
        return sizes

    def notes(self, applicants: int, cohorts: int) -> list[str]:
        name = f"Book {self.spec.book_id}"
        notes = [
            f"{name}: replicates share its rows, so the bounds hold for this book, not for its population.",
            f"{name}: every simulated decline was really funded, so this is no evidence about real declines.",
        ]
        for role, size in zip(("graded", "retraining"), self.sizes(applicants, cohorts), strict=False):
            if size < applicants:
                notes.append(
                    f"{name} is too small for {applicants:,} applicants: the {role} cohort has {size:,}."
                )
        if repeats := repeats_note(self.book):
            notes.append(f"{name}: {repeats}")
        if self.book.amount is None:
            notes.append(f"{name} has no amount column, so every loan is priced at a principal of 1.")
        return notes

    def draw(self, applicants: int, streams: Streams, number: int = 0) -> Cohort:
        loans, strength = self.loans, self.spec.strength
        order = streams.rng("borrowers").permutation(len(loans.count))
        streams = streams.under("cohort", number)
        chosen = loans.one_each(order[number * applicants :][:applicants], streams.rng("loans"))
        bad, amount = loans.bad[chosen], loans.amount[chosen]
        observed = widened(loans.observed_logit, strength)
        unobserved = draw_unobserved(observed[chosen], strength, bad, streams.rng("unobserved"))
        centre = np.average(observed, weights=loans.weight)
        spread = np.sqrt(np.average((observed - centre) ** 2, weights=loans.weight) + strength**2) or 1.0
        return Cohort(
            features=loans.features.iloc[loans.rows[chosen]],
            bad=bad,
            true_risk=bad.astype(float),
            risk_score=(observed[chosen] + strength * unobserved - centre) / spread,
            selection_noise=streams.rng("selection").standard_normal(len(chosen)),
            amount=amount,
            profit=amount * draw_returns(self.spec.economics, bad, streams.rng("timing")),
            weight=loans.weight_of(chosen),
            unobserved=strength * unobserved / spread,
        )

    def _too_small(self, detail: str, remedy: str) -> BadInput:
        return BadInput(
            f"Book {self.spec.book_id} {detail}", field="worlds", remedy=remedy, code="book-too-small"
        )


def draw_unobserved(logit: Floats, strength: float, bad: Flags, rng: np.random.Generator) -> Floats:
    """Each row's unobserved normal given its real outcome: propose until one would have produced it."""
    unobserved = np.empty(len(bad))
    waiting = np.arange(len(bad))
    while len(waiting):
        unobserved[waiting] = rng.standard_normal(len(waiting))
        defaults = rng.random(len(waiting)) < expit(logit[waiting] + strength * unobserved[waiting])
        waiting = waiting[defaults != bad[waiting]]
    return unobserved
