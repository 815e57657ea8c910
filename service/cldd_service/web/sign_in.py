"""Signing in, with a token or through the organisation's provider, and signing out."""

import re
from http import HTTPStatus
from typing import TYPE_CHECKING, Annotated
from urllib.parse import parse_qsl, urlencode

from fastapi import Form, Request, Response
from fastapi.responses import RedirectResponse

from cldd_core.errors import Forbidden, NotFound, Unauthenticated
from cldd_core.registry import sessions
from cldd_service.api.context import Parts, Service, is_secret, service_of
from cldd_service.web.site import COOKIE, go_to, open_router, show

if TYPE_CHECKING:
    from cldd_service.api.provider import Provider

CHALLENGE_COOKIE = "cldd_challenge"
CHALLENGE_SECONDS = 600
_KEPT = ("state", "nonce", "code_verifier")
# Browsers read //host and /\host as another site.
_OWN_PATH = re.compile(r"/[a-z][!-~]*")

router = open_router()


@router.get("/sign-in")
def form(request: Request, then: str = "/") -> Response:
    return _form(request, then)


@router.post("/sign-in")
def sign_in(
    request: Request, service: Parts, token: Annotated[str, Form()] = "", then: Annotated[str, Form()] = "/"
) -> Response:
    try:
        session = sessions.begin(service.db, token.strip(), service.settings.session_hours)
    except Unauthenticated:
        return _form(request, then, 401, "That token is unknown, expired or revoked.")
    return _enter(request, session, then)


@router.get("/sign-in/provider")
def ask_provider(request: Request, service: Parts, then: str = "/") -> Response:
    challenge = _provider(service).challenge()
    response = RedirectResponse(challenge["url"], HTTPStatus.FOUND)  # not `go_to`, which stays in the site
    kept = urlencode({name: challenge[name] for name in _KEPT} | {"then": then[:500]})
    _set_cookie(request, response, CHALLENGE_COOKIE, kept, CHALLENGE_SECONDS)
    return response


@router.get("/sign-in/callback")
def back_from_provider(request: Request, service: Parts, state: str = "", code: str = "") -> Response:
    provider, kept = _provider(service), dict(parse_qsl(request.cookies.get(CHALLENGE_COOKIE, "")))
    then = kept.get("then", "/")
    if not (kept.keys() >= set(_KEPT) and is_secret(state, kept["state"])):
        return _form(request, then, 401, "That sign-in took too long, or was begun in another browser.")
    if not code:
        return _form(request, then, 401, "The provider did not sign you in.")
    try:
        person = provider.redeem(code, kept)
    except (Unauthenticated, Forbidden) as error:
        return _form(request, then, error.status, f"{error.detail} {error.remedy}")
    response = _enter(request, sessions.begin_for(service.db, person, service.settings.session_hours), then)
    _set_cookie(request, response, CHALLENGE_COOKIE, "", 0)
    return response


@router.post("/sign-out")
def sign_out(request: Request, service: Parts) -> Response:
    sessions.end(service.db, request.cookies.get(COOKIE, ""))
    response = go_to("/sign-in")
    _set_cookie(request, response, COOKIE, "", 0)
    return response


def _form(request: Request, then: str, status: int = 200, refusal: str = "") -> Response:
    has_provider = service_of(request).provider is not None
    return show(request, "sign_in.html", status, then=then, refusal=refusal, has_provider=has_provider)


def _enter(request: Request, session: str, then: str) -> Response:
    response = go_to(then if _OWN_PATH.fullmatch(then) else "/")
    _set_cookie(request, response, COOKIE, session)
    return response


def _set_cookie(
    request: Request, response: Response, name: str, value: str, seconds: int | None = None
) -> None:
    # Where a proxy ends HTTPS, the public address or the Origin header still shows it.
    addresses = (str(request.url), request.headers.get("Origin"), service_of(request).settings.public_url)
    secure = any(address and address.startswith("https:") for address in addresses)
    path = request.scope.get("root_path") or "/"
    response.set_cookie(name, value, seconds, path=path, httponly=True, samesite="lax", secure=secure)


def _provider(service: Service) -> Provider:
    if service.provider is None:
        raise NotFound("This service has no sign-in provider.", remedy="Sign in with a token.")
    return service.provider
