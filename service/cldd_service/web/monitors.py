"""Watching a live model: adding a monitor, sending it files, and a validator's decisions about it."""

from typing import Any

from fastapi import Request, Response, UploadFile

from cldd_core.books.survey_spec import Survey
from cldd_core.frames.spec import Retirement
from cldd_core.monitors.spec import Clearance, Monitor, MonitorColumns, StoredMonitor, Update
from cldd_core.registry import catalog
from cldd_core.registry.access import Permission
from cldd_core.registry.monitors import status
from cldd_core.render.monitors import HEADLINES, TONES
from cldd_core.spec import Id
from cldd_service.api.context import Db, Who
from cldd_service.api.monitors import UpdateUpload
from cldd_service.web.finding import Searched, found
from cldd_service.web.forms.fields import Prose
from cldd_service.web.forms.page import Form, Visit, form_page
from cldd_service.web.forms.tables import about_columns, spec_of, table_form
from cldd_service.web.site import PageNumber, show, signed_in_router
from cldd_service.web.steps import Step

COLUMNS = (*(f"columns.{role}" for role in MonitorColumns.model_fields), "features", "segments")
WORDING = {"tones": TONES, "headlines": HEADLINES}

router = signed_in_router()


class MonitorForm(Monitor):
    file: UploadFile | None = None
    """Only its columns are used."""


@router.get("/monitors")
def list_monitors(request: Request, db: Db, caller: Who, search: Searched, page: PageNumber = 1) -> Response:
    listing = found(db, caller, catalog.MONITORS, search, page)
    stored = {each.id: status.get(db, caller, each.id) for each in listing.rows}
    return show(request, "monitors.html", 200, listing=listing, search=search, monitors=stored, **WORDING)


@form_page(router, "/monitors/new", Permission.SUBMIT, uploads=True)
def add_monitor(visit: Visit) -> Form[Any]:
    from cldd_core.registry.monitors import adding  # loads pandas

    def describe(survey: Survey) -> Form[Any]:
        form = Form(
            "Describe the monitor",
            "Say what the columns of your extracts mean. You send the first extract next.",
            MonitorForm,
            "Add this monitor",
            lambda given: (
                f"/monitors/{adding.add(visit.db, visit.caller, spec_of(Monitor, given)).id}/update"
            ),
            "/monitors",
            initial={"outcome_window_days": 365},
            warning="Its settings are fixed. To change them, add another monitor.",
            without=[] if visit.caller.oversees else ["team"],
        )
        return about_columns(visit, survey, form, COLUMNS, within="columns")

    lead = "Start from an extract of the live book: a row for each loan, with its PD and its status."
    return table_form(visit, "Add a monitor", lead, "/monitors", describe)


@router.get("/monitors/{monitor_id}")
def get_monitor(request: Request, db: Db, caller: Who, monitor_id: Id) -> Response:
    monitor, here = status.get(db, caller, monitor_id), f"/monitors/{monitor_id}"
    steps = (
        [Step("Clear", f"{here}/clear", Permission.GOVERN)]
        if monitor.holding or monitor.status == "red"
        else []
    )
    if not monitor.retired:
        steps += [
            Step("Send an extract", f"{here}/update"),
            Step("Retire", f"{here}/retire", Permission.GOVERN),
        ]
    return show(request, "monitor.html", 200, monitor=monitor, steps=steps, **WORDING)


@form_page(router, "/monitors/{monitor_id}/update", Permission.SUBMIT, uploads=True)
def update_monitor(visit: Visit) -> Form[Any]:
    from cldd_core.registry.monitors import updating

    monitor, here = _monitor(visit)
    holds = " A red result holds its policy at the gate." if monitor.watch.spec.policy_id else ""
    return Form(
        f"Send an extract to “{monitor.name}”",
        "New rows, changed rows or the whole book again.",
        UpdateUpload,
        "Send",
        lambda given: visit.read(updating.send_file, monitor.id, given.file, spec_of(Update, given)),
        here,
        warning=f"The monitor's date cannot move back, though a later file can correct this one.{holds}",
    )


@form_page(router, "/monitors/{monitor_id}/clear", Permission.GOVERN)
def clear_monitor(visit: Visit) -> Form[Any]:
    monitor, here = _monitor(visit)
    return Form(
        f"Clear “{monitor.name}”",
        "Say why its policy may go on. Its status and its reports stay as they are.",
        Clearance,
        "Clear it",
        lambda given: f"/monitors/{status.clear(visit.db, visit.caller, monitor.id, given).id}",
        here,
        warning="It lifts the hold, and stays on record under your name.",
        controls={"reason": Prose},
    )


@form_page(router, "/monitors/{monitor_id}/retire", Permission.GOVERN)
def retire_monitor(visit: Visit) -> Form[Any]:
    monitor, here = _monitor(visit)
    return Form(
        f"Retire “{monitor.name}”",
        "Its reports stay, and so does any hold until it is cleared.",
        Retirement,
        "Retire this monitor",
        lambda given: f"/monitors/{status.retire(visit.db, visit.caller, monitor.id, given).id}",
        here,
        warning="It takes no more extracts.",
        controls={"reason": Prose},
    )


def _monitor(visit: Visit) -> tuple[StoredMonitor, str]:
    monitor = status.get(visit.db, visit.caller, visit.ids["monitor_id"])
    return monitor, f"/monitors/{monitor.id}"
