"""Every error leaves as an RFC 9457 problem document."""

import logging
from http import HTTPStatus
from typing import Any

import sqlalchemy as sa
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import Response
from starlette.exceptions import HTTPException

from cldd_core.canonical import canonical_bytes
from cldd_core.errors import BadInput, CLDDError, Unavailable
from cldd_core.specs.base import Spec, invalid

MEDIA_TYPE = "application/problem+json"

log = logging.getLogger(__name__)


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
PROBLEMS: dict[int | str, dict[str, Any]] = {"4XX": _DOCUMENTED, "503": _DOCUMENTED}

_REMEDIES = {
    404: "Check the address against /openapi.json.",
    405: "Use a method that the Allow header lists.",
    413: "Send at most 512 MiB in a file and 1 MiB in any other request. Gzip and Parquet are accepted.",
}


def install(app: FastAPI) -> None:
    for handled in (CLDDError, RequestValidationError, HTTPException, sa.exc.OperationalError, Exception):
        app.add_exception_handler(handled, _respond)


async def _respond(_: Request, raised: Exception) -> Response:
    error = as_error(raised)
    headers = dict(raised.headers or {}) if isinstance(raised, HTTPException) else {}
    if error.status == 401:
        headers["WWW-Authenticate"] = "Bearer"
    return Response(canonical_bytes(error.problem()), error.status, headers, MEDIA_TYPE)


def as_error(raised: Exception) -> CLDDError:
    if isinstance(raised, CLDDError):
        return raised
    if isinstance(raised, RequestValidationError):
        first = raised.errors()[0]
        if first["type"] == "json_invalid":
            detail = f"The body is not JSON: {first['ctx']['error']} at character {first['loc'][1]}."
            return BadInput(detail, field="body", remedy="Send one JSON object.", code="invalid-json")
        return invalid({**error, "loc": error["loc"][1:] or error["loc"]} for error in raised.errors())
    if isinstance(raised, HTTPException):
        status = raised.status_code
        code = "too-large" if status == 413 else HTTPStatus(status).phrase.lower().replace(" ", "-")
        remedy = _REMEDIES.get(status, "Correct the request and send it again.")
        error = CLDDError(f"{raised.detail.rstrip('.')}.", remedy=remedy, code=code)
        error.status = status
        return error
    if isinstance(raised, sa.exc.OperationalError):
        log.error("The database failed: %s", raised.orig)
        remedy = "Repeat the request once the database is up and has disk space."
        return Unavailable(
            "The database did not take the request.", remedy=remedy, code="database-unavailable"
        )
    return CLDDError("The service met an error of its own.", remedy="Its log has the details.")
