from cldd_core.policies.spec import Policy, StoredPolicy
from cldd_core.registry import policies
from cldd_core.registry.access import Permission
from cldd_core.spec import Id
from cldd_service.api.context import Db, Limit, Offset, Who, guarded_router, needs

router = guarded_router("policies")


@router.post("/policies", status_code=201, openapi_extra=needs(Permission.SUBMIT))
def add_policy(db: Db, caller: Who, policy: Policy) -> StoredPolicy:
    """Freeze a policy. The same content gives the same ID."""
    return policies.add(db, caller, policy)


@router.get("/policies")
def list_policies(db: Db, caller: Who, limit: Limit = 100, offset: Offset = 0) -> list[StoredPolicy]:
    return policies.list_policies(db, caller, limit, offset)


@router.get("/policies/{policy_id}")
def get_policy(db: Db, caller: Who, policy_id: Id) -> StoredPolicy:
    return policies.get(db, caller, policy_id)
