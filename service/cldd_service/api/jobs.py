from pkgutil import resolve_name
from typing import Any

from fastapi import Response

from cldd_core.kinds import REQUESTS, Request
from cldd_core.records.job import Job
from cldd_core.registry import jobs
from cldd_core.registry.access import Permission
from cldd_core.spec import Id
from cldd_service.api.context import Db, Limit, Offset, Parts, Service, Who, guarded_router, needs

router = guarded_router("jobs")


def accepted(service: Service, response: Response, job: Job) -> Job:
    """The answer to any request that starts work."""
    service.wake_workers()
    response.headers["Location"] = f"/v1/reports/{job.report_id}"
    return job


def _add_route(asked: Request) -> None:
    def start(service: Parts, caller: Who, response: Response, request: Any) -> Job:
        if asked.use_case:
            job = resolve_name(asked.use_case)(service.db, caller, request)
        else:
            job = jobs.explore(
                service.db, caller, getattr(request, "kind", asked.name), request, request.book_ids
            )
        return accepted(service, response, job)

    start.__annotations__["request"] = resolve_name(asked.spec)
    router.post(
        f"/{asked.path}",
        status_code=202,
        name=f"start_{asked.name.replace('-', '_')}",
        description=asked.summary,
        openapi_extra=needs(Permission.SUBMIT),
    )(start)


for each in REQUESTS.values():
    _add_route(each)


@router.get("/jobs")
def list_jobs(db: Db, caller: Who, limit: Limit = 100, offset: Offset = 0) -> list[Job]:
    return jobs.list_jobs(db, caller, limit, offset)


@router.post("/reports/{report_id}/cancel", openapi_extra=needs(Permission.SUBMIT))
def cancel_job(db: Db, caller: Who, report_id: Id) -> Job:
    """Stop a job. Nothing is refunded."""
    return jobs.cancel(db, caller, report_id)


@router.post("/reports/{report_id}/retry", status_code=202, openapi_extra=needs(Permission.SUBMIT))
def retry_job(service: Parts, caller: Who, response: Response, report_id: Id) -> Job:
    """Carry on with a failed or cancelled job, on the same draws and with no new charge."""
    return accepted(service, response, jobs.retry(service.db, caller, report_id))
