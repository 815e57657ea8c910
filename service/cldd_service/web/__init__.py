"""Pages for people, behind the same permissions as the API."""

from fastapi import FastAPI


def install(app: FastAPI) -> None:
    """Add the pages to the app."""
