from functools import partial

from fastapi import Request, Response

from cldd_core.registry import audit
from cldd_core.spec import Id
from cldd_service.api.context import Db, Who
from cldd_service.web.site import PageNumber, paged, show, signed_in_router

router = signed_in_router()


@router.get("/ledger")
def read_ledger(
    request: Request, db: Db, caller: Who, page: PageNumber = 1, subject: Id | None = None
) -> Response:
    listing = paged(page, partial(audit.latest, db, caller, subject=subject))
    return show(request, "ledger.html", listing=listing, subject=subject)


@router.post("/ledger/verification")
def verify(request: Request, db: Db, caller: Who) -> Response:
    return show(request, "verification.html", found=audit.verify(db, caller))
