"""An address that leads nowhere gives a browser a page, and a program a problem document."""

from contextlib import suppress

from fastapi import FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool

from cldd_core.errors import CLDDError, NotFound
from cldd_core.registry import sessions
from cldd_service.api import problems
from cldd_service.api.context import service_of
from cldd_service.web.site import COOKIE, HEADERS, show


def install(app: FastAPI) -> None:
    for status in (404, 405):
        app.add_exception_handler(status, _respond)


async def _respond(request: Request, raised: Exception) -> Response:
    problem = await problems.respond(request, raised)
    in_api = request.url.path.removeprefix(request.scope.get("root_path", "")).startswith("/v1/")
    if in_api or "text/html" not in request.headers.get("Accept", ""):
        return problem
    with suppress(CLDDError):
        session = request.cookies.get(COOKIE, "")
        request.state.caller = await run_in_threadpool(sessions.resume, service_of(request).db, session)
    error = NotFound("There is no page at this address.", remedy="Check the address, or start again.")
    page = await run_in_threadpool(show, request, "error.html", problem.status_code, error=error)
    page.headers.update(HEADERS | ({"Allow": problem.headers["Allow"]} if problem.status_code == 405 else {}))
    return page
