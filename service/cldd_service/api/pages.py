from fastapi.responses import HTMLResponse

from cldd_core.registry import jobs, reports
from cldd_core.render.html import CONTENT_POLICY, report_html
from cldd_core.specs.base import Id
from cldd_service.api.context import Db, Who, guarded_router

router = guarded_router("reports")


@router.get("/reports/{report_id}/report.html", response_class=HTMLResponse)
def get_page(db: Db, caller: Who, report_id: Id) -> HTMLResponse:
    """The report as one printable page, with no scripts and no outside assets."""
    reports.require_sealed(jobs.get(db, caller, report_id))
    sealed = reports.read(db, caller, report_id)
    assert isinstance(sealed, reports.Sealed)
    return HTMLResponse(report_html(sealed.content), headers={"Content-Security-Policy": CONTENT_POLICY})
