"""Experiments beyond the frontier. Each is a job kind, and `run_study` runs any of them as a library."""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any

from cldd_core.books.book import Book
from cldd_core.jobs import Findings, InMemory, JobKind
from cldd_core.specs.study import Study, parse_study


def run_study(spec: Study | Mapping[str, object], books: Mapping[str, Book] | None = None) -> Findings[Any]:
    """Run a study in this process. `books` holds each book that it names under its `book_id`."""
    study = parse_study(spec)
    kind: JobKind[Any, Any, Any, Any] = resolve_name(f"{__name__}.{study.kind}:{study.kind.upper()}")
    return kind.run_here(study, InMemory(books or {}))
