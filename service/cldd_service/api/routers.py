"""Every group of routes, in the order that the API docs list them."""

from cldd_service.api import (
    books,
    envelopes,
    evaluations,
    frames,
    gate,
    health,
    jobs,
    ledger,
    pages,
    policies,
    promotions,
    reports,
    standards,
    studies,
    tokens,
)

ROUTERS = (
    books.router,
    policies.router,
    standards.router,
    jobs.router,
    studies.router,
    reports.router,
    pages.router,
    envelopes.router,
    frames.router,
    evaluations.router,
    gate.router,
    promotions.router,
    ledger.router,
    tokens.router,
    health.router,
)
