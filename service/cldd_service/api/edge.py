"""The outermost layer: every request gets an ID, a log line and a count. Some wait, or are refused."""

import asyncio
import logging
import re
import secrets
import time
from contextlib import AsyncExitStack
from http import HTTPMethod

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cldd_core import logs
from cldd_core.errors import Busy, Unavailable
from cldd_service.api import problems
from cldd_service.api.context import Service
from cldd_service.api.traffic import IS_UPLOAD

SILENT_UPLOAD_SECONDS = 60

_REQUEST_ID = re.compile(r"(?!cldd_)[\w.-]{1,64}", re.ASCII)
_REPORT_ID = re.compile(r"report_[0-9a-f]{24}")
_POLLED = {"/healthz", "/readyz", "/metrics"}
_PAGE = re.compile(r"/(?!v1/|static/|sign-|healthz|readyz|metrics).*|.*\.(html|pdf)")
_CHARTS = re.compile(r"/reports/|\.(html|pdf)$")  # slow to draw, so other pages do not wait behind them

log = logging.getLogger(__name__)


class Edge:
    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app, self._metrics, self._traffic = app, service.metrics, service.traffic
        self._root = service.settings.root_path

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        if self._root:  # a proxy may pass the sub-path on, or cut it off
            within = (
                scope["path"][len(self._root) :]
                if f"{scope['path']}/".startswith(f"{self._root}/")
                else scope["path"]
            )
            scope.update(root_path=self._root, path=self._root + (within or "/"))
        offered = Headers(scope=scope).get("x-request-id", "")
        request_id = offered if _REQUEST_ID.fullmatch(offered) else secrets.token_hex(8)
        reply, started = _Reply(send, request_id, scope.get("root_path", "")), time.perf_counter()
        with logs.about(request_id=request_id):
            try:
                await self._answer(scope, receive, reply)
            except Busy as busy:
                await problems.response_to(busy)(scope, receive, reply.send)
            except asyncio.CancelledError:  # the server has stopped waiting for this request
                if not reply.begun:
                    stopping = Unavailable(
                        "The service is stopping.", remedy="Send it again.", code="stopping"
                    )
                    await problems.response_to(stopping)(scope, receive, reply.send)
                raise
            except Exception:  # the app has answered 500 already
                log.exception("A request met an error.")
            self._observe(scope, reply, time.perf_counter() - started)

    async def _answer(self, scope: Scope, receive: Receive, reply: _Reply) -> None:
        traffic, headers = self._traffic, Headers(scope=scope)
        path = scope["path"].removeprefix(scope.get("root_path", ""))
        kind = headers.get("content-type", "").lower()
        upload = scope[IS_UPLOAD] = scope["method"] == "POST" and _is_upload(path, kind)

        async def receive_upload() -> Message:
            """It waits on disk for its turn to be read, so that a slow sender holds up nobody."""
            try:
                message = await asyncio.wait_for(receive(), SILENT_UPLOAD_SECONDS)
            except TimeoutError:
                raise HTTPException(408, f"The upload stalled for {SILENT_UPLOAD_SECONDS} s") from None
            if message["type"] == "http.request" and not message.get("more_body"):
                await turn.enter_async_context(traffic.upload_turns.taken())
            return message

        async def send(message: Message) -> None:
            await turn.aclose()  # the answer is made, and a slow reader must not keep the turn
            await reply.send(message)

        async with AsyncExitStack() as turn:
            if upload:
                turn.enter_context(
                    traffic.own_uploads.taken(headers.get("authorization") or headers.get("cookie", ""))
                )
                turn.enter_context(traffic.uploads.taken())
            elif scope["method"] in ("GET", "HEAD") and _PAGE.fullmatch(path):
                turn.enter_context(traffic.pages.taken())
                await turn.enter_async_context(
                    traffic.page_turns.taken("charts" if _CHARTS.search(path) else "")
                )
            await (_refusal(scope) or self._app)(scope, receive_upload if upload else receive, send)

    def _observe(self, scope: Scope, reply: _Reply, seconds: float) -> None:
        # Log the route's pattern, since the raw address could hold sensitive text.
        route = getattr(scope.get("route"), "path", "other")
        method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "other"
        self._metrics.count_request(method, route, reply.status, seconds)
        state = scope.get("state", {})
        fields = {"method": method, "route": route, "status": reply.status, "seconds": round(seconds, 4)}
        if report_id := _REPORT_ID.search(reply.location or scope["path"]):
            fields["report_id"] = report_id.group()
        if caller := state.get("caller"):
            fields |= {"actor": caller.actor, "team": caller.team}
        with logs.about(**fields, **state.get("logged", {})):
            routine = route in _POLLED and reply.status == 200
            log.log(logging.DEBUG if routine else logging.INFO, "Request answered.")


class _Reply:
    def __init__(self, send: Send, request_id: str, root_path: str) -> None:
        self._send, self._request_id, self._root = send, request_id, root_path
        self._replacement: bytes | None = None
        self.status, self.location, self.begun = 500, "", False

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self.status, self.begun = message["status"], True
            plain = Headers(raw=message["headers"]).get("content-type", "").startswith("text/plain")
            if self.status == 413 and plain:  # the framework's body limit bypasses our error handlers
                problem = problems.response_to(HTTPException(413, "The request is too large"))
                message["headers"], self._replacement = problem.raw_headers, bytes(problem.body)
            headers = MutableHeaders(scope=message)
            headers["X-Request-ID"] = self._request_id
            headers.setdefault("X-Content-Type-Options", "nosniff")
            self.location = headers.get("location", "")
            if self.location.startswith("/v1/"):
                headers["Location"] = self._root + self.location
        elif self._replacement:
            message = {**message, "body": self._replacement}
        await self._send(message)


def _is_upload(path: str, content_type: str) -> bool:
    """Signing in is open to anyone, who must not be able to take the places for uploads."""
    form = "multipart/" in content_type or (path.startswith("/v1/") and "urlencoded" in content_type)
    return form and not path.startswith("/sign-")


def _refusal(scope: Scope) -> ASGIApp | None:
    if "\0" in scope["path"] or b"%00" in scope["query_string"]:
        return problems.response_to(HTTPException(400, "The address holds a NUL character"))
    if Headers(scope=scope).get("content-encoding", "identity").lower() != "identity":
        return problems.response_to(HTTPException(415, "A request's body may not have a Content-Encoding"))
    return None
