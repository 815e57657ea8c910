from typing import Any

from fastapi import Request, Response, UploadFile

from cldd_core.books.spec import BookSpec
from cldd_core.books.survey_spec import Survey
from cldd_core.records.sharing import Sharing
from cldd_core.registry import books, catalog, names, sharing, surveys
from cldd_core.registry.access import Permission
from cldd_core.render.books import bad_rate, understood
from cldd_core.spec import Id, Name, Spec
from cldd_service.api.context import Db, Who
from cldd_service.web.finding import Searched, found
from cldd_service.web.forms.page import Form, Visit, form_page
from cldd_service.web.forms.tables import about_columns, spec_of, table_form
from cldd_service.web.site import PageNumber, show, signed_in_router
from cldd_service.web.steps import Step, address, job

COLUMNS = (
    *("outcome", "funded", "id", "entity", "amount", "decided_at", "weight", "incumbent_score"),
    *("explored", "explore_probability", "protected", "drop", "keep"),
)
INPUTS_PREVIEWED = 20

router = signed_in_router()


class BookForm(BookSpec):
    file: UploadFile
    name: Name


class Renaming(Spec):
    name: Name


@router.get("/books")
def list_books(request: Request, db: Db, caller: Who, search: Searched, page: PageNumber = 1) -> Response:
    listing = found(db, caller, catalog.BOOKS, search, page)
    stored = {each.id: books.get(db, caller, each.id) for each in listing.rows}
    return show(request, "books.html", listing=listing, search=search, books=stored, bad_rate=bad_rate)


@form_page(router, "/books/new", Permission.SUBMIT, uploads=True)
def add_book(visit: Visit) -> Form[Any]:
    def add(given: BookForm) -> str:
        book = visit.read(books.add, given.file, spec_of(BookSpec, given))
        names.give(visit.db, visit.caller, book.id, given.name)
        return f"/books/{book.id}"

    def confirm(survey: Survey) -> Form[Any]:
        upload = visit.entered.files.get("file")
        form = Form(
            "Confirm the columns",
            "These were suggested from the columns' names. Correct any that are wrong.",
            BookForm,
            "Add this book",
            add,
            "/books",
            initial={"name": upload and names.of_file(upload.filename)},
            warning="A book is kept for good, and your team cannot be tested on a holdout that shares its "
            "loans.",
            preview=lambda given: [
                understood(
                    visit.read(surveys.preview_book, given.file, spec_of(BookSpec, given)), INPUTS_PREVIEWED
                )
            ],
            previews_at_once="outcome" in survey.roles,
        )
        return about_columns(visit, survey, form, COLUMNS)

    lead = (
        "One row for each applicant, with the declines if you have them. Nothing is kept until you confirm."
    )
    return table_form(visit, "Add a book", lead, "/books", confirm)


@router.get("/books/{book_id}")
def get_book(request: Request, db: Db, caller: Who, book_id: Id) -> Response:
    book = books.get(db, caller, book_id)
    steps = [
        Step("Describe your model", address("/policies/new", book=book_id)),
        Step("Get a provisional verdict", job("provisional", book_id=book_id)),
        Step("Write a standard", address("/standards/new", book=book_id), Permission.GOVERN),
    ]
    if not book.known:
        steps = [Step("Check these decisions", job("envelope-check", book_id=book_id))]
    elif book.funded < book.rows:
        steps.append(Step("Forecast", job("forecast", book_id=book_id)))
    shared = sharing.get(db, caller, book_id)
    return show(request, "book.html", book=book, sections=[understood(book)], sharing=shared, steps=steps)


@form_page(router, "/books/{book_id}/name", Permission.SUBMIT)
def rename_book(visit: Visit) -> Form[Any]:
    book = books.get(visit.db, visit.caller, visit.ids["book_id"])

    def rename(given: Renaming) -> str:
        names.give(visit.db, visit.caller, book.id, given.name)
        return here

    here, lead = f"/books/{book.id}", "A name changes no result."
    return Form("Rename the book", lead, Renaming, "Rename", rename, here, {"name": visit.name(book.id)})


@form_page(router, "/books/{book_id}/sharing", Permission.SUBMIT)
def share_book(visit: Visit) -> Form[Any]:
    book_id = visit.ids["book_id"]

    def share(given: Sharing) -> str:
        sharing.share(visit.db, visit.caller, book_id, given)
        return f"/books/{book_id}"

    now = sharing.get(visit.db, visit.caller, book_id)
    return Form(
        f"Share “{visit.name(book_id)}”",
        "Other teams can then qualify under a standard that names this book. They never get its rows.",
        Sharing,
        "Save",
        share,
        f"/books/{book_id}",
        now.model_dump(),
        warning="Their reports give its columns' names and its figures, and stay theirs if you stop sharing.",
    )
