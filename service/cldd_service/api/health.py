from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from cldd_core.registry.access import Permission
from cldd_migrations import schema
from cldd_service.api.context import Db, Parts, SentToken, is_secret, needs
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


@router.get(
    "/metrics",
    response_class=Response,
    responses={200: {"content": {"text/plain": {"schema": {"type": "string"}}}}},
    openapi_extra=needs(Permission.ADMINISTER),
)
def metrics(service: Parts, token: SentToken) -> Response:
    """Prometheus metrics, for an admin or the holder of `CLDD_METRICS_TOKEN`, which opens nothing else."""
    if not is_secret(token, service.settings.metrics_token):
        service.authenticate(token).require(Permission.ADMINISTER)
    return Response(service.metrics.exposition(), media_type=CONTENT_TYPE_PLAIN_0_0_4)
