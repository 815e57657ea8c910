"""Pages for people. They call the API's use cases, so they have the API's permissions."""

from fastapi import FastAPI

from cldd_service.web import (
    api_docs,
    assets,
    books,
    frames,
    jobs,
    ledger,
    policies,
    releases,
    reports,
    sign_in,
)


def install(app: FastAPI) -> None:
    for pages in (assets, sign_in, api_docs, policies, jobs, reports, books, frames, releases, ledger):
        app.include_router(pages.router, include_in_schema=False)
