"""What every route receives: the service's parts, and who is calling."""

import hmac
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.routing import APIRoute
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from cldd_core.registry import tokens
from cldd_core.registry.access import GRANTED, LOCAL_ADMIN, Caller, Permission
from cldd_core.store.database import Database
from cldd_service.api.metrics import Metrics
from cldd_service.api.problems import PROBLEMS

_bearer = HTTPBearer(auto_error=False)


@dataclass(frozen=True)
class Service:
    db: Database
    wake_workers: Callable[[], None]
    metrics: Metrics
    metrics_token: str | None = None
    local_token: str | None = None
    """Set only when the app runs inside a command, with no socket."""

    def authenticate(self, token: str) -> Caller:
        if is_secret(token, self.local_token):
            return LOCAL_ADMIN
        return tokens.authenticate(self.db, token)


def is_secret(sent: str, secret: str | None) -> bool:
    return secret is not None and hmac.compare_digest(sent.encode(), secret.encode())


async def _token(sent: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]) -> str:
    return sent.credentials if sent else ""


def service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


class _GuardedRoute(APIRoute):
    """Checks the token and role first, so that a refused caller's upload is never spooled to disk."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        needed = (self.openapi_extra or {}).get("x-permission")

        async def guarded(request: Request) -> Response:
            token = await _token(await _bearer(request))
            caller = await run_in_threadpool(service_of(request).authenticate, token)
            request.state.caller = caller
            if needed:
                caller.require(Permission[needed])
            return await handle(request)

        return guarded


def guarded_router(tag: str) -> APIRouter:
    return APIRouter(
        prefix="/v1",
        tags=[tag],
        route_class=_GuardedRoute,
        dependencies=[Depends(_bearer)],
        responses=PROBLEMS,
    )


def needs(permission: Permission) -> dict[str, Any]:
    """For a route's `openapi_extra`: documents who may call it, and refuses the others early."""
    return {"x-permission": permission.name, "x-roles": list(GRANTED[permission])}


# These are async only because FastAPI would send a plain function to a thread.
async def _service(request: Request) -> Service:
    return service_of(request)


async def _database(request: Request) -> Database:
    return service_of(request).db


async def _caller(request: Request) -> Caller:
    caller: Caller = request.state.caller
    return caller


SentToken = Annotated[str, Depends(_token)]
Parts = Annotated[Service, Depends(_service)]
Db = Annotated[Database, Depends(_database)]
Who = Annotated[Caller, Depends(_caller)]
Limit = Annotated[int, Query(ge=1, le=1000)]
Offset = Annotated[int, Query(ge=0, lt=2**31)]
