"""The outermost layer: every request gets an ID, a log line and a count, and some are refused unread."""

import logging
import re
import secrets
import time
from http import HTTPMethod

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cldd_core import logs
from cldd_service.api import problems
from cldd_service.api.metrics import Metrics

_REQUEST_ID = re.compile(r"(?!cldd_)[\w.-]{1,64}", re.ASCII)
_REPORT_ID = re.compile(r"report_[0-9a-f]{24}")
_POLLED = {"/healthz", "/readyz", "/metrics"}

log = logging.getLogger(__name__)


class Edge:
    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app, self._metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        offered = Headers(scope=scope).get("x-request-id", "")
        request_id = offered if _REQUEST_ID.fullmatch(offered) else secrets.token_hex(8)
        reply, started = _Reply(send, request_id), time.perf_counter()
        with logs.about(request_id=request_id):
            try:
                await (_refusal(scope) or self._app)(scope, receive, reply.send)
            except Exception:  # the app has answered 500 already
                log.exception("A request met an error.")
            self._observe(scope, reply, time.perf_counter() - started)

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
    def __init__(self, send: Send, request_id: str) -> None:
        self._send, self._request_id = send, request_id
        self._replacement: bytes | None = None
        self.status, self.location = 500, ""

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self.status = message["status"]
            plain = Headers(raw=message["headers"]).get("content-type", "").startswith("text/plain")
            if self.status == 413 and plain:  # the framework's body limit bypasses our error handlers
                problem = problems.response_to(HTTPException(413, "The request is too large"))
                message["headers"], self._replacement = problem.raw_headers, bytes(problem.body)
            headers = MutableHeaders(scope=message)
            headers["X-Request-ID"] = self._request_id
            headers.setdefault("X-Content-Type-Options", "nosniff")
            self.location = headers.get("location", "")
        elif self._replacement:
            message = {**message, "body": self._replacement}
        await self._send(message)


def _refusal(scope: Scope) -> ASGIApp | None:
    if "\0" in scope["path"] or b"%00" in scope["query_string"]:
        return problems.response_to(HTTPException(400, "The address holds a NUL character"))
    if Headers(scope=scope).get("content-encoding", "identity").lower() != "identity":
        return problems.response_to(HTTPException(415, "A request's body may not have a Content-Encoding"))
    return None
