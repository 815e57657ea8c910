"""Every error leaves as an RFC 9457 problem document."""

from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import Response
from fastapi.routing import iter_route_contexts
from starlette.exceptions import HTTPException
from starlette.routing import Match

from cldd_core.canonical import canonical_bytes
from cldd_core.errors import BadInput, CLDDError, is_full_disk
from cldd_core.spec import Spec, invalid
from cldd_core.store.failures import DiskFull

MEDIA_TYPE = "application/problem+json"


class Problem(Spec):
    type: str
    title: str
    status: int
    code: str
    """Stable: programs may branch on it."""
    detail: str
    field: str | None
    """The field, parameter or column at fault."""
    remedy: str


_DOCUMENTED = {
    "description": "A problem document",
    "content": {MEDIA_TYPE: {"schema": Problem.model_json_schema()}},
}
PROBLEMS: dict[int | str, dict[str, Any]] = {"4XX": _DOCUMENTED, "503": _DOCUMENTED, "507": _DOCUMENTED}

RETRY_AFTER_SECONDS = 2

_REMEDIES = {
    404: "Check the address against /openapi.json.",
    405: "Use a method that the Allow header lists.",
    408: "Send it again, over a steadier connection.",
    413: "Send at most 512 MiB in a file and 1 MiB in any other request. Gzip and Parquet are accepted.",
    415: "Send the body as it is. A table may be uploaded as a gzip file.",
}


def install(app: FastAPI) -> None:
    for handled in (CLDDError, RequestValidationError, HTTPException, Exception):
        app.add_exception_handler(handled, respond)


async def respond(request: Request, raised: Exception) -> Response:
    error = as_error(raised)
    request.state.logged = {"code": error.code}
    if error.status > 500 and raised.__cause__:
        request.state.logged["cause"] = str(raised.__cause__).partition("\n")[0]
    response = response_to(raised)
    if error.status == 405:
        response.headers["Allow"] = _allowed(request)
    return response


def _allowed(request: Request) -> str:
    """The framework names the methods of only the first route at this address."""
    routes = iter_route_contexts(request.app.routes)
    here = (route for route in routes if route.matches(request.scope)[0] != Match.NONE)
    methods = {method for route in here for method in route.methods or ()}
    return ", ".join(sorted(methods | ({"HEAD"} if "GET" in methods else set())))


def response_to(raised: Exception) -> Response:
    error = as_error(raised)
    headers = dict(raised.headers or {}) if isinstance(raised, HTTPException) else {}
    if error.status == 401:
        headers["WWW-Authenticate"] = "Bearer"
    if error.status in (429, 503):
        headers["Retry-After"] = str(RETRY_AFTER_SECONDS)
    return Response(canonical_bytes(error.problem()), error.status, headers, MEDIA_TYPE)


def as_error(raised: Exception) -> CLDDError:
    if isinstance(raised, CLDDError):
        return raised
    # FastAPI wraps whatever goes wrong while it reads a body.
    cause = raised.__cause__ if isinstance(raised, HTTPException) else raised
    if is_full_disk(cause):
        return DiskFull("service's temporary")
    if isinstance(raised, HTTPException) and isinstance(cause, RecursionError | UnicodeError):
        fault = "is nested too deeply" if isinstance(cause, RecursionError) else "is not UTF-8"
        return _invalid_json(f"The body {fault}.")
    if isinstance(raised, RequestValidationError):
        first = raised.errors()[0]
        if first["type"] == "json_invalid":
            detail = f"The body is not JSON: {first['ctx']['error']} at character {first['loc'][1]}."
            return _invalid_json(detail)
        return invalid([{**error, "loc": error["loc"][1:] or error["loc"]} for error in raised.errors()])
    if isinstance(raised, HTTPException):
        status = raised.status_code
        code = "too-large" if status == 413 else HTTPStatus(status).phrase.lower().replace(" ", "-")
        remedy = _REMEDIES.get(status, "Correct the request and send it again.")
        error = CLDDError(f"{raised.detail.rstrip('.')}.", remedy=remedy, code=code)
        error.status = status
        return error
    return CLDDError("The service met an error of its own.", remedy="Its log has the details.")


def _invalid_json(detail: str) -> BadInput:
    return BadInput(detail, field="body", remedy="Send one JSON object.", code="invalid-json")
