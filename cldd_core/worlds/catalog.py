"""Every kind of world, and how to open one from its spec."""

import math
from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from cldd_core.books.book import Book
from cldd_core.books.periods import periods
from cldd_core.stats.streams import Streams
from cldd_core.worlds.book import Resampled
from cldd_core.worlds.cohort import BookSource, World
from cldd_core.worlds.columns import WorldColumns
from cldd_core.worlds.fitted import Fitted
from cldd_core.worlds.flat import FLAT
from cldd_core.worlds.incumbents import WithIncumbent
from cldd_core.worlds.nonlinear import NONLINEAR
from cldd_core.worlds.planted import Planted
from cldd_core.worlds.scm import SCM
from cldd_core.worlds.spec import Blend, BookWorld, WorldOfBook, WorldSpec

POPULATIONS = {"flat": FLAT, "scm": SCM, "nonlinear": NONLINEAR}

WORLDS: dict[str, Callable[[Any, BookSource], World]] = {
    **dict.fromkeys(POPULATIONS, lambda spec, books: Planted(spec, POPULATIONS[spec.kind])),
    "book": lambda spec, books: Resampled(spec, books(spec.book_id)),
    "fitted": lambda spec, books: Fitted(spec, books(spec.book_id).unweighted),
}

SAMPLE_SIZE = 2000
_PERIODS: WeakKeyDictionary[Book, tuple[Book, Book]] = WeakKeyDictionary()


def open_world(spec: WorldSpec, books: BookSource) -> World:
    world = WORLDS[spec.kind](spec, books)
    if isinstance(spec.incumbent, Blend):
        return world
    return WithIncumbent(world, spec.incumbent, spec.approval_rate, columns_of(spec, books))


def open_periods(spec: WorldSpec, books: BookSource) -> tuple[World, World | None]:
    """The world to train in and, for a dated book, the later one to be graded in."""
    if not (isinstance(spec, BookWorld) and (cut := periods(book := books(spec.book_id)))):
        return open_world(spec, books), None
    if book not in _PERIODS:
        _PERIODS[book] = (
            book.take(np.flatnonzero(cut.earlier), "earlier"),
            book.take(np.flatnonzero(cut.later), "later"),
        )
    earlier, later = _PERIODS[book]
    return open_world(spec, lambda _: earlier), open_world(spec, lambda _: later)


def applicants_for(defaults: int, spec: WorldSpec, books: BookSource) -> int:
    """How many applicants hold so many defaults."""
    if not isinstance(spec, WorldOfBook):
        return math.ceil(defaults / spec.default_rate)
    book = books(spec.book_id) if isinstance(spec, BookWorld) else books(spec.book_id).unweighted
    return math.ceil(defaults * int(book.known.sum()) / max(int(book.bad.sum()), 1))


def columns_of(spec: WorldSpec, books: BookSource) -> WorldColumns:
    """It fits nothing, so a request can be checked when it arrives."""
    if isinstance(spec, WorldOfBook):
        book = books(spec.book_id)
        weighted = isinstance(spec, BookWorld) and book.weight is not None
        return WorldColumns(f"book {spec.book_id}", book.features, book.incumbent_score is not None, weighted)
    drawn = POPULATIONS[spec.kind].draw(SAMPLE_SIZE, Streams(0).rng("sample"))
    return WorldColumns(f"world {spec.kind}", pd.DataFrame(dict(drawn.columns)))
