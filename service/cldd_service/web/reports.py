from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from fastapi import Request, Response

from cldd_core.errors import Tampered
from cldd_core.frames.manifest import FIRST_REVISION
from cldd_core.gate.spec import GateAnswer
from cldd_core.kinds import KINDS
from cldd_core.records.job import Job
from cldd_core.registry import catalog, gate, jobs, live, policies, reports, standards, standing
from cldd_core.registry.access import Caller, Permission
from cldd_core.registry.evaluations.release import release
from cldd_core.registry.frames import status
from cldd_core.registry.names import Names
from cldd_core.render.html import report_html
from cldd_core.render.sheet import Sheet, sheet
from cldd_core.spec import Id, Spec
from cldd_core.store import events
from cldd_core.store.database import Database
from cldd_service.api.context import Db, Parts, Who
from cldd_service.web import steps
from cldd_service.web.finding import Searched, found
from cldd_service.web.forms.page import Form, Visit, form_page
from cldd_service.web.frames import ENDS_BLINDNESS
from cldd_service.web.site import PageNumber, download, go_to, show, signed_in_router
from cldd_service.web.steps import Step, address

router = signed_in_router()


@router.get("/reports")
def list_reports(request: Request, db: Db, caller: Who, search: Searched, page: PageNumber = 1) -> Response:
    listing = found(db, caller, catalog.JOBS, search.model_copy(update={"state": "sealed"}), page)
    sheets = {each.id: _preview(db, caller, jobs.get(db, caller, each.id)) for each in listing.rows}
    return show(request, "reports.html", listing=listing, search=search, sheets=sheets, kinds=KINDS)


@router.get("/reports/{report_id}")
def get_report(request: Request, db: Db, caller: Who, report_id: Id) -> Response:
    job = jobs.get(db, caller, report_id)
    if job.state != "sealed":
        return show(request, "job.html", job=job)
    return _page(request, db, caller, sheet(*_contents(db, caller, report_id)))


@router.post("/reports/{report_id}")
def open_detail(request: Request, db: Db, caller: Who, report_id: Id) -> Response:
    """This is a POST because the ledger records it: following a link must not reveal the detail."""
    return _page(request, db, caller, sheet(*_contents(db, caller, report_id, detail=True)))


@router.post("/reports/{report_id}/report.html")
def download_detail(db: Db, caller: Who, report_id: Id) -> Response:
    page = report_html(*_contents(db, caller, report_id, detail=True))
    return download(page, f"{report_id}-detail.html", "text/html")


@router.get("/reports/{report_id}/report.html")
def download_page(db: Db, caller: Who, report_id: Id) -> Response:
    return download(report_html(*_contents(db, caller, report_id)), f"{report_id}.html", "text/html")


@router.get("/reports/{report_id}/report.json")
def download_document(db: Db, caller: Who, report_id: Id) -> Response:
    return download(
        reports.read_sealed(db, caller, report_id).content, f"{report_id}.json", "application/json"
    )


@router.get("/reports/{report_id}/rows.csv")
def download_rows(db: Db, caller: Who, report_id: Id) -> Response:
    return download(reports.read_rows(db, caller, report_id).content, f"{report_id}.csv", "text/csv")


@form_page(router, "/reports/{report_id}/release", Permission.GOVERN)
def release_detail(visit: Visit) -> Form[Any]:
    job = jobs.get(visit.db, visit.caller, visit.ids["report_id"])
    reports.require_detail(job)

    def act(_: Spec) -> str:
        release(visit.db, visit.caller, job.report_id)
        return here

    here, lead = (
        f"/reports/{job.report_id}",
        f"Team {job.team} will see the figures of: {visit.name(job.report_id)}.",
    )
    return Form("Release the detail", lead, Spec, "Release it to the team", act, here, warning=ENDS_BLINDNESS)


@router.post("/reports/{report_id}/rejudge")
def rejudge(service: Parts, caller: Who, report_id: Id) -> Response:
    from cldd_core.registry.evaluations import rejudging  # loads pandas

    job = rejudging.submit(service.db, caller, report_id)
    service.wake_workers()
    return go_to(f"/reports/{job.report_id}")


def _contents(
    db: Database, caller: Caller, report_id: str, detail: bool = False
) -> tuple[bytes, bytes | None, dict[str, str]]:
    figures = reports.read_detail(db, caller, report_id).content if detail else None
    sealed = reports.read_sealed(db, caller, report_id).content
    return sealed, figures, Names(db, caller).in_report(sealed + (figures or b""))


