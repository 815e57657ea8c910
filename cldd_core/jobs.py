"""The shape of a job: split a plan into units, run one unit, assemble a report.

The three functions are pure, so workers may run units in any order, on any machine, or twice.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from threadpoolctl import threadpool_limits

from cldd_core.books.book import Book
from cldd_core.errors import NotFound
from cldd_core.spec import Spec

Cell = str | int | float | bool | None


class Inputs(Protocol):
    """The stored data that a plan names."""

    def book(self, book_id: str, /) -> Book: ...

    def blob(self, digest: str, /) -> bytes: ...


class Whole(Spec):
    """The only unit of a job that does not divide."""


@dataclass(frozen=True)
class Findings[Body: Spec]:
    report: Body
    """The kind's own fields, `request` and `seeds` among them. Sealing adds the rest of `Report`."""
    rows: Sequence[Mapping[str, Cell]]
    """The tidy table served as `rows.csv`. Every row has the same keys."""
    detail: Spec | None = None
    """A second document that only validators may read."""


@dataclass(frozen=True)
class JobKind[Plan: Spec, Unit: Spec, Result: Spec, Body: Spec]:
    plan: type[Plan]
    unit: type[Unit]
    result: type[Result]
    split: Callable[[Plan, Inputs], Sequence[Unit]]
    """Runs at submission and fits no model. It raises `BadInput` for a plan that could not finish."""
    run: Callable[[Plan, Unit, Inputs], Result]
    assemble: Callable[[Plan, Sequence[Result], Inputs], Findings[Body]]
    """Receives the results in the order of `split`."""
    needed: Callable[[Plan, Sequence[Result], Inputs], int] | None = None
    """For a job that can stop early: how many of its first units it needs, given the first results or none.
    """

    def run_here(self, plan: Plan, inputs: Inputs) -> Findings[Body]:
        """Run the whole job in this process, on one thread as a worker would."""
        units = self.split(plan, inputs)
        with threadpool_limits(1):
            results: list[Result] = []
            while len(results) < (
                needed := self.needed(plan, results, inputs) if self.needed else len(units)
            ):
                results += [self.run(plan, unit, inputs) for unit in units[len(results) : needed]]
            return self.assemble(plan, results, inputs)


@dataclass(frozen=True)
class InMemory:
    """Inputs for use as a library: books and blobs under whatever keys the plan uses."""

    books: Mapping[str, Book] = field(default_factory=dict)
    blobs: Mapping[str, bytes] = field(default_factory=dict)

    def book(self, book_id: str, /) -> Book:
        if book_id not in self.books:
            remedy = f"Pass it as books={{{book_id!r}: ...}}."
            raise NotFound(f"No book {book_id!r} was given.", field="book_id", remedy=remedy)
        return self.books[book_id]

    def blob(self, digest: str, /) -> bytes:
        return self.blobs[digest]
