"""What every page shares: its guards, its headers, its templates and its paging."""

from collections.abc import Callable, Coroutine, Sequence
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, RedirectResponse
from fastapi.routing import APIRoute
from jinja2 import PackageLoader

from cldd_core.errors import CLDDError, Forbidden, Unauthenticated
from cldd_core.registry import sessions
from cldd_core.registry.access import GRANTED, Permission
from cldd_core.registry.names import Names
from cldd_core.render import setting
from cldd_core.render.html import templates
from cldd_service.api import drawings
from cldd_service.api.context import service_of
from cldd_service.api.problems import as_error
from cldd_service.web import plain
from cldd_service.web.links import Links

COOKIE = "cldd_session"
PAGE_SIZE = 25
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}

_IN_PLACE = "X-In-Place"
"""Marks a form that the site's script sends without leaving its page."""

PageNumber = Annotated[int, Query(ge=1, le=10**6)]

_TEMPLATES = templates(PackageLoader("cldd_service.web"))
_TEMPLATES.globals |= {"setting": setting, "plain": plain, "draw": drawings.chart}


def show(request: Request, template: str, /, status: int = 200, **context: object) -> HTMLResponse:
    caller = getattr(request.state, "caller", None)
    page = _TEMPLATES.get_template(template).render(
        request=request,
        root=_root(request),
        here=_path(request),
        viewer=caller,
        may={permission.name for permission in Permission if caller and caller.role in GRANTED[permission]},
        links=Links(_root(request), Names(service_of(request).db, caller) if caller else lambda _: None),
        **context,
    )
    return HTMLResponse(page, status)


def go_to(path: str) -> RedirectResponse:
    """`path` is within the site. The route adds the sub-path that the site is served under."""
    return RedirectResponse(path, HTTPStatus.SEE_OTHER)


def download(content: str | bytes, name: str, media_type: str) -> Response:
    return Response(content, 200, {"Content-Disposition": f'attachment; filename="{name}"'}, media_type)


def _root(request: Request) -> str:
    return str(request.scope.get("root_path", "")).rstrip("/")


def _path(request: Request) -> str:
    return request.url.path.removeprefix(_root(request))


@dataclass(frozen=True)
class Listing[Item]:
    rows: Sequence[Item]
    number: int
    more: bool


def paged[Item](number: int, fetch: Callable[[int, int], Sequence[Item]]) -> Listing[Item]:
    """`fetch` takes a limit and an offset."""
    rows = fetch(PAGE_SIZE + 1, (number - 1) * PAGE_SIZE)
    return Listing(rows[:PAGE_SIZE], number, len(rows) > PAGE_SIZE)


class _OpenPage(APIRoute):
    """Refuses forms that other sites send, and shows errors as pages."""

    def admit(self, request: Request) -> None:
        if request.method not in ("GET", "HEAD") and _is_cross_site(request):
            raise Forbidden(
                "The form was sent from another site.", remedy="Send it from this site's own page."
            )
        with suppress(Unauthenticated):
            request.state.caller = sessions.resume(service_of(request).db, request.cookies.get(COOKIE, ""))

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def guarded(request: Request) -> Response:
            try:
                await run_in_threadpool(self.admit, request)
                response = await handle(request)
            except Unauthenticated:
                response = _to_sign_in(request)
            except (CLDDError, RequestValidationError) as raised:
                error = as_error(raised)
                response = await run_in_threadpool(show, request, "error.html", error.status, error=error)
            if response.headers.get("Location", "").startswith("/"):
                response.headers["Location"] = _root(request) + response.headers["Location"]
                if _IN_PLACE in request.headers:  # the script goes there itself, so the page is made once
                    response.status_code = HTTPStatus.NO_CONTENT
                    del response.headers["Content-Length"]
            response.headers.update(HEADERS)
            return response

        return guarded


def _to_sign_in(request: Request) -> Response:
    if _IN_PLACE in request.headers:  # leaving the page would lose what was entered
        return Response(status_code=HTTPStatus.UNAUTHORIZED)
    wanted = f"{_path(request)}?{request.url.query}".rstrip("?")
    return go_to(f"/sign-in?{urlencode({'then': wanted if request.method == 'GET' else '/'})}")


class _SignedInPage(_OpenPage):
    def admit(self, request: Request) -> None:
        super().admit(request)
        if not hasattr(request.state, "caller"):
            raise Unauthenticated("This page needs a session.", remedy="Sign in.")


def open_router() -> APIRouter:
    return APIRouter(route_class=_OpenPage)


def signed_in_router() -> APIRouter:
    return APIRouter(route_class=_SignedInPage)


def _is_cross_site(request: Request) -> bool:
    """SameSite does not tell ports or sibling domains apart. Browsers mark every post with one of these."""
    if site := request.headers.get("Sec-Fetch-Site"):
        return site != "same-origin"
    origin = request.headers.get("Origin")
    return origin is not None and origin.partition("://")[2] != request.headers.get("Host")
