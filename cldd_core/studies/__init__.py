"""Experiments beyond the frontier. Each is a job kind, and `run_study` runs any of them as a library."""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from cldd_core.studies.spec import Study, parse_study

if TYPE_CHECKING:
    from cldd_core.books.book import Book
    from cldd_core.jobs import Findings, JobKind


def run_study(spec: Study | Mapping[str, object], books: Mapping[str, Book] | None = None) -> Findings[Any]:
    """Run a study in this process. `books` holds each book that it names under its `book_id`."""
    from cldd_core.jobs import InMemory  # loads pandas, which a request for a study does not need

    study = parse_study(spec)
    kind: JobKind[Any, Any, Any, Any] = resolve_name(f"{__name__}.{study.kind}:{study.kind.upper()}")
    return kind.run_here(study, InMemory(books or {}))
