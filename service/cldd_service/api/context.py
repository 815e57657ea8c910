"""What every route receives: the service's parts, and who is calling."""

import hmac
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Any

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.routing import APIRoute
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from cldd_core.registry import tokens
from cldd_core.registry.access import GRANTED, LOCAL_ADMIN, Caller, Permission
from cldd_core.settings import Settings
from cldd_core.store.database import Database
from cldd_service.api.errands import Errands
from cldd_service.api.metrics import Metrics
from cldd_service.api.problems import PROBLEMS
from cldd_service.api.traffic import IS_UPLOAD, Traffic
from cldd_service.api.waiting import WaitingRoom

if TYPE_CHECKING:
    from cldd_service.api.provider import Provider

_bearer = HTTPBearer(auto_error=False)

type Handler = Callable[[Request], Coroutine[Any, Any, Response]]


@dataclass(frozen=True)
class Service:
    settings: Settings
    db: Database
    wake_workers: Callable[[], None]
    attend: Callable[[str], None]
    """Tells the workers of a job that was started or is awaited here."""
    metrics: Metrics
    traffic: Traffic
    waiting_room: WaitingRoom
    provider: Provider | None = None
    local_token: str | None = None
    """Set only when the app runs inside a command, with no socket."""
    readers: Errands = field(default_factory=Errands)

    def authenticate(self, token: str) -> Caller:
        if is_secret(token, self.local_token):
            return LOCAL_ADMIN
        if self.provider and "." in token:  # the service's own tokens have no dots
            return self.provider.bearer(token)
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

    def get_route_handler(self) -> Handler:
        handle = super().get_route_handler()
        extra = self.openapi_extra or {}

        async def guarded(request: Request) -> Response:
            service, token = service_of(request), await _token(await _bearer(request))
            with service.traffic.requests.taken(token):
                async with service.traffic.request_turns.taken(token):
                    request.state.caller = caller = await run_in_threadpool(service.authenticate, token)
                    if needed := extra.get("x-permission"):
                        caller.require(Permission[needed])
                    # Uploads have a queue of their own, and long polls only wait.
                    if not (request.scope.get(IS_UPLOAD) or extra.get("x-long-poll")):
                        return _finished(request, await handle(request))
                return _finished(request, await handle(request))

        return guarded


def _finished(request: Request, response: Response) -> Response:
    if (started := response.headers.get("Location", "")).startswith("/v1/reports/"):
        service_of(request).attend(started.rpartition("/")[2])
    if request.method in ("GET", "HEAD") and (tag := response.headers.get("ETag")):
        # A proxy that compresses marks the tag as weak.
        held = {
            each.strip().removeprefix("W/") for each in request.headers.get("If-None-Match", "").split(",")
        }
        if held & {tag, "*"}:
            return Response(status_code=304, headers={"ETag": tag})
    return response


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
