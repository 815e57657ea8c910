from datetime import date
from typing import Annotated

from fastapi import Form, Response, UploadFile

from cldd_core.frames.spec import Retirement
from cldd_core.monitors.spec import Batch, Clearance, Monitor, StoredMonitor, Update
from cldd_core.records.job import Job
from cldd_core.registry.access import Permission
from cldd_core.registry.monitors import status
from cldd_core.spec import Id
from cldd_service.api.context import Db, Limit, Offset, Parts, Who, guarded_router, needs
from cldd_service.api.jobs import accepted
from cldd_service.api.uploads import MAX_UPLOAD_BYTES, read_apart

MAX_BATCH_BYTES = 8 * 2**20

router = guarded_router("monitors")
submits, governs = needs(Permission.SUBMIT), needs(Permission.GOVERN)


class UpdateUpload(Update):
    file: UploadFile
    """New rows, changed rows or the whole book: CSV or other delimited text, gzip, xlsx or Parquet."""


@router.post("/monitors", status_code=201, openapi_extra=submits)
def add_monitor(db: Db, caller: Who, monitor: Monitor) -> StoredMonitor:
    """Start watching a live model. The same spec gives the same ID."""
    from cldd_core.registry.monitors import adding  # loads pandas

    return adding.add(db, caller, monitor)


@router.get("/monitors")
def list_monitors(db: Db, caller: Who, limit: Limit = 100, offset: Offset = 0) -> list[StoredMonitor]:
    return status.list_monitors(db, caller, limit, offset)


@router.get("/monitors/{monitor_id}")
def get_monitor(db: Db, caller: Who, monitor_id: Id, as_of: date | None = None) -> StoredMonitor:
    """Its status and its reports: now, or on an earlier day."""
    return status.get(db, caller, monitor_id, as_of)


@router.post(
    "/monitors/{monitor_id}/updates", status_code=202, openapi_extra=submits, max_body_size=MAX_UPLOAD_BYTES
)
def update_monitor(
    service: Parts,
    caller: Who,
    response: Response,
    monitor_id: Id,
    form: Annotated[UpdateUpload, Form(media_type="multipart/form-data")],
) -> Job:
    """Send a file, and start its report. Sending it again gives the same report."""
    from cldd_core.registry.monitors import updating

    update = Update.parse(form.model_dump(exclude={"file"}))
    return accepted(
        service, response, read_apart(service, updating.send_file, caller, monitor_id, form.file.file, update)
    )


@router.post(
    "/monitors/{monitor_id}/batches", status_code=202, openapi_extra=submits, max_body_size=MAX_BATCH_BYTES
)
def send_batch(service: Parts, caller: Who, response: Response, monitor_id: Id, batch: Batch) -> Job:
    """An update whose rows are JSON."""
    from cldd_core.registry.monitors import updating

    return accepted(service, response, updating.send_batch(service.db, caller, monitor_id, batch))


@router.post("/monitors/{monitor_id}/clear", openapi_extra=governs)
def clear_monitor(db: Db, caller: Who, monitor_id: Id, clearance: Clearance) -> StoredMonitor:
    """Record a reason to lift `hold:monitoring`. No report changes."""
    return status.clear(db, caller, monitor_id, clearance)


@router.post("/monitors/{monitor_id}/retire", openapi_extra=governs)
def retire_monitor(db: Db, caller: Who, monitor_id: Id, retirement: Retirement) -> StoredMonitor:
    """Stop watching for good. Any hold stays until it is cleared."""
    return status.retire(db, caller, monitor_id, retirement)