def _page(request: Request, db: Database, caller: Caller, drawn: Sheet) -> Response:
    report = drawn.report.model_dump()
    if name := Names(db, caller).given(report["id"]):
        drawn = replace(drawn, page=replace(drawn.page, model=name))
    answer = _answer_resting_on(db, caller, report)
    if answer:
        policy, standard = policies.get(db, caller, answer.policy_id), standards.get(db, answer.standard)
        onward = list(steps.at_gate(policy, standard, answer, live.live(db, caller)))
    else:
        onward = list(_steps(report, drawn.page.tone))
    if report["kind"] in ("qualification", "evaluation"):
        onward.append(Step("Open the policy", f"/policies/{report['request']['policy_id']}", None))
    return show(
        request,
        "sealed.html",
        sheet=drawn,
        answer=answer,
        steps=onward,
        since=list(_since(db, caller, report)) if report["kind"] == "evaluation" else [],
        has_detail=report["kind"] == "evaluation" and (caller.oversees or _is_released(db, report["id"])),
        outdated=report.get("metric_revision") == FIRST_REVISION and report.get("look"),
    )


def _is_released(db: Database, report_id: str) -> bool:
    with db.read() as tx:
        return events.last(tx, report_id, reports.RELEASED) is not None


def _answer_resting_on(db: Database, caller: Caller, report: dict[str, Any]) -> GateAnswer | None:
    """What the gate says now, under a standard for which this report is evidence."""
    asked = report["request"]
    if report["kind"] == "qualification":
        return gate.ask(db, caller, asked["policy_id"], asked["standard"])
    if report["kind"] == "evaluation":
        answers = standing.answers(db, caller, [policies.get(db, caller, asked["policy_id"])])
        return next((each for each in answers[asked["policy_id"]] if report["id"] in each.reports), None)
    return None


def _steps(report: dict[str, Any], tone: str) -> Iterator[Step]:
    asked, kind = report["request"], report["kind"]
    if kind == "evaluation" and tone == "pass":
        yield Step("Write a standard", address("/standards/new", series=report["series"]), Permission.GOVERN)
    elif kind == "threshold" and report["threshold"] is not None:
        yield Step(
            "Use this cutoff", address("/policies/new", like=asked["policy_id"], cutoff=report["threshold"])
        )
    elif kind == "sweep":
        book_id = asked["worlds"][0].get("book_id")
        if tone in ("pass", "plain"):
            yield Step("Write a standard", address("/standards/new", book=book_id), Permission.GOVERN)
            yield Step("Qualify a recipe", steps.job("qualification"))
        yield Step("Try another recipe", address("/policies/new", book=book_id))
    elif kind == "forecast":
        yield Step("Plan test lending", address("/experiments/new", forecast_id=report["id"]))
    elif kind == "monitor":
        yield Step("Open the monitor", f"/monitors/{asked['monitor_id']}", None)
    elif kind == "readout":
        yield Step("Open the test lending", f"/experiments/{asked['experiment_id']}", None)
    elif kind != "evaluation":
        yield Step("Start another job", "/jobs/new")


def _since(db: Database, caller: Caller, report: dict[str, Any]) -> Iterator[str]:
    """What has happened to an evaluation's frame since it was sealed, which the report cannot say."""
    frame = status.get(db, caller, report["frame_id"])
    if frame.status != "blind":
        yield "Its holdout is no longer blind, so it does not count at the gate."
    elif not frame.counts_at_gate and frame.mature:
        yield "A newer holdout has replaced this one, so it does not count at the gate."
    if frame.label_snapshot != report["label_snapshot"] and report.get("labels_read", True):
        yield "The holdout's outcomes have changed since. This page shows them as they were."
    elif frame.maturity.as_of and str(frame.maturity.as_of) != report["as_of"] and report["provisional"]:
        yield f"The holdout's outcomes now run to {frame.maturity.as_of}. This page shows them as they were."


def _preview(db: Database, caller: Caller, job: Job) -> Sheet | str:
    """The report's page, or why it has none."""
    if job.kind in ("evaluation", "monitor"):
        return "Open it for the result. The ledger may record that you did."
    try:
        return sheet(reports.read_sealed(db, caller, job.report_id).content)
    except Tampered as error:
        return str(error)
