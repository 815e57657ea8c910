from datetime import datetime

from fastapi import Response

from cldd_core.gate.spec import GateAnswer, GateQuestion, Promotion, PromotionRequest, RollbackRequest
from cldd_core.gate.standard import Standard, StoredStandard
from cldd_core.registry import gate, live, promotions, standards
from cldd_core.registry.access import Permission
from cldd_core.spec import Id, Name
from cldd_service.api.context import Db, Limit, Offset, Who, guarded_router, needs
from cldd_service.api.reports import sealed_response

router = guarded_router("gate")


@router.get("/gate")
def ask_gate(db: Db, caller: Who, policy: Id, standard: Name) -> GateAnswer:
    """Whether a policy is eligible under a standard, with every reason if it is not."""
    return gate.ask(db, caller, policy, standard)


@router.post("/gate")
def ask_gate_about_spec(db: Db, caller: Who, question: GateQuestion) -> GateAnswer:
    """The same answer for a policy given by its content. The policy is not stored."""
    return gate.ask(db, caller, question.policy, question.standard)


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


@router.post("/standards", status_code=201, openapi_extra=needs(Permission.GOVERN))
def add_standard(db: Db, caller: Who, standard: Standard) -> StoredStandard:
    """Publish a standard to every team. Its name can never be given other content."""
    return standards.add(db, caller, standard)


@router.get("/standards")
def list_standards(db: Db, limit: Limit = 100, offset: Offset = 0) -> list[StoredStandard]:
    return standards.list_standards(db, limit, offset)


@router.get("/standards/{name:path}")
def get_standard(db: Db, name: Name) -> StoredStandard:
    return standards.get(db, name)
