from typing import Any

from fastapi import Request, Response

from cldd_core.gate.standard import Standard
from cldd_core.registry import catalog, sharing, standards
from cldd_core.registry.access import Permission
from cldd_core.spec import Id
from cldd_service.api.context import Db, Who
from cldd_service.web import start
from cldd_service.web.finding import Searched, found
from cldd_service.web.forms.page import Form, Visit, form_page
from cldd_service.web.site import PageNumber, show, signed_in_router
from cldd_service.web.steps import Step, address, job

router = signed_in_router()


@router.get("/standards")
def list_standards(request: Request, db: Db, caller: Who, search: Searched, page: PageNumber = 1) -> Response:
    listing = found(db, caller, catalog.STANDARDS, search, page)
    stored = {each.id: standards.get_by_id(db, each.id) for each in listing.rows}
    return show(request, "standards.html", listing=listing, search=search, standards=stored)


@form_page(router, "/standards/new", Permission.GOVERN)
def add_standard(visit: Visit) -> Form[Any]:
    initial: dict[str, Any] = {"frontier": {}}
    if like := visit.query.get("like"):
        initial = standards.get_by_id(visit.db, like).model_dump(mode="json") | {"name": None}
    elif series := visit.query.get("series"):
        initial = {"name": series, "holdout": {"series": series}}
    elif book_id := visit.query.get("book") or start.way(visit.db, visit.caller).book:
        initial = {"frontier": {"worlds": [{"kind": "book", "book_id": book_id}]}}
    return Form(
        "Write a standard",
        "A standard says what evidence a release needs. Write it before you see any result.",
        Standard,
        "Publish this standard",
        lambda standard: f"/standards/{standards.add(visit.db, visit.caller, standard).id}",
        "/standards",
        initial,
        warning="A standard never changes, and its name cannot be used again.",
    )


@router.get("/standards/{standard}")
def get_standard(request: Request, db: Db, caller: Who, standard: Id) -> Response:
    stored = standards.get_by_id(db, standard)
    steps = [Step("Qualify a recipe", job("qualification", standard=stored.name))] if stored.frontier else []
    if stored.holdout:
        steps.append(Step("Evaluate a model", job("evaluation", series=stored.holdout.series)))
    steps += [
        Step("See how policies stand", address("/policies", standard=stored.name), None),
        Step("Make a changed copy", address("/standards/new", like=stored.id), Permission.GOVERN),
    ]
    with db.read() as tx:
        named = stored.frontier.book_ids if stored.frontier else ()
        open_to_team = {book_id: sharing.is_open_to(tx, book_id, caller.team) for book_id in named}
    return show(request, "standard.html", standard=stored, steps=steps, open_to_team=open_to_team)
