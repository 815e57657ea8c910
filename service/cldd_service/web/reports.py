from fastapi import Request, Response

from cldd_core.errors import Forbidden, Tampered
from cldd_core.records.job import Job
from cldd_core.registry import jobs, reports
from cldd_core.registry.access import Caller
from cldd_core.render.html import report_html
from cldd_core.render.sheet import Sheet, sheet
from cldd_core.spec import Id
from cldd_core.store.database import Database
from cldd_service.api.context import Db, Who
from cldd_service.web.site import PageNumber, paged, show, signed_in_router

router = signed_in_router()


@router.get("/reports")
def list_reports(request: Request, db: Db, caller: Who, page: PageNumber = 1) -> Response:
    listing = paged(page, lambda limit, offset: jobs.list_jobs(db, caller, limit, offset, states=["sealed"]))
    sheets = [_preview(db, caller, job) for job in listing.rows]
    return show(request, "reports.html", listing=listing, sheets=sheets)


@router.get("/reports/{report_id}")
def get_report(request: Request, db: Db, caller: Who, report_id: Id) -> Response:
    job = jobs.get(db, caller, report_id)
    if job.state != "sealed":
        return show(request, "job.html", job=job)
    return show(request, "sealed.html", sheet=sheet(reports.read_sealed(db, caller, report_id).content))


@router.post("/reports/{report_id}")
def open_detail(request: Request, db: Db, caller: Who, report_id: Id) -> Response:
    """This is a POST because the ledger records it: following a link must not reveal the detail."""
    return show(request, "sealed.html", sheet=sheet(*_with_detail(db, caller, report_id)))


@router.post("/reports/{report_id}/report.html")
def download_detail(db: Db, caller: Who, report_id: Id) -> Response:
    page = report_html(*_with_detail(db, caller, report_id))
    return _download(page, f"{report_id}-detail.html", "text/html")


@router.get("/reports/{report_id}/report.html")
def download_page(db: Db, caller: Who, report_id: Id) -> Response:
    page = report_html(reports.read_sealed(db, caller, report_id).content)
    return _download(page, f"{report_id}.html", "text/html")


@router.get("/reports/{report_id}/report.json")
def download_document(db: Db, caller: Who, report_id: Id) -> Response:
    return _download(
        reports.read_sealed(db, caller, report_id).content, f"{report_id}.json", "application/json"
    )


@router.get("/reports/{report_id}/rows.csv")
def download_rows(db: Db, caller: Who, report_id: Id) -> Response:
    return _download(reports.read_rows(db, caller, report_id).content, f"{report_id}.csv", "text/csv")


def _with_detail(db: Database, caller: Caller, report_id: str) -> tuple[bytes, bytes]:
    detail = reports.read_detail(db, caller, report_id)
    return reports.read_sealed(db, caller, report_id).content, detail.content


def _download(content: str | bytes, name: str, media_type: str) -> Response:
    return Response(content, 200, {"Content-Disposition": f'attachment; filename="{name}"'}, media_type)


def _preview(db: Database, caller: Caller, job: Job) -> Sheet | str:
    """The report's page, or why it has none."""
    if job.kind == "evaluation":
        return "Open it for the verdict. The ledger records each reading."
    try:
        return sheet(reports.read_sealed(db, caller, job.report_id).content)
    except (Tampered, Forbidden) as error:
        return str(error)
