"""Every kind of world, and how to open one from its spec."""

from collections.abc import Callable
from typing import Any

import pandas as pd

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
from cldd_core.worlds.spec import Blend, WorldOfBook, WorldSpec

POPULATIONS = {"flat": FLAT, "scm": SCM, "nonlinear": NONLINEAR}

WORLDS: dict[str, Callable[[Any, BookSource], World]] = {
    **dict.fromkeys(POPULATIONS, lambda spec, books: Planted(spec, POPULATIONS[spec.kind])),
    "book": lambda spec, books: Resampled(spec, books(spec.book_id)),
    "fitted": lambda spec, books: Fitted(spec, books(spec.book_id)),
}

SAMPLE_SIZE = 2000


def open_world(spec: WorldSpec, books: BookSource) -> World:
    world = WORLDS[spec.kind](spec, books)
    if isinstance(spec.incumbent, Blend):
        return world
    return WithIncumbent(world, spec.incumbent, spec.approval_rate, columns_of(spec, books))


def columns_of(spec: WorldSpec, books: BookSource) -> WorldColumns:
    """It fits nothing, so a request can be checked when it arrives."""
    if isinstance(spec, WorldOfBook):
        return WorldColumns(f"book {spec.book_id}", books(spec.book_id).features)
    drawn = POPULATIONS[spec.kind].draw(SAMPLE_SIZE, Streams(0).rng("sample"))
    return WorldColumns(f"world {spec.kind}", pd.DataFrame(dict(drawn.columns)))
