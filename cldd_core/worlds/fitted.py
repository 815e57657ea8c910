"""The `fitted` world: applicants like a book's whole pool, with risk planted from its funded rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from cldd_core.books.book import Book
from cldd_core.books.limits import MAX_CELLS
from cldd_core.errors import BadInput
from cldd_core.learners.calibration import log_odds
from cldd_core.learners.design import Design
from cldd_core.learners.fitting import fit_model
from cldd_core.learners.screening import narrowed
from cldd_core.learners.sklearn_gbm import SklearnGbm
from cldd_core.learners.spec import LearnerSpec
from cldd_core.learners.training import Training, one_thread
from cldd_core.stats.arrays import Flags, Floats, Index
from cldd_core.stats.streams import Streams
from cldd_core.worlds.cohort import Cohort
from cldd_core.worlds.copula import Copula
from cldd_core.worlds.from_books import MAX_TRAINING_ROWS, MIN_OF_EACH_OUTCOME, amounts, widened
from cldd_core.worlds.planted import intercept_for, plant
from cldd_core.worlds.spec import MIN_APPLICANTS, FittedWorld

REFERENCE_SIZE = 20_000
STREAMS = Streams(0, ("fitted",))
AMOUNT = "\0amount"  # no book's column can have this name


def _learn(
    learner: LearnerSpec, features: pd.DataFrame, rows: Index, outcome: Flags
) -> Callable[[pd.DataFrame], Floats]:
    """A model of `outcome` in these rows, which takes any table with the same columns."""
    shuffled = STREAMS.rng("thinning").permutation(rows)
    # However rare an outcome, it keeps the two rows that a fit needs.
    rare = np.r_[shuffled[outcome[shuffled]][:2], shuffled[~outcome[shuffled]][:2]]
    rows = np.union1d(shuffled[:MAX_TRAINING_ROWS], rare)
    design = Design(features.iloc[rows])
    training = Training(design.rows(), outcome[rows])
    model = fit_model(narrowed(learner, training), "none", training, STREAMS)
    types = {name: kind for name, kind in features.dtypes.items() if isinstance(kind, pd.CategoricalDtype)}

    def predict(table: pd.DataFrame) -> Floats:
        recoded = table.assign(
            **{str(n): table[n].cat.set_categories(t.categories) for n, t in types.items()}
        )
        return model(Design(recoded, like=design).rows())

    return predict


def labelled_chance(book: Book, applicants: pd.DataFrame) -> Floats:
    """How likely the book would be to hold each applicant's outcome, by the columns that they share."""
    if min(book.known.sum(), (~book.known).sum()) < MIN_OF_EACH_OUTCOME:
        return np.ones(len(applicants))
    learner = SklearnGbm.model_validate({"params": {"max_iter": 50, "learning_rate": 0.25}})
    return _learn(learner, book.features[applicants.columns], np.arange(len(book)), book.known)(applicants)


class Pool:
    """All that is fitted to a book, whatever the world's settings."""

    def __init__(self, book: Book):
        self._risk = _learn(SklearnGbm(), book.features, np.flatnonzero(book.known), book.bad)
        amount = pd.Series(amounts(book, np.arange(len(book))), book.features.index, name=AMOUNT)
        table = pd.concat([book.features, amount], axis=1)
        self._copula = Copula(table, self._risk(book.features), STREAMS.rng("correlations"))
        self.default_rate = float(book.bad[book.known].mean())
        reference, _, self.reference_logit = self.draw(REFERENCE_SIZE, STREAMS.rng("reference"))
        self.reference_labelled = labelled_chance(book, reference)

    def draw(self, size: int, rng: np.random.Generator) -> tuple[pd.DataFrame, Floats, Floats]:
        """Applicants, their amounts, and the observed part of their risk logit."""
        features = self._copula.draw(size, rng)
        amount = features.pop(AMOUNT).to_numpy()
        return features, amount, log_odds(self._risk(features), floor=1e-3)


_POOLS: WeakKeyDictionary[Book, Pool] = WeakKeyDictionary()


@dataclass(frozen=True)
class Fitted:
    spec: FittedWorld
    book: Book

    def sizes(self, applicants: int, cohorts: int) -> list[int]:
        book, name = self.book, f"Book {self.spec.book_id}"
        bad, good = int(book.bad.sum()), int((book.known & ~book.bad).sum())
        if bad + good < MIN_APPLICANTS or min(bad, good) < MIN_OF_EACH_OUTCOME:
            raise BadInput(
                f"{name} has {bad:,} bad and {good:,} good loans, and a fitted world needs "
                f"{MIN_APPLICANTS} in all and {MIN_OF_EACH_OUTCOME} of each.",
                field="worlds",
                remedy="Add a book with more resolved loans.",
                code="book-too-small",
            )
        if applicants * (width := len(book.features.columns)) > MAX_CELLS:
            detail = f"{applicants:,} applicants with {width:,} features are over {MAX_CELLS:,} cells."
            raise BadInput(detail, field="applicants", remedy=f"Use at most {MAX_CELLS // width:,}.")
        return [applicants] * cohorts

    def notes(self, applicants: int, cohorts: int) -> list[str]:
        name = f"World fitted to book {self.spec.book_id}"
        notes = [
            f"{name}: it keeps the book's marginals and rank correlations, and no other joint structure.",
            f"{name}: risk is planted from a model of the funded rows, so for real declines it is a guess.",
        ]
        if self.book.amount is None:
            notes.append(f"{name}: there is no amount column, so every loan is priced at a principal of 1.")
        return notes

    def draw(self, applicants: int, streams: Streams, number: int = 0) -> Cohort:
        streams, strength = streams.under("cohort", number), self.spec.strength
        with one_thread():
            if self.book not in _POOLS:
                _POOLS[self.book] = Pool(self.book)
            pool = _POOLS[self.book]
            features, amount, observed = pool.draw(applicants, streams.rng("applicants"))

        def with_unobserved(logit: Floats, source: Streams) -> Floats:
            unobserved = source.rng("unobserved").standard_normal(len(logit))
            return widened(logit, strength) + strength * unobserved

        reference, logit = with_unobserved(pool.reference_logit, STREAMS), with_unobserved(observed, streams)
        # Applicants like the book's resolved loans default at the book's rate. Its declines may do worse.
        intercept = intercept_for(reference, pool.default_rate, pool.reference_labelled)
        risk_score = (logit - reference.mean()) / (reference.std() or 1.0)
        cohort = plant(features, logit + intercept, risk_score, amount, self.spec.economics, streams)
        return replace(cohort, unobserved=(logit - widened(observed, strength)) / (reference.std() or 1.0))
