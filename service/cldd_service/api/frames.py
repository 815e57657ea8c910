import json
from datetime import date
from typing import Annotated

from fastapi import Form, Response, UploadFile

from cldd_core.errors import BadInput
from cldd_core.frames.manifest import Manifest
from cldd_core.frames.spec import (
    Amendment,
    Exposures,
    FrameMaturity,
    FramePreview,
    LabelUpdate,
    Retirement,
    StoredFrame,
)
from cldd_core.records.ledger import LedgerPage
from cldd_core.registry import audit
from cldd_core.registry.access import Permission
from cldd_core.registry.frames import disclosure, status
from cldd_core.spec import Digest, Id, Spec
from cldd_service.api.context import Db, Limit, Offset, Parts, Who, guarded_router, needs
from cldd_service.api.uploads import MAX_UPLOAD_BYTES, read_apart

MAX_MANIFEST_BYTES = 2**20

router = guarded_router("frames")
governs = needs(Permission.GOVERN)
multipart = Form(media_type="multipart/form-data")


class FrameUpload(Spec):
    file: UploadFile
    """Delimited text, gzip, xlsx, Parquet, Arrow, SAS or Stata."""
    manifest: UploadFile | str
    """The manifest, as JSON."""


class AmendmentUpload(Spec):
    changes: UploadFile | str
    """Keys of the manifest, as JSON. Each replaces that key whole."""
    file: UploadFile | None = None
    """The table again, for a change to its rows or to how they are read. The frame then gets a new ID."""


class LabelUpload(LabelUpdate):
    file: UploadFile | None = None
    """The ID and outcome columns, and the dates of labels if the manifest names them."""


@router.post("/frames", status_code=201, openapi_extra=governs, max_body_size=MAX_UPLOAD_BYTES)
def add_frame(service: Parts, caller: Who, form: Annotated[FrameUpload, multipart]) -> StoredFrame:
    """Freeze a frame as the newest of its series. The same table and manifest give the same ID."""
    from cldd_core.registry.frames import freezing  # loads pandas

    manifest = Manifest.parse(_from_json(form.manifest, "manifest"))
    return read_apart(service, freezing.add, caller, form.file.file, manifest)


@router.post("/frame-previews", openapi_extra=governs, max_body_size=MAX_UPLOAD_BYTES)
def preview_frame(service: Parts, caller: Who, form: Annotated[FrameUpload, multipart]) -> FramePreview:
    """How a table's loans would count and why, and what would stop it being frozen. Nothing is stored."""
    from cldd_core.registry.frames import freezing

    manifest = Manifest.parse(_from_json(form.manifest, "manifest"))
    return read_apart(service, freezing.preview, caller, form.file.file, manifest)


@router.post("/frames/{frame_id}/amendments", openapi_extra=governs, max_body_size=MAX_UPLOAD_BYTES)
def amend_frame(
    service: Parts, caller: Who, frame_id: Id, form: Annotated[AmendmentUpload, multipart]
) -> StoredFrame:
    """Correct a frame that nobody has looked at, or confirm something about any blind frame."""
    from cldd_core.registry.frames import amendments

    amendment = Amendment.parse({"changes": _from_json(form.changes, "changes")})
    return read_apart(service, amendments.amend, caller, frame_id, amendment, form.file and form.file.file)


@router.get("/frames")
def list_frames(db: Db, caller: Who, limit: Limit = 100, offset: Offset = 0) -> list[StoredFrame]:
    return status.list_frames(db, caller, limit, offset)


@router.get("/frames/{frame_id}")
def get_frame(db: Db, caller: Who, frame_id: Id) -> StoredFrame:
    return status.get(db, caller, frame_id)


@router.get(
    "/frames/{frame_id}/features.csv",
    openapi_extra=needs(Permission.SUBMIT),
    response_class=Response,
    responses={200: {"content": {"text/csv": {"schema": {"type": "string"}}}}},
)
def get_features(db: Db, caller: Who, frame_id: Id, policy_digest: Digest | None = None) -> Response:
    """The IDs and the manifest's features, with no labels. The ledger records the download."""
    return Response(disclosure.features(db, caller, frame_id, policy_digest), media_type="text/csv")


@router.get("/frames/{frame_id}/maturity", openapi_extra=governs)
def get_maturity(db: Db, caller: Who, frame_id: Id, as_of: date | None = None) -> FrameMaturity:
    """The outcomes as they were known on a day: by default the latest."""
    return disclosure.maturity(db, caller, frame_id, as_of)


@router.get("/frames/{frame_id}/ledger")
def get_access_ledger(
    db: Db, caller: Who, frame_id: Id, after: Offset = 0, limit: Limit = 1000
) -> LedgerPage:
    """Who has seen how much of the frame. Developers and gates see their own team's entries."""
    return audit.entries(db, caller, after, limit, status.get(db, caller, frame_id).id)


@router.post("/frames/{frame_id}/labels", openapi_extra=governs, max_body_size=MAX_UPLOAD_BYTES)
def add_labels(
    service: Parts, caller: Who, frame_id: Id, form: Annotated[LabelUpload, multipart]
) -> StoredFrame:
    """Append late or corrected outcomes. A change withdraws any eligibility that rested on the old ones."""
    from cldd_core.registry.frames import freezing

    update = LabelUpdate.parse(form.model_dump(exclude={"file"}))
    return read_apart(service, freezing.add_labels, caller, frame_id, form.file and form.file.file, update)


@router.post("/frames/{frame_id}/exposures", openapi_extra=governs)
def import_exposures(db: Db, caller: Who, frame_id: Id, exposures: Exposures) -> StoredFrame:
    """Record disclosures made outside the service. The frame becomes `regression` for good."""
    return status.import_exposures(db, caller, frame_id, exposures)


@router.post("/frames/{frame_id}/retire", openapi_extra=governs)
def retire_frame(db: Db, caller: Who, frame_id: Id, retirement: Retirement) -> StoredFrame:
    """Make the frame `regression` for good. It stays usable for diagnosis."""
    return status.retire(db, caller, frame_id, retirement)


def _from_json(sent: UploadFile | str, field: str) -> object:
    try:
        return json.loads(sent if isinstance(sent, str) else sent.file.read(MAX_MANIFEST_BYTES))
    except ValueError, RecursionError:
        raise BadInput("This is not JSON.", field=field, remedy=f"Send the {field} as JSON.") from None
