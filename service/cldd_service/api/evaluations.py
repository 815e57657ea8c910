from fastapi import Response, UploadFile

from cldd_core.evaluations.detail import SealedDetail
from cldd_core.evaluations.spec import Sizing, SizingRequest
from cldd_core.frames.spec import StoredFrame
from cldd_core.policies.checkpoint import MAX_ARTIFACT_BYTES, Artifact
from cldd_core.records.job import Job
from cldd_core.registry import artifacts, reports
from cldd_core.registry.access import Permission
from cldd_core.registry.evaluations.release import release
from cldd_core.spec import Id
from cldd_service.api.context import Db, Parts, Who, guarded_router, needs
from cldd_service.api.jobs import accepted
from cldd_service.api.reports import sealed_response

router = guarded_router("evaluations")
submits = needs(Permission.SUBMIT)


@router.post("/artifacts", status_code=201, openapi_extra=submits, max_body_size=MAX_ARTIFACT_BYTES + 2**20)
def add_artifact(db: Db, caller: Who, file: UploadFile) -> Artifact:
    """Store a scores file, an ONNX or skops model, or its sample, to be named by its digest."""
    return artifacts.add(db, caller, file.file.read())


@router.post("/reports/{report_id}/rejudge", status_code=202, openapi_extra=submits)
def rejudge(service: Parts, caller: Who, response: Response, report_id: Id) -> Job:
    """Judge an evaluation of an earlier metric revision again, at no look. Its holds stand."""
    from cldd_core.registry.evaluations import rejudging

    return accepted(service, response, rejudging.submit(service.db, caller, report_id))


@router.get("/reports/{report_id}/detail", response_model=SealedDetail)
def get_detail(db: Db, caller: Who, report_id: Id) -> Response:
    """An evaluation's figures: for validators, and for its team once they are released."""
    return sealed_response(reports.read_detail(db, caller, report_id))


@router.post("/reports/{report_id}/release", openapi_extra=needs(Permission.GOVERN))
def release_detail(db: Db, caller: Who, report_id: Id) -> StoredFrame:
    """Let the report's team read its detail. The frame becomes `regression` for good."""
    return release(db, caller, report_id)


@router.post("/sizings")
def plan_size(request: SizingRequest) -> Sizing:
    """The loans that a risk limit needs, and the declines that it takes to settle swap-ins."""
    from cldd_core.evaluations import sizing

    return sizing.size(request)
