from typing import Annotated

from fastapi import Query

from cldd_core.records.ledger import Head, LedgerPage, Verification
from cldd_core.registry import audit
from cldd_core.registry.access import Permission
from cldd_core.spec import Id
from cldd_service.api.context import Db, Limit, Offset, Who, guarded_router, needs

router = guarded_router("ledger")

ExportedHead = Annotated[
    str | None,
    Query(pattern=r"^[0-9]{1,15}:sha256:[0-9a-f]{64}$", description="An earlier head, as SEQ:HASH"),
]


@router.get("/ledger")
def read_ledger(
    db: Db, caller: Who, after: Offset = 0, limit: Limit = 1000, subject: Id | None = None
) -> LedgerPage:
    """Entries in order. Developers and gates see their own team's."""
    return audit.entries(db, caller, after, limit, subject)


@router.get("/verification", openapi_extra=needs(Permission.AUDIT))
def verify(db: Db, caller: Who, head: ExportedHead = None) -> Verification:
    """Check the ledger's chain, and all stored evidence against it."""
    seq, _, digest = (head or "").partition(":")
    return audit.verify(db, caller, Head(seq=int(seq), hash=digest) if head else None)
