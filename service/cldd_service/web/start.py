"""The way from an empty service to a first verdict."""

import io
from dataclasses import dataclass

from fastapi import Request, Response, UploadFile

from cldd_core.books.spec import BookSpec
from cldd_core.registry import books, catalog, names
from cldd_core.registry.access import Caller, Permission
from cldd_core.registry.catalog import Search, Shelf
from cldd_core.store.database import Database
from cldd_service.api.context import Db, Who
from cldd_service.web.forms.page import Visit
from cldd_service.web.site import go_to, show, signed_in_router

EXAMPLE = BookSpec(
    id="application",
    funded="approved",
    outcome="status",
    bad=["defaulted"],
    good=["repaid"],
    decided_at="decided",
    amount="amount",
    incumbent_score="legacy_score",
    protected=["sex"],
)

router = signed_in_router()


@dataclass(frozen=True)
class Way:
    """The ID of the newest record of each step that has been taken."""

    book: str | None
    policy: str | None
    provisional: str | None
    standard: str | None
    qualification: str | None


def way(db: Database, caller: Caller) -> Way:
    def newest(shelf: Shelf, kind: str = "") -> catalog.Found | None:
        return next(iter(catalog.records(db, caller, shelf, Search(kind=kind), 1, 0)), None)

    standard = newest(catalog.STANDARDS)
    taken = (
        newest(catalog.BOOKS),
        newest(catalog.POLICIES),
        newest(catalog.JOBS, "sweep"),
        standard if standard and standard.entry.actor != "service" else None,
        newest(catalog.JOBS, "qualification"),
    )
    return Way(*(each.id if each else None for each in taken))


@router.get("/start")
def get_started(request: Request, db: Db, caller: Who) -> Response:
    return show(request, "start.html", way=way(db, caller))


@router.post("/start/example")
def add_example(request: Request, db: Db, caller: Who) -> Response:
    from cldd_core.worlds.example import example_files

    caller.require(Permission.SUBMIT)
    file = UploadFile(io.BytesIO(example_files()["applications.csv"].encode()))
    book = Visit(request, db, caller).read(books.add, file, EXAMPLE)
    names.give(db, caller, book.id, "Example lender")
    return go_to(f"/books/{book.id}")
