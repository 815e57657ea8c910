from typing import Annotated

from fastapi import Form, UploadFile

from cldd_core.books.spec import BookSpec, StoredBook
from cldd_core.records.sharing import Sharing
from cldd_core.registry import books, names, sharing
from cldd_core.registry.access import Permission
from cldd_core.spec import Id
from cldd_service.api.context import Db, Limit, Offset, Parts, Who, guarded_router, needs
from cldd_service.api.uploads import MAX_UPLOAD_BYTES, read_apart

router = guarded_router("books")


class BookUpload(BookSpec):
    file: UploadFile
    """Delimited text, gzip, xlsx, Parquet, Arrow, SAS or Stata."""


@router.post(
    "/books", status_code=201, openapi_extra=needs(Permission.SUBMIT), max_body_size=MAX_UPLOAD_BYTES
)
def add_book(
    service: Parts, caller: Who, form: Annotated[BookUpload, Form(media_type="multipart/form-data")]
) -> StoredBook:
    """Store a loan book and say what was understood from it. The same table gives the same ID."""
    spec = BookSpec.parse(form.model_dump(exclude={"file"}))
    book = read_apart(service, books.add, caller, form.file.file, spec)
    names.after_file(service.db, caller, book.id, form.file.filename)
    return book


@router.get("/books")
def list_books(db: Db, caller: Who, limit: Limit = 100, offset: Offset = 0) -> list[StoredBook]:
    return books.list_books(db, caller, limit, offset)


@router.get("/books/{book_id}")
def get_book(db: Db, caller: Who, book_id: Id) -> StoredBook:
    return books.get(db, caller, book_id)


@router.get("/books/{book_id}/sharing")
def get_sharing(db: Db, caller: Who, book_id: Id) -> Sharing:
    return sharing.get(db, caller, book_id)


@router.post("/books/{book_id}/sharing", openapi_extra=needs(Permission.SUBMIT))
def share_book(db: Db, caller: Who, book_id: Id, wanted: Sharing) -> Sharing:
    """Set which other teams may qualify under a standard that names the book."""
    return sharing.share(db, caller, book_id, wanted)
