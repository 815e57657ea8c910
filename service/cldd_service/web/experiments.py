"""Test lending: planning it, drawing its loans and adding their outcomes."""

from collections.abc import Callable
from typing import Any

from fastapi import Request, Response, UploadFile

from cldd_core.experiments.spec import Experiment, FrozenExperiment, StoredExperiment
from cldd_core.frames.manifest import Day
from cldd_core.registry import catalog
from cldd_core.registry.access import Permission
from cldd_core.registry.experiments import assigning, plans
from cldd_core.render.blocks import Section, TableBlock
from cldd_core.render.experiments import plan_facts
from cldd_core.spec import Id, Spec
from cldd_service.api.context import Db, Who
from cldd_service.web.finding import Searched, found
from cldd_service.web.forms.page import Form, Visit, form_page
from cldd_service.web.site import PageNumber, download, show, signed_in_router
from cldd_service.web.steps import Step, job

router = signed_in_router()


class Upload(Spec):
    file: UploadFile


class DatedUpload(Upload):
    as_of: Day


@router.get("/experiments")
def list_experiments(
    request: Request, db: Db, caller: Who, search: Searched, page: PageNumber = 1
) -> Response:
    listing = found(db, caller, catalog.EXPERIMENTS, search, page)
    stored = {each.id: plans.get(db, caller, each.id) for each in listing.rows}
    return show(request, "experiments.html", listing=listing, search=search, experiments=stored)


@form_page(router, "/experiments/new", Permission.SUBMIT)
def plan_experiment(visit: Visit) -> Form[Any]:
    return Form(
        "Plan test lending",
        "Lend to some declined applicants at random, within a budget, to learn how they repay.",
        Experiment,
        "Freeze this plan",
        lambda given: f"/experiments/{plans.add(visit.db, visit.caller, given).id}",
        "/experiments",
        {"outcome_window_days": 365},
        warning="The plan is fixed, so that its result can be trusted. Freezing it lends nothing yet.",
        preview=lambda given: [_plan(plans.preview(visit.db, visit.caller, given))],
    )


@router.get("/experiments/{experiment_id}")
def get_experiment(request: Request, db: Db, caller: Who, experiment_id: Id) -> Response:
    experiment, here = plans.get(db, caller, experiment_id), f"/experiments/{experiment_id}"
    steps = [
        *[Step("Draw test loans", f"{here}/assign")] * (not experiment.progress.closed),
        Step("Add outcomes", f"{here}/outcomes"),
        Step("Read out", job("readout", experiment_id=experiment_id)),
        Step("Merge into applications", f"{here}/merge"),
    ]
    return show(request, "experiment.html", experiment=experiment, sections=[_plan(experiment)], steps=steps)


@form_page(router, "/experiments/{experiment_id}/assign", Permission.SUBMIT, uploads=True)
def assign(visit: Visit) -> Form[Any]:
    experiment = _experiment(visit)
    columns = experiment.spec.columns
    return Form(
        f"Draw test loans for “{experiment.spec.name}”",
        f"Send declined applicants, with the columns {columns.id}, {columns.pd} and {columns.amount}. "
        "You get back a file that says whom to fund.",
        Upload,
        "Draw the loans",
        _answering(visit, assigning.assign_file, "assignments"),
        f"/experiments/{experiment.id}",
        warning="Each applicant is drawn once, and each loan counts against the budget.",
    )


@form_page(router, "/experiments/{experiment_id}/outcomes", Permission.SUBMIT, uploads=True)
def add_outcomes(visit: Visit) -> Form[Any]:
    from cldd_core.registry.experiments import loans  # loads pandas

    def add(given: DatedUpload) -> str:
        visit.read(loans.add_outcomes, experiment.id, given.file, given.as_of)
        return job("readout", experiment_id=experiment.id)

    experiment = _experiment(visit)
    columns = experiment.spec.columns
    return Form(
        f"Add outcomes to “{experiment.spec.name}”",
        f"New or corrected outcomes of the test loans, with the columns {columns.id} and {columns.outcome}.",
        DatedUpload,
        "Add these outcomes",
        add,
        f"/experiments/{experiment.id}",
    )


@form_page(router, "/experiments/{experiment_id}/merge", Permission.SUBMIT, uploads=True)
def merge(visit: Visit) -> Form[Any]:
    from cldd_core.registry.experiments import loans

    experiment = _experiment(visit)
    return Form(
        f"Merge “{experiment.spec.name}” into applications",
        "You get your file back with the test loans marked and their outcomes added, "
        "for a book or a holdout.",
        Upload,
        "Merge",
        _answering(visit, loans.merge, "merged"),
        f"/experiments/{experiment.id}",
    )


def _experiment(visit: Visit) -> StoredExperiment:
    return plans.get(visit.db, visit.caller, visit.ids["experiment_id"])


def _answering(visit: Visit, use_case: Callable[..., bytes], name: str) -> Callable[[Upload], Response]:
    return lambda given: download(
        visit.read(use_case, visit.ids["experiment_id"], given.file), f"{name}.csv", "text/csv"
    )


def _plan(frozen: FrozenExperiment) -> Section:
    rows = [list(fact) for fact in plan_facts(frozen)]
    return Section("What it should cost and show", "", [TableBlock("", "", ["Term", "Plan"], rows, labels=2)])
