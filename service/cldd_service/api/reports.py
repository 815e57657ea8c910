import asyncio
import time
from typing import Annotated

from fastapi import Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from cldd_core.registry import reports
from cldd_core.specs.base import Id
from cldd_core.specs.job import Job
from cldd_core.specs.report import Report
from cldd_service.api.context import Db, Who, guarded_router

POLL_SECONDS = 0.1

router = guarded_router("reports")


def sealed_response(sealed: reports.Sealed, media_type: str = "application/json") -> Response:
    return Response(sealed.content, media_type=media_type, headers={"ETag": f'"{sealed.digest}"'})


@router.get(
    "/reports/{report_id}",
    response_model=Report,
    responses={202: {"model": Job, "description": "Still running"}},
)
async def get_report(
    request: Request, db: Db, caller: Who, report_id: Id, wait: Annotated[float, Query(ge=0)] = 0
) -> Response:
    """The sealed report, the same bytes for ever. `wait` holds the request for up to 300 seconds."""
    deadline = time.monotonic() + min(wait, 300)
    while isinstance(found := await run_in_threadpool(reports.read, db, caller, report_id), Job):
        if time.monotonic() >= deadline or await request.is_disconnected():
            return Response(found.model_dump_json(), 202, {"Retry-After": "1"}, "application/json")
        await asyncio.sleep(POLL_SECONDS)
    return sealed_response(found)


@router.get(
    "/reports/{report_id}/rows.csv",
    response_class=Response,
    responses={200: {"content": {"text/csv": {"schema": {"type": "string"}}}}},
)
def get_rows(db: Db, caller: Who, report_id: Id) -> Response:
    """The report's tidy table."""
    return sealed_response(reports.read_rows(db, caller, report_id), "text/csv")
