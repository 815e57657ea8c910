from datetime import date
from typing import Annotated

from fastapi import Form, Response, UploadFile

from cldd_core.experiments.spec import Applicant, Assignment, Experiment, OutcomesAdded, StoredExperiment
from cldd_core.registry.access import Permission
from cldd_core.registry.experiments import assigning, plans
from cldd_core.spec import Id
from cldd_service.api.context import Db, Limit, Offset, Parts, Who, guarded_router, needs
from cldd_service.api.uploads import MAX_UPLOAD_BYTES, read_apart

router = guarded_router("experiments")
submits = needs(Permission.SUBMIT)


class Csv(Response):
    media_type = "text/csv"


@router.post("/experiments", status_code=201, openapi_extra=submits)
def add_experiment(db: Db, caller: Who, spec: Experiment) -> StoredExperiment:
    """Freeze the terms of test lending, and say what it should cost and show."""
    return plans.add(db, caller, spec)


@router.get("/experiments")
def list_experiments(db: Db, caller: Who, limit: Limit = 100, offset: Offset = 0) -> list[StoredExperiment]:
    return plans.list_experiments(db, caller, limit, offset)


@router.get("/experiments/{experiment_id}")
def get_experiment(db: Db, caller: Who, experiment_id: Id) -> StoredExperiment:
    return plans.get(db, caller, experiment_id)


@router.post("/experiments/{experiment_id}/assignments", openapi_extra=submits)
def assign_applicant(db: Db, caller: Who, experiment_id: Id, applicant: Applicant) -> Assignment:
    """Whether to fund one declined applicant, and the chance that it had.

    Asking again gives the same answer.
    """
    return assigning.assign(db, caller, experiment_id, [applicant])[0]


@router.post(
    "/experiments/{experiment_id}/assignments.csv",
    openapi_extra=submits,
    max_body_size=MAX_UPLOAD_BYTES,
    response_class=Csv,
)
def assign_file(service: Parts, caller: Who, experiment_id: Id, file: UploadFile) -> Csv:
    """The same for a file of declines."""
    return Csv(read_apart(service, assigning.assign_file, caller, experiment_id, file.file))


@router.post("/experiments/{experiment_id}/outcomes", openapi_extra=submits, max_body_size=MAX_UPLOAD_BYTES)
def add_outcomes(
    service: Parts, caller: Who, experiment_id: Id, file: UploadFile, as_of: Annotated[date, Form()]
) -> OutcomesAdded:
    """Add or correct the test loans' outcomes, as they were known on a day."""
    from cldd_core.registry.experiments import loans

    return read_apart(service, loans.add_outcomes, caller, experiment_id, file.file, as_of)


@router.post(
    "/experiments/{experiment_id}/merged.csv",
    openapi_extra=submits,
    max_body_size=MAX_UPLOAD_BYTES,
    response_class=Csv,
)
def merge_loans(service: Parts, caller: Who, experiment_id: Id, file: UploadFile) -> Csv:
    """A file of applications with `explored`, `explore_probability` and the test loans' outcomes added."""
    from cldd_core.registry.experiments import loans

    return Csv(read_apart(service, loans.merge, caller, experiment_id, file.file))
