from functools import partial

from fastapi import Request, Response

from cldd_core.registry import books
from cldd_core.spec import Id
from cldd_service.api.context import Db, Who
from cldd_service.web.site import PageNumber, paged, show, signed_in_router

router = signed_in_router()


@router.get("/books")
def list_books(request: Request, db: Db, caller: Who, page: PageNumber = 1) -> Response:
    return show(request, "books.html", listing=paged(page, partial(books.list_books, db, caller)))


@router.get("/books/{book_id}")
def get_book(request: Request, db: Db, caller: Who, book_id: Id) -> Response:
    return show(request, "book.html", book=books.get(db, caller, book_id))
