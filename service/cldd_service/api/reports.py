import asyncio
import time
from contextlib import suppress
from typing import Annotated

from fastapi import Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse

from cldd_core.errors import Forbidden
from cldd_core.records.job import Job, SealedReport
from cldd_core.registry import reports
from cldd_core.render.html import CONTENT_POLICY, report_html
from cldd_core.spec import Id
from cldd_core.store.sealed import Sealed
from cldd_service.api.context import Db, Who, guarded_router

POLL_SECONDS = 0.1

router = guarded_router("reports")


def sealed_response(sealed: Sealed, media_type: str = "application/json") -> Response:
    return Response(sealed.content, media_type=media_type, headers={"ETag": f'"{sealed.digest}"'})


@router.get(
    "/reports/{report_id}",
    response_model=SealedReport,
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


WithDetail = Annotated[
    bool, Query(description="False leaves out an evaluation's detail, for a page to share.")
]


@router.get("/reports/{report_id}/report.html", response_class=HTMLResponse)
def get_page(db: Db, caller: Who, report_id: Id, detail: WithDetail = True) -> HTMLResponse:
    """The report as one printable page, with no scripts and no outside assets.

    An evaluation's page has its detail only for those who may read that, and the ledger records the look.
    """
    sealed, figures = reports.read_sealed(db, caller, report_id), None
    if detail and sealed.document().get("detail_digest"):
        with suppress(Forbidden):
            figures = reports.read_detail(db, caller, report_id).content
    headers = {"Content-Security-Policy": CONTENT_POLICY, "Cache-Control": "no-store"}
    return HTMLResponse(report_html(sealed.content, figures), headers=headers)
