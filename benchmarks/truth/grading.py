"""One lender's export through the public interface, and each answer beside the hidden outcomes."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from benchmarks.truth.cases import JUST_PASSES, RECIPES, Case
from cldd_core.books.book import Book
from cldd_core.books.build import book_from
from cldd_core.books.spec import BookSpec
from cldd_core.books.table import from_frame
from cldd_core.client import Client
from cldd_core.forecasts.applicants import applicants_of
from cldd_core.policies.recipe import Recipe
from cldd_core.stats.arrays import Floats
from cldd_core.stats.sampling import lowest_share
from cldd_core.stats.streams import Streams

Row = dict[str, Any]
MULTIPLES = (1, 1.15, 1.3, 1.5, 1.75, 2, 2.5, 3)


def as_book(case: Case) -> Book:
    spec = BookSpec.parse(case.options)
    return book_from(from_frame(case.lent.export, spec), spec)[0]


def pds(book: Book, recipe: Row) -> Floats:
    """From a fit on other folds than the service's."""
    return applicants_of(book).cross_fit([Recipe.parse(recipe)], Streams(0, ("truth",)))[0]


def truth(case: Case, book: Book, pd: Floats) -> Row:
    approved = lowest_share(pd, book.funded.mean() + 0.1, np.random.default_rng(0).random(len(pd)))
    moved, bad = approved & ~book.funded, case.lent.bad
    return {
        "swap_in_ratio": bad[moved].mean() / pd[moved].mean(),
        "funded_ratio": bad[book.funded].mean() / pd[book.funded].mean(),
    }


def verdicts(cldd: Client, case: Case, book_id: str, book: Book, names: list[str]) -> Iterator[Row]:
    """The standard has every default but its grid, since no verdict depends on a harsher severity."""
    worlds = [{"kind": "book", "book_id": book_id}]
    standard = cldd.add_standard(book_id, frontier={"worlds": worlds, "severities": [0, 0.2]}).name
    for name in names:
        recipe = _just_passing(cldd, worlds) if name == JUST_PASSES else RECIPES[name]
        policy = cldd.add_policy(name, recipe)
        report = cldd.qualify(policy, standard).wait(progress=False).result
        yield {
            "recipe": name,
            "decision": cldd.gate(policy, standard).decision,
            "frontier_alone": (report.certified_severity or 0) >= report.required_severity,
            **truth(case, book, pds(book, recipe)),
        }


def _just_passing(cldd: Client, worlds: list[Row]) -> Row:
    """What a team gets by raising `multiple` in a free sweep only until it passes."""
    recipe, levers = (
        RECIPES["logistic with the score"],
        [{"kind": "incumbent-score", "multiple": m} for m in MULTIPLES],
    )
    trial = {
        "worlds": worlds,
        "severities": [0],
        "replicates": 1,
        "applicants": 1000,
        "realistic_selection": True,
    }
    found = cldd.sweep(recipe, compare=levers, **trial).wait(progress=False).result.at_lenders
    passing = (lever for lever, each in zip(levers, found, strict=True) if each.result == "pass")
    return {**recipe, "lever": next(passing, levers[0])}
