from functools import partial

from fastapi import Request, Response

from cldd_core.registry import audit, catalog
from cldd_service.api.context import Db, Who
from cldd_service.web import plain
from cldd_service.web.finding import Searched
from cldd_service.web.site import PageNumber, paged, show, signed_in_router

router = signed_in_router()


@router.get("/ledger")
def read_ledger(request: Request, db: Db, caller: Who, search: Searched, page: PageNumber = 1) -> Response:
    listing = paged(page, partial(catalog.entries, db, caller, search, plain.action))
    return show(request, "ledger.html", listing=listing, search=search)


@router.api_route("/ledger/verification", methods=["GET", "POST"])
def verify(request: Request, db: Db, caller: Who) -> Response:
    return show(request, "verification.html", found=audit.verify(db, caller))
