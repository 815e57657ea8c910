from functools import partial

from fastapi import Request, Response

from cldd_core.registry.frames import disclosure, status
from cldd_core.render.frames import maturity_section
from cldd_core.spec import Id
from cldd_service.api.context import Db, Who
from cldd_service.web.site import PageNumber, paged, show, signed_in_router

router = signed_in_router()


@router.get("/frames")
def list_frames(request: Request, db: Db, caller: Who, page: PageNumber = 1) -> Response:
    return show(request, "frames.html", listing=paged(page, partial(status.list_frames, db, caller)))


@router.get("/frames/{frame_id}")
def get_frame(request: Request, db: Db, caller: Who, frame_id: Id) -> Response:
    return show(request, "frame.html", frame=status.get(db, caller, frame_id), sections=[])


@router.post("/frames/{frame_id}")
def open_outcomes(request: Request, db: Db, caller: Who, frame_id: Id) -> Response:
    """This is a POST because the ledger records it: following a link must not reveal outcomes."""
    section = maturity_section(disclosure.maturity(db, caller, frame_id))
    return show(request, "frame.html", frame=status.get(db, caller, frame_id), sections=[section])
