"""Pages for people. They call the API's use cases, so they have the API's permissions."""

from fastapi import FastAPI

from cldd_service.web import (
    api_docs,
    assets,
    books,
    committee,
    experiments,
    frames,
    jobs,
    ledger,
    monitors,
    new_jobs,
    policies,
    releases,
    reports,
    sign_in,
    standards,
    start,
    tokens,
)

PAGES = (
    *(assets, sign_in, api_docs, start, books, policies, standards, frames),
    *(jobs, new_jobs, reports, experiments, committee, releases, monitors, ledger, tokens),
)


def install(app: FastAPI) -> None:
    for pages in PAGES:
        app.include_router(pages.router, include_in_schema=False)
