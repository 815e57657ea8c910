import re
from typing import Annotated

from fastapi import Form, Request, Response

from cldd_core.errors import Unauthenticated
from cldd_core.registry import sessions
from cldd_service.api.context import Db
from cldd_service.web.site import COOKIE, go_to, open_router, show

# Browsers read //host and /\host as another site.
_OWN_PATH = re.compile(r"/[a-z][!-~]*")

router = open_router()


@router.get("/sign-in")
def form(request: Request, then: str = "/") -> Response:
    return show(request, "sign_in.html", then=then, refused=False)


@router.post("/sign-in")
def sign_in(
    request: Request, db: Db, token: Annotated[str, Form()] = "", then: Annotated[str, Form()] = "/"
) -> Response:
    try:
        session = sessions.begin(db, token.strip())
    except Unauthenticated:
        return show(request, "sign_in.html", 401, then=then, refused=True)
    response = go_to(then if _OWN_PATH.fullmatch(then) else "/")
    # The Origin header shows HTTPS even where a proxy ends it.
    secure = request.url.scheme == "https" or request.headers.get("Origin", "").startswith("https:")
    response.set_cookie(COOKIE, session, httponly=True, samesite="lax", secure=secure)
    return response


@router.post("/sign-out")
def sign_out() -> Response:
    response = go_to("/sign-in")
    response.delete_cookie(COOKIE)
    return response
