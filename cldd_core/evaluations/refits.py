"""Training a policy's recipe again on its training book, and scoring a frame with it. No label is read."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from cldd_core.books.book import Book
from cldd_core.books.labels import label_key
from cldd_core.books.special_values import parted_like
from cldd_core.books.spelling import listed, name_key
from cldd_core.errors import BadInput
from cldd_core.evaluations.spec import Claim
from cldd_core.forecasts.applicants import Applicants, applicants_of
from cldd_core.frames.frame import Frame
from cldd_core.learners.cost import require_feasible
from cldd_core.learners.design import encoded_width
from cldd_core.learners.estimator.learner import Estimator
from cldd_core.levers.spec import IncumbentScore, Naive
from cldd_core.policies.recipe import Recipe
from cldd_core.policies.suitability import require_suited
from cldd_core.stats.arrays import Flags, Floats, Index
from cldd_core.stats.streams import Streams
from cldd_core.worlds.columns import WorldColumns

WHOLE_REFITS, REFITS = 2, 14
FOLDS = 4
"""Each refit after the whole ones leaves out one fold of borrowers, as a team does for its own tests."""
MOST_SCORED = 5000
FEWEST_DECLINES = 30


@dataclass(frozen=True, eq=False)
class Refitting:
    """Its rows are the frame's and then, if the frame has no declines, some of the training book's."""

    claim: Claim
    book: Book
    frame: Frame

    @cached_property
    def frame_rows(self) -> Index:
        return np.concatenate([_some(self.frame.approved), _some(~self.frame.approved)])

    @cached_property
    def book_rows(self) -> Index:
        in_frame = np.count_nonzero(~self.frame.approved) >= FEWEST_DECLINES
        return _some(~self.training.book.funded & (not in_frame))

    @cached_property
    def declined(self) -> Flags:
        return np.concatenate([~self.frame.approved[self.frame_rows], np.ones(len(self.book_rows), bool)])

    @property
    def training(self) -> Applicants:
        return applicants_of(self.book)

    @property
    def needs_score(self) -> bool:
        lever = self.recipe.lever
        return isinstance(lever, IncumbentScore) and lever.needs_score

    @cached_property
    def recipe(self) -> Recipe:
        """With no declines to infer, every lever but the incumbent's score leaves the model as it is."""
        recipe = self.claim.recipe
        idle = np.count_nonzero(~self.book.funded) < FEWEST_DECLINES
        idle &= not (isinstance(recipe.lever, IncumbentScore) and recipe.lever.needs_score)
        return recipe.model_copy(update={"lever": Naive()}) if idle else recipe

    def require_possible(self) -> None:
        """Raises `BadInput`, and fits nothing."""
        learner, features = self.recipe.learner, self._joined.features
        named = learner.spelled_as(features.columns) if isinstance(learner, Estimator) else learner.features
        if missing := [name for name in (*(named or ()), *learner.monotone) if name not in features]:
            raise _impossible(f"The training book and the frame do not both have {listed(missing)}.")
        require_suited(
            self.recipe, WorldColumns("the frame", features), weighted=self.book.weight is not None
        )
        width = encoded_width(features.iloc[:: len(features) // MOST_SCORED + 1])
        require_feasible(learner, len(self.training.book), width, self.recipe.lever.fits + 1)

    def pd(self, number: int) -> Floats:
        """One refit's PDs. Raises `Unfittable` or `BadInput`."""
        training, joined, streams = self.training, self._joined, Streams(0, ("refit", number))
        turn, left_out = divmod(number - WHOLE_REFITS, FOLDS)
        fold = Streams(0, ("refits", turn)).rng("folds").permutation(training.borrower.max() + 1) % FOLDS
        scored, own = len(self.frame_rows), len(training.book)
        kept = (fold[training.borrower] != left_out) | (number < WHOLE_REFITS)
        trained_on = np.r_[kept, np.zeros(scored, bool)]
        rows = np.r_[own + np.arange(scored), self.book_rows]
        borrower = np.r_[training.borrower, np.zeros(scored, np.intp)]
        if self.recipe.lever.explore_rate:
            # The book does not say which labels were bought. Draws from the plain model stand in for them.
            plain, everyone = self.recipe.model_copy(update={"lever": Naive()}), np.ones(len(joined), bool)
            risk = Applicants(joined, borrower, trained_on, everyone).cross_fit([plain], streams)[0]
            drawn = streams.rng("bought").random(len(risk)) < risk
            joined = replace(joined, bad=np.where(joined.funded, joined.bad, drawn))
        graded = np.isin(np.arange(len(joined)), rows)
        (found,) = Applicants(joined, borrower, trained_on, graded).cross_fit([self.recipe], streams)
        return np.asarray(found[rows])

    @cached_property
    def _joined(self) -> Book:
        """The training book and then the frame's rows, in the columns that both have."""
        book, frame, rows = self.training.book, self.frame, self.frame_rows
        theirs = {
            name_key(str(name)): values.iloc[rows]
            for name, values in parted_like(frame.features, book.features).items()
        }
        columns = {
            name: _stacked(values, other)
            for name, values in book.features.items()
            if (other := theirs.get(name_key(str(name)))) is not None
        }
        if not columns:
            raise _impossible("The training book and the frame have no feature in common.")
        unknown = np.zeros(len(rows), bool)

        def padded(values: Floats | None) -> Floats | None:
            return None if values is None else np.r_[values, np.ones(len(rows))]

        score = None
        if isinstance(self.recipe.lever, IncumbentScore):
            if book.incumbent_score is None:
                raise _impossible("Its lever needs the incumbent's score, and the training book has none.")
            later = self._frame_score(book.incumbent_score)[rows] if self.needs_score else np.zeros(len(rows))
            score = np.r_[book.incumbent_score, later]
        return Book(
            pd.DataFrame(columns),
            np.r_[book.funded, frame.approved[rows]],
            np.r_[book.known, unknown],
            np.r_[book.bad, unknown],
            amount=padded(book.amount),
            weight=padded(book.weight),
            incumbent_score=score,
        )

    def _frame_score(self, learnt: Floats) -> Floats:
        """The incumbent's score on the frame, put on the book's scale by its rank among the funded."""
        frame, column = self.frame, self.claim.score_column
        features = {name_key(str(name)): values for name, values in frame.features.items()}
        given = features.get(name_key(column)) if column else None
        if given is not None and given.dtype != "category":
            risk = given.to_numpy() * (-1 if self.claim.higher_score_is_safer else 1)
        elif frame.incumbent_pd is not None:
            risk = frame.incumbent_pd
        else:
            raise BadInput(
                "Its lever needs the incumbent's score, and the frame has none.",
                remedy=f"A validator can give the frame `columns.incumbent_pd` or the feature {column!r}. "
                "With `needs_score: false` the lever needs neither.",
            )
        funded = self.training.book.funded
        both_decline = min((~funded).sum(), (~frame.approved).sum()) >= FEWEST_DECLINES
        groups = [(frame.approved, funded), *[(~frame.approved, ~funded)] * int(both_decline)]
        shares, score = np.linspace(0, 1, 201), np.full(len(frame), np.nan)
        for number, (ours, theirs) in enumerate(groups):
            known = risk[ours & ~np.isnan(risk)]
            rows = ours if number else np.ones(len(frame), bool)
            if len(known):
                steps, place = np.unique(np.quantile(known, shares), return_inverse=True)
                levels = np.bincount(place, np.nanquantile(learnt[theirs], shares)) / np.bincount(place)
                score[rows] = np.interp(risk[rows], steps, levels)
        return score


def _some(rows: Flags) -> Index:
    chosen = np.flatnonzero(rows)
    return np.sort(Streams(0).rng("scored").permutation(chosen)[:MOST_SCORED])


def _stacked(first: pd.Series[Any], second: pd.Series[Any]) -> Any:
    """One column, in the first's type and spelling."""
    if first.dtype != "category":
        return np.r_[first.to_numpy(), pd.to_numeric(second.astype(object), errors="coerce").to_numpy(float)]
    spelling = {label_key(level): level for level in first.cat.categories}
    codes, levels = pd.factorize(second)
    respelled = np.array([*(spelling.get(label_key(str(each)), str(each)) for each in levels), None], object)
    later = pd.Categorical(pd.array(respelled[codes], dtype="str"))
    return union_categoricals([first.cat.set_categories(first.cat.categories.astype("str")).array, later])


def _impossible(why: str) -> BadInput:
    return BadInput(why, remedy="Correct the recipe, or `trained_on`.")
