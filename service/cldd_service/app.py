"""Joins the routes to a database and to the workers."""

from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from typing import TYPE_CHECKING

from fastapi import FastAPI
from starlette.types import ASGIApp

from cldd_core import __version__
from cldd_core.registry import standards
from cldd_core.settings import Settings
from cldd_core.store.database import Database
from cldd_migrations import schema
from cldd_service.api import (
    books,
    committee,
    evaluations,
    example,
    experiments,
    frames,
    gate,
    health,
    jobs,
    ledger,
    monitors,
    policies,
    problems,
    reports,
    tokens,
)
from cldd_service.api.context import Service
from cldd_service.api.drawings import DRAWINGS
from cldd_service.api.edge import Edge
from cldd_service.api.metrics import Metrics
from cldd_service.api.traffic import Traffic
from cldd_service.api.waiting import WaitingRoom
from cldd_worker import webhooks
from cldd_worker.attention import Attention
from cldd_worker.dispatcher import Dispatcher, driver_for

if TYPE_CHECKING:
    from cldd_service.api.provider import Provider

MAX_REQUEST_BYTES = 2**20  # routes that take a file set their own


class _App(FastAPI):
    def build_middleware_stack(self) -> ASGIApp:
        # `add_middleware` would put it inside the body limit and the handler of last resort.
        return Edge(super().build_middleware_stack(), self.state.service)


def create_app(settings: Settings, local_token: str | None = None) -> FastAPI:
    if local_token:  # when a command ends or is interrupted, its user should not be kept waiting
        settings = settings.model_copy(update={"drain_seconds": 0, "public_url": None, "oidc_issuer": None})
    db = Database(settings.resolved_database_url())
    attention = Attention(own_jobs_only=bool(local_token) and not settings.broker_url)
    dispatcher = Dispatcher(db, attention=attention)
    try:
        schema.require_current(db)
        standards.publish_built_in(db)
    except Exception:
        db.close()
        raise

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with (
            dispatcher.running(driver_for(db, settings, attention)),
            webhooks.delivering(db),
            ExitStack() as children,
        ):
            if not local_token:  # a command has no other callers to make room for
                for errands in (service.readers, DRAWINGS.errands):
                    children.enter_context(errands.apart(settings.environment()))
            yield
        db.close()

    app = _App(
        title="cldd-service",
        version=__version__,
        summary="How far a probability-of-default model can be trusted on applicants with no labels.",
        lifespan=lifespan,
        max_body_size=MAX_REQUEST_BYTES,
        docs_url=None,  # FastAPI's own pages load scripts from other hosts; `web` serves ours
        redoc_url=None,
    )
    app.state.service = service = Service(
        settings,
        db,
        dispatcher.nudge,
        dispatcher.attend,
        Metrics(db),
        Traffic(settings.uploads),
        WaitingRoom(db),
        _provider(settings),
        local_token,
    )
    problems.install(app)
    for feature in (
        books,
        example,
        experiments,
        policies,
        jobs,
        reports,
        frames,
        evaluations,
        gate,
        committee,
        monitors,
        ledger,
        tokens,
        health,
    ):
        app.include_router(feature.router)
    if not local_token:  # no browser reaches a command's own service
        _add_pages(app)
    return app


def _add_pages(app: FastAPI) -> None:
    from cldd_service import web  # they would slow every local command
    from cldd_service.web import wrong_address

    web.install(app)
    wrong_address.install(app)


def _provider(settings: Settings) -> Provider | None:
    if not settings.oidc_issuer:
        return None
    from cldd_service.api.provider import Provider  # its libraries would slow every local command

    return Provider(settings)
