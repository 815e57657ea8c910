from contextlib import suppress
from typing import Annotated

from fastapi import Query
from fastapi.responses import HTMLResponse

from cldd_core.errors import Forbidden
from cldd_core.registry import reports
from cldd_core.render.html import CONTENT_POLICY, report_html
from cldd_core.specs.base import Id
from cldd_service.api.context import Db, Who, guarded_router

router = guarded_router("reports")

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
