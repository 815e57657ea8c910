from datetime import datetime

from fastapi import Response

from cldd_core.registry import live, promotions
from cldd_core.registry.access import Permission
from cldd_core.specs.base import Id
from cldd_core.specs.promotion import Promotion, PromotionRequest, RollbackRequest
from cldd_service.api.context import Db, Limit, Offset, Who, guarded_router, needs
from cldd_service.api.reports import sealed_response

router = guarded_router("promotions")


@router.post("/promotions", status_code=201, openapi_extra=needs(Permission.PROMOTE))
def promote(db: Db, caller: Who, request: PromotionRequest) -> Promotion:
    """Ask the gate and replace the named incumbent, in one transaction. 409 if either fails."""
    return promotions.promote(db, caller, request)


@router.post("/rollbacks", status_code=201, openapi_extra=needs(Permission.PROMOTE))
def roll_back(db: Db, caller: Who, request: RollbackRequest) -> Promotion:
    """Take the live policy back, and restore the one that it replaced."""
    return promotions.roll_back(db, caller, request)


@router.get("/promotions")
def list_promotions(db: Db, caller: Who, limit: Limit = 100, offset: Offset = 0) -> list[Promotion]:
    """Promotions and rollbacks, newest first."""
    return live.history(db, caller, limit, offset)


@router.get("/promotions/live")
def list_live(db: Db, caller: Who, at: datetime | None = None) -> list[Promotion]:
    """What is live now, or was at a time."""
    return live.live(db, caller, at)


@router.get("/promotions/{promotion_id}/packet", openapi_extra=needs(Permission.GOVERN))
def get_packet(db: Db, caller: Who, promotion_id: Id) -> Response:
    """The release packet, which `cldd verify FILE` checks offline."""
    return sealed_response(promotions.read_packet(db, caller, promotion_id))
