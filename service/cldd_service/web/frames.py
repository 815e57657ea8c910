from typing import Any

from fastapi import Request, Response, UploadFile

from cldd_core.books.survey_spec import Survey
from cldd_core.errors import BadInput
from cldd_core.evaluations.spec import SizingRequest
from cldd_core.frames.manifest import Columns, Manifest
from cldd_core.frames.spec import Amendment, Exposure, Exposures, LabelUpdate, Retirement, StoredFrame
from cldd_core.registry import catalog
from cldd_core.registry.access import Permission
from cldd_core.registry.frames import disclosure, status
from cldd_core.render.blocks import Section
from cldd_core.render.frames import counting_section, maturity_section, sizing_section
from cldd_core.spec import Id
from cldd_service.api.context import Db, Who
from cldd_service.api.frames import LabelUpload
from cldd_service.web.finding import Searched, found
from cldd_service.web.forms.fields import Prose
from cldd_service.web.forms.page import Form, Visit, form_page
from cldd_service.web.forms.tables import about_columns, spec_of, table_form
from cldd_service.web.site import PageNumber, download, show, signed_in_router
from cldd_service.web.steps import Step, address, job

COLUMNS = (*(f"columns.{role}" for role in Columns.model_fields), "features", "column")
ENDS_BLINDNESS = (
    "No model can pass on this holdout afterwards, and any that passed on it stop being eligible."
)

router = signed_in_router()


class FrameForm(Manifest):
    file: UploadFile


class AmendmentForm(Manifest):
    new_file: UploadFile | None = None


@router.get("/frames")
def list_frames(request: Request, db: Db, caller: Who, search: Searched, page: PageNumber = 1) -> Response:
    listing = found(db, caller, catalog.FRAMES, search, page)
    stored = {each.id: status.get(db, caller, each.id) for each in listing.rows}
    return show(request, "frames.html", listing=listing, search=search, frames=stored)


@form_page(router, "/frames/new", Permission.GOVERN, uploads=True)
def freeze_frame(visit: Visit) -> Form[Any]:
    from cldd_core.registry.frames import freezing  # loads pandas

    def preview(given: FrameForm) -> list[Section]:
        would = visit.read(freezing.preview, given.file, spec_of(Manifest, given))
        visit.problems.extend(
            BadInput(each.detail, field=each.field, remedy=each.remedy) for each in would.problems
        )
        return [counting_section(would.outcomes, would.notes)]

    def describe(survey: Survey) -> Form[Any]:
        form = Form(
            "Describe the holdout",
            "Say what its columns mean and what a model must show. Check it before you freeze it.",
            FrameForm,
            "Freeze this holdout",
            lambda given: f"/frames/{visit.read(freezing.add, given.file, spec_of(Manifest, given)).id}",
            "/frames",
            initial={"series": visit.query.get("series")},
            warning="Its loans can never be in another holdout. Once it is mature it replaces the series' "
            "last one, and passes on that one stop counting.",
            without=["population", "metric_revision"],
            prepare=_with_population,
            preview=preview,
        )
        return about_columns(visit, survey, form, COLUMNS, within="columns")

    lead = "Real loans that no model team has seen. Nothing is kept until you freeze it."
    return table_form(visit, "Freeze a holdout", lead, "/frames", describe)


@form_page(router, "/frames/sizing", None)
def size_frame(visit: Visit) -> Form[Any]:
    from cldd_core.evaluations import sizing

    lead = "How many accepted loans it takes to show that a bad rate is within a limit."
    return Form(
        "Size a holdout",
        lead,
        SizingRequest,
        "Work it out",
        lambda given: [sizing_section(sizing.size(given))],
        "/frames",
    )


@router.get("/frames/{frame_id}")
def get_frame(request: Request, db: Db, caller: Who, frame_id: Id) -> Response:
    return _page(request, status.get(db, caller, frame_id), [])


@router.post("/frames/{frame_id}")
def open_outcomes(request: Request, db: Db, caller: Who, frame_id: Id) -> Response:
    """This is a POST because the ledger records it: following a link must not reveal outcomes."""
    section = maturity_section(disclosure.maturity(db, caller, frame_id))
    return _page(request, status.get(db, caller, frame_id), [section])


@router.post("/frames/{frame_id}/features.csv")
def download_features(db: Db, caller: Who, frame_id: Id) -> Response:
    return download(disclosure.features(db, caller, frame_id), f"{frame_id}-features.csv", "text/csv")


