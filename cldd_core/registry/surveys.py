"""Looking into a table before it is stored, so that its columns can be chosen from what is there."""

from cldd_core.books.spec import BookSpec, BookSummary, TableFile, TableOptions
from cldd_core.books.survey_spec import Survey
from cldd_core.registry.access import Caller, Permission
from cldd_core.store.database import Database


def survey(_: Database, caller: Caller, file: TableFile, options: TableOptions) -> Survey:
    from cldd_core.books import surveying, table  # loads pandas

    caller.require(Permission.SUBMIT)
    return surveying.survey(table.read_table(file, options))


def preview_book(_: Database, caller: Caller, file: TableFile, spec: BookSpec) -> BookSummary:
    """What adding the book would understand. Nothing is stored."""
    from cldd_core.books.build import read_book

    caller.require(Permission.SUBMIT)
    return read_book(file, spec)[1]
