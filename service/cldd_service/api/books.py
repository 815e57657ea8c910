from typing import Annotated

from fastapi import Form, UploadFile

from cldd_core.books.spec import BookSpec, StoredBook
from cldd_core.registry import books
from cldd_core.registry.access import Permission
from cldd_core.spec import Id
from cldd_service.api.context import Db, Limit, Offset, Who, guarded_router, needs
from cldd_service.api.uploads import MAX_UPLOAD_BYTES, on_disk

router = guarded_router("books")


class BookUpload(BookSpec):
    file: UploadFile
    """CSV or other delimited text, gzip, xlsx or Parquet."""


@router.post(
    "/books", status_code=201, openapi_extra=needs(Permission.SUBMIT), max_body_size=MAX_UPLOAD_BYTES
)
def add_book(
    db: Db, caller: Who, form: Annotated[BookUpload, Form(media_type="multipart/form-data")]
) -> StoredBook:
    """Store a loan book and say what was understood from it. The same table gives the same ID."""
    with on_disk(form.file) as path:
        return books.add(db, caller, path, BookSpec.parse(form.model_dump(exclude={"file"})))


@router.get("/books")
def list_books(db: Db, caller: Who, limit: Limit = 100, offset: Offset = 0) -> list[StoredBook]:
    return books.list_books(db, caller, limit, offset)


@router.get("/books/{book_id}")
def get_book(db: Db, caller: Who, book_id: Id) -> StoredBook:
    return books.get(db, caller, book_id)
