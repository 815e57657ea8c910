from contextlib import suppress
from typing import Annotated, Any

from fastapi import Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse

from cldd_core.canonical import digest
from cldd_core.errors import Forbidden
from cldd_core.records.job import Job, SealedReport
from cldd_core.registry import reports
from cldd_core.registry.names import Names
from cldd_core.render.html import CONTENT_POLICY, report_html
from cldd_core.spec import Id
from cldd_core.store.sealed import Sealed
from cldd_service.api.context import Db, Parts, SentToken, Who, guarded_router
from cldd_service.api.drawings import DRAWINGS

MAX_WAIT_SECONDS = 300

UNCHANGED: dict[int | str, dict[str, Any]] = {304: {"description": "If-None-Match holds its ETag"}}

router = guarded_router("reports")


def sealed_response(sealed: Sealed, media_type: str = "application/json") -> Response:
    return Response(sealed.content, media_type=media_type, headers={"ETag": f'"{sealed.digest}"'})


@router.get(
    "/reports/{report_id}",
    response_model=SealedReport,
    responses={202: {"model": Job, "description": "Still running"}, **UNCHANGED},
    openapi_extra={"x-long-poll": True},
)
async def get_report(
    request: Request,
    service: Parts,
    token: SentToken,
    caller: Who,
    report_id: Id,
    wait: Annotated[float, Query(ge=0)] = 0,
) -> Response:
    """The sealed report, the same bytes for ever. `wait` holds the request for up to 300 seconds."""

    async def read() -> Sealed | Job:
        async with service.traffic.request_turns.taken(token):
            return await run_in_threadpool(reports.read, service.db, caller, report_id)

    if isinstance(found := await read(), Job):
        service.attend(report_id)
        if wait:
            await service.waiting_room.wait(request, report_id, min(wait, MAX_WAIT_SECONDS))
            found = await read()
    if isinstance(found, Job):
        return Response(found.model_dump_json(), 202, {"Retry-After": "1"}, "application/json")
    return sealed_response(found)


@router.get(
    "/reports/{report_id}/rows.csv",
    response_class=Response,
    responses={200: {"content": {"text/csv": {"schema": {"type": "string"}}}}, **UNCHANGED},
)
def get_rows(db: Db, caller: Who, report_id: Id) -> Response:
    """The report's tidy table."""
    return sealed_response(reports.read_rows(db, caller, report_id), "text/csv")


WithDetail = Annotated[
    bool, Query(description="False leaves out an evaluation's detail, for a page to share.")
]


@router.get("/reports/{report_id}/report.html", response_class=HTMLResponse, responses=UNCHANGED)
def get_page(db: Db, caller: Who, report_id: Id, detail: WithDetail = True) -> HTMLResponse:
    """The report as one printable page, with no scripts and no outside assets.

    An evaluation's page has its detail only for those who may read that, and the ledger records the look.
    """
    sealed, figures = reports.read_sealed(db, caller, report_id), None
    if detail and sealed.document().get("detail_digest"):
        with suppress(Forbidden):
            figures = reports.read_detail(db, caller, report_id).content
    page = DRAWINGS.drawn(
        report_html, sealed.content, figures, Names(db, caller).in_report(sealed.content + (figures or b""))
    ).encode()
    headers = {"Content-Security-Policy": CONTENT_POLICY, "Cache-Control": "no-store"}
    return HTMLResponse(page, headers={**headers, "ETag": f'"{digest(page)}"'})
