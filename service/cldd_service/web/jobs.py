from fastapi import Request, Response

from cldd_core.kinds import KINDS
from cldd_core.registry import catalog, jobs
from cldd_core.spec import Id
from cldd_service.api.context import Db, Parts, Who
from cldd_service.web.finding import Searched, found
from cldd_service.web.site import PageNumber, go_to, show, signed_in_router

router = signed_in_router()


@router.get("/jobs")
def list_jobs(request: Request, db: Db, caller: Who, search: Searched, page: PageNumber = 1) -> Response:
    listing = found(db, caller, catalog.JOBS, search, page)
    stored = {each.id: jobs.get(db, caller, each.id) for each in listing.rows}
    return show(request, "jobs.html", listing=listing, search=search, jobs=stored, kinds=KINDS)


@router.post("/reports/{report_id}/cancel")
def cancel(db: Db, caller: Who, report_id: Id) -> Response:
    jobs.cancel(db, caller, report_id)
    return go_to(f"/reports/{report_id}")


@router.post("/reports/{report_id}/retry")
def retry(service: Parts, caller: Who, report_id: Id) -> Response:
    jobs.retry(service.db, caller, report_id)
    service.wake_workers()
    return go_to(f"/reports/{report_id}")
