from fastapi import APIRouter

from cldd_migrations import schema
from cldd_service.api.context import Db
from cldd_service.api.problems import PROBLEMS

router = APIRouter(tags=["operations"], responses=PROBLEMS)


@router.get("/healthz")
async def health() -> dict[str, str]:
    """The process is up."""
    return {"status": "ok"}


@router.get("/readyz")
def readiness(db: Db) -> dict[str, str]:
    """The database answers and has this release's schema. Jobs are accepted even without Redis."""
    schema.require_current(db)
    return {"status": "ready"}
