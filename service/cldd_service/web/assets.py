"""The site's one stylesheet, script and icon."""

from importlib.resources import files

from fastapi import APIRouter, Response

from cldd_core.render.html import STYLESHEET

_STATIC = files(__package__).joinpath("static")

router = APIRouter()


@router.get("/static/site.css")
def stylesheet() -> Response:
    return Response(STYLESHEET + _STATIC.joinpath("site.css").read_text("utf-8"), media_type="text/css")


@router.get("/static/site.js")
def script() -> Response:
    return Response(_STATIC.joinpath("site.js").read_bytes(), media_type="text/javascript")


@router.get("/static/icon.svg")
def icon() -> Response:
    return Response(_STATIC.joinpath("icon.svg").read_bytes(), media_type="image/svg+xml")
