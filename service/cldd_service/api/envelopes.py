from fastapi import Response

from cldd_core.registry import envelopes
from cldd_core.registry.access import Permission
from cldd_core.specs.envelope import EnvelopeCheckRequest
from cldd_core.specs.job import Job
from cldd_service.api.context import Parts, Who, guarded_router, needs
from cldd_service.api.jobs import accepted

router = guarded_router("envelopes")


@router.post("/envelope-checks", status_code=202, openapi_extra=needs(Permission.SUBMIT))
def check_envelope(service: Parts, caller: Who, response: Response, request: EnvelopeCheckRequest) -> Job:
    """Is the selection in a book of applicants and decisions inside a report's envelope?"""
    return accepted(service, response, envelopes.check(service.db, caller, request))
