"""The selections at which a world tests a recipe: its book's own declines, or else simulated lenders'."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from cldd_core.books.book import Book
from cldd_core.books.periods import periods
from cldd_core.forecasts.applicants import Applicants, sample_size
from cldd_core.levers.spec import LeverSpec
from cldd_core.stats.arrays import Floats
from cldd_core.stats.streams import Streams
from cldd_core.swap_ins.lenders import LENDERS, decide
from cldd_core.swap_ins.report import OWN
from cldd_core.worlds.catalog import applicants_for, columns_of, open_periods
from cldd_core.worlds.cohort import BookSource
from cldd_core.worlds.spec import BookWorld, WorldOfBook, WorldSpec

FEWEST_DECLINES = 50
FEWEST_DEFAULTS = {True: 30, False: 50}
"""With the book's own declines, and with simulated ones. On fewer, no recipe could pass."""
DEFAULTS_WANTED, MOST_APPLICANTS = 1500, 100_000


def lenders_of(world: WorldSpec, levers: Sequence[LeverSpec], books: BookSource) -> list[str]:
    """A lever that buys labels needs a simulated lender, since real declines have none to sell."""
    if isinstance(world, WorldOfBook) and not any(lever.explore_rate for lever in levers):
        book = books(world.book_id)
        cut = periods(book)
        if np.count_nonzero(~book.funded & (cut.later if cut else True)) >= FEWEST_DECLINES:
            return [OWN]
    return list(LENDERS)


def too_few_defaults(world: WorldSpec, lender: str, books: BookSource) -> str | None:
    """It needs no fit, so it is known before an attempt is charged."""
    if not isinstance(world, WorldOfBook):
        return None
    book, needed = books(world.book_id), FEWEST_DEFAULTS[lender == OWN]
    if (count := int(book.bad.sum())) >= needed:
        return None
    return (
        f"Book {world.book_id} has {count} defaults, and no verdict is possible on under {needed}: "
        f"at its bad rate, about {math.ceil(book.known.sum() * (needed / max(count, 1) - 1)):,} more loans."
    )


def rows_needed(world: WorldSpec, lender: str, books: BookSource) -> int:
    if lender == OWN:
        assert isinstance(world, WorldOfBook)
        return sample_size(books(world.book_id))
    wanted = min(applicants_for(DEFAULTS_WANTED, world, books), MOST_APPLICANTS)
    return min(wanted, int(books(world.book_id).known.sum())) if isinstance(world, BookWorld) else wanted


def simulated(
    world: WorldSpec, lender: str, books: BookSource, streams: Streams
) -> tuple[Applicants, Floats]:
    """The lender's applicants, and each one's true risk."""
    size = rows_needed(world, lender, books)
    drawn = [
        period.draw(size, streams.under(number))
        for number, period in enumerate(open_periods(world, books))
        if period
    ]
    decided = [decide(lender, cohort, world.approval_rate, streams.rng("scores")) for cohort in drawn]
    funded, score = (np.concatenate(parts) for parts in zip(*decided, strict=True))

    def joined(name: str) -> Floats:
        return np.concatenate([getattr(cohort, name) for cohort in drawn])

    book = Book(
        features=pd.concat([cohort.features for cohort in drawn], ignore_index=True),
        funded=funded,
        known=funded,
        bad=joined("bad").astype(bool),  # a lever reaches the declines' only by buying them
        amount=joined("amount"),
        weight=None if drawn[0].weight is None else joined("weight"),
        incumbent_score=score if columns_of(world, books).has_score else None,
    )
    later = np.arange(len(book)) >= len(drawn[0].bad)
    split = (~later, later) if later.any() else ()
    return Applicants(book, np.arange(len(book)), *split), joined("true_risk")
