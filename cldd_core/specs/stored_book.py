"""A book as the service returns it."""

from cldd_core.specs.base import Id
from cldd_core.specs.book import BookSummary


class StoredBook(BookSummary):
    id: Id
    team: str
