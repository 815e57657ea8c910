from fastapi import Response

from cldd_core.registry import jobs
from cldd_core.registry.access import Permission
from cldd_core.specs.job import Job
from cldd_core.specs.study import Study
from cldd_service.api.context import Parts, Who, guarded_router, needs
from cldd_service.api.jobs import accepted

router = guarded_router("studies")


@router.post("/studies", status_code=202, openapi_extra=needs(Permission.SUBMIT))
def start_study(service: Parts, caller: Who, response: Response, study: Study) -> Job:
    """Run a study on your own seed. Its hypotheses are recorded with the request, before anything runs."""
    return accepted(service, response, jobs.explore(service.db, caller, study.kind, study, study.book_ids))
