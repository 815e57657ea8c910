from cldd_core.registry import standards
from cldd_core.registry.access import Permission
from cldd_core.specs.base import Name
from cldd_core.specs.standard import Standard, StoredStandard
from cldd_service.api.context import Db, Limit, Offset, Who, guarded_router, needs

router = guarded_router("standards")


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