@form_page(router, "/frames/{frame_id}/labels", Permission.GOVERN, uploads=True)
def add_outcomes(visit: Visit) -> Form[Any]:
    from cldd_core.registry.frames import freezing

    frame, here = _frame(visit)
    return Form(
        f"Add outcomes to {visit.name(frame.id)}",
        "Late or corrected outcomes, and the day up to which they are known.",
        LabelUpload,
        "Add these outcomes",
        lambda given: (
            f"/frames/{visit.read(freezing.add_labels, frame.id, given.file, spec_of(LabelUpdate, given)).id}"
        ),
        here,
        warning="The date cannot move back. If a mature loan's outcome changes, "
        "earlier passes stop counting.",
        without=["outcomes_final" if frame.manifest.columns.decided_at else "as_of"],
    )


@form_page(router, "/frames/{frame_id}/amend", Permission.GOVERN, uploads=True)
def amend_frame(visit: Visit) -> Form[Any]:
    from cldd_core.registry.frames import amendments

    frame, here = _frame(visit)

    def amend(given: AmendmentForm) -> str:
        wanted = spec_of(Manifest, given)
        changes = Amendment(
            changes={key: value for key, value in wanted if value != getattr(frame.manifest, key)}
        )
        return f"/frames/{visit.read(amendments.amend, frame.id, changes, given.new_file).id}"

    return Form(
        f"Amend {visit.name(frame.id)}",
        "Until a model has been judged on it, anything may change. After that, only confirmations.",
        AmendmentForm,
        "Amend",
        amend,
        here,
        frame.manifest.model_dump(mode="json"),
        warning="The ledger keeps each amendment. With a file, "
        "a new holdout takes this one's place for good.",
        without=["population"],
        prepare=_with_population,
    )


@form_page(router, "/frames/{frame_id}/retire", Permission.GOVERN)
def retire_frame(visit: Visit) -> Form[Any]:
    frame, here = _frame(visit)
    return Form(
        f"Retire {visit.name(frame.id)}",
        "A retired holdout can still be used to look into a model, at no look.",
        Retirement,
        "Retire this holdout",
        lambda given: f"/frames/{status.retire(visit.db, visit.caller, frame.id, given).id}",
        here,
        warning=ENDS_BLINDNESS,
        controls={"reason": Prose},
    )


@form_page(router, "/frames/{frame_id}/exposure", Permission.GOVERN)
def record_exposure(visit: Visit) -> Form[Any]:
    frame, here = _frame(visit)

    def record(given: Exposure) -> str:
        status.import_exposures(visit.db, visit.caller, frame.id, Exposures(exposures=[given]))
        return here

    return Form(
        f"Record that {visit.name(frame.id)} was seen",
        "For a disclosure that happened outside this service.",
        Exposure,
        "Record it",
        record,
        here,
        warning=ENDS_BLINDNESS,
        controls={"note": Prose},
    )


def _frame(visit: Visit) -> tuple[StoredFrame, str]:
    frame = status.get(visit.db, visit.caller, visit.ids["frame_id"])
    return frame, f"/frames/{frame.id}"


def _with_population(values: dict[str, Any]) -> dict[str, Any]:
    return values | {"population": "applicants" if values["columns"].get("funded") else "funded-only"}


def _page(request: Request, frame: StoredFrame, opened: list[Section]) -> Response:
    here, governs = f"/frames/{frame.id}", Permission.GOVERN
    outcomes = Step("Add outcomes", f"{here}/labels", governs)
    steps = [
        Step("Evaluate a model", job("evaluation", frame_id=frame.id)) if frame.mature else outcomes,
        Step("Write a standard", address("/standards/new", series=frame.series), governs),
    ]
    if frame.mature and not frame.looks_left:
        steps = [Step("Freeze a successor", address("/frames/new", series=frame.series), governs)]
    upkeep = [outcomes] if outcomes not in steps else []
    if frame.status == "blind":
        upkeep += [
            Step("Amend", f"{here}/amend", governs),
            Step("Record a disclosure", f"{here}/exposure", governs),
            Step("Retire", f"{here}/retire", governs),
        ]
    return show(
        request,
        "frame.html",
        frame=frame,
        steps=[] if frame.replaced_by else steps,
        upkeep=[] if frame.replaced_by else upkeep,
        counted=[counting_section(frame.outcomes, frame.notes)] if frame.outcomes else [],
        opened=opened,
    )
