from fastapi import Request, Response

from cldd_core.registry import jobs
from cldd_core.spec import Id
from cldd_service.api.context import Db, Parts, Who
from cldd_service.web.site import PageNumber, go_to, paged, show, signed_in_router

router = signed_in_router()


@router.get("/jobs")
def list_jobs(request: Request, db: Db, caller: Who, page: PageNumber = 1) -> Response:
    listing = paged(page, lambda limit, offset: jobs.list_jobs(db, caller, limit, offset))
    return show(request, "jobs.html", listing=listing)


@router.post("/reports/{report_id}/cancel")
def cancel(db: Db, caller: Who, report_id: Id) -> Response:
    jobs.cancel(db, caller, report_id)
    return go_to(f"/reports/{report_id}")


@router.post("/reports/{report_id}/retry")
def retry(service: Parts, caller: Who, report_id: Id) -> Response:
    jobs.retry(service.db, caller, report_id)
    service.wake_workers()
    return go_to(f"/reports/{report_id}")
