"""Populations in which every outcome is known, the declines' included."""

from collections.abc import Callable
from typing import Any

from cldd_core.specs.world import WorldSpec
from cldd_core.worlds.book import Resampled
from cldd_core.worlds.cohort import BookSource, World
from cldd_core.worlds.flat import FLAT
from cldd_core.worlds.planted import Planted
from cldd_core.worlds.scm import SCM

WORLDS: dict[str, Callable[[Any, BookSource], World]] = {
    "flat": lambda spec, books: Planted(spec, FLAT),
    "scm": lambda spec, books: Planted(spec, SCM),
    "book": lambda spec, books: Resampled(spec, books(spec.book_id)),
}


def open_world(spec: WorldSpec, books: BookSource) -> World:
    return WORLDS[spec.kind](spec, books)
