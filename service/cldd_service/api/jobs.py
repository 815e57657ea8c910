from fastapi import Response

from cldd_core.registry import jobs, qualifications
from cldd_core.registry.access import Permission
from cldd_core.specs.base import Id
from cldd_core.specs.job import Job
from cldd_core.specs.policy import QualifyRequest
from cldd_core.specs.sweep import Sweep
from cldd_service.api.context import Db, Limit, Offset, Parts, Service, Who, guarded_router, needs

router = guarded_router("jobs")


def accepted(service: Service, response: Response, job: Job) -> Job:
    """The answer to any request that starts work."""
    service.wake_workers()
    response.headers["Location"] = f"/v1/reports/{job.report_id}"
    return job


@router.post("/sweeps", status_code=202, openapi_extra=needs(Permission.SUBMIT))
def start_sweep(service: Parts, caller: Who, response: Response, sweep: Sweep) -> Job:
    """Explore a recipe's frontier on your own seed. A sweep never counts at the gate."""
    return accepted(service, response, jobs.explore(service.db, caller, "sweep", sweep, sweep.book_ids))


@router.post("/qualifications", status_code=202, openapi_extra=needs(Permission.SUBMIT))
def start_qualification(service: Parts, caller: Who, response: Response, request: QualifyRequest) -> Job:
    """Test a policy's recipe on draws that the service picks. A new recipe spends one attempt."""
    return accepted(service, response, qualifications.submit(service.db, caller, request))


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
