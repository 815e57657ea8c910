"""Commands that run the service itself."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from cldd_core.errors import BadInput

if TYPE_CHECKING:
    from cldd_core.settings import Settings
    from cldd_core.store.database import Database

FIRST_TOKEN_FILE = "admin-token"

commands = typer.Typer()
db = typer.Typer(help="Look after the database.", no_args_is_help=True)
commands.add_typer(db, name="db")

Processes = Annotated[int | None, typer.Option(min=1, help="Worker processes. Default: one a core, up to 8.")]


@commands.command()
def serve(
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8000,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    workers: Processes = None,
) -> None:
    """Run the service, with local workers unless CLDD_BROKER_URL is set."""
    import uvicorn

    from cldd_service.app import create_app

    settings = _settings(workers)
    app = create_app(settings)
    _write_first_token(settings)
    uvicorn.run(app, host=host, port=port, timeout_graceful_shutdown=5)


@commands.command()
def worker(
    concurrency: Processes = None,
    check: Annotated[bool, typer.Option("--check", help="Only check the database and the broker.")] = False,
) -> None:
    """Run a Celery worker on CLDD_BROKER_URL."""
    from cldd_migrations import schema
    from cldd_worker.celery_driver import require_broker, run_worker

    settings = _settings(concurrency)
    if settings.broker_url is None:
        remedy = "Set it to a Redis URL, or let `cldd serve` run its own workers."
        raise BadInput("A worker needs a broker.", field="CLDD_BROKER_URL", remedy=remedy)
    with _database(settings) as database:
        schema.require_current(database)
    if check:
        require_broker(settings)
    else:
        run_worker(settings)


@db.command()
def upgrade() -> None:
    """Create the schema, or bring it up to this release."""
    from cldd_migrations import schema

    with _database(_settings()) as database:
        schema.upgrade(database)
        typer.echo(f"The database is at schema {schema.revision(database)}.")


def _settings(workers: int | None = None) -> "Settings":
    from cldd_core.settings import Settings

    settings = Settings.from_environment()
    return settings.model_copy(update={"workers": workers or settings.workers})


@contextmanager
def _database(settings: "Settings") -> Iterator["Database"]:
    from cldd_core.store.database import Database

    with closing(Database(settings.resolved_database_url())) as database:
        yield database


def _write_first_token(settings: "Settings") -> None:
    from cldd_core.registry import tokens
    from cldd_core.registry.access import LOCAL_ADMIN
    from cldd_core.specs.token import TokenRequest

    with _database(settings) as database:
        if not tokens.has_admin(database):
            path = settings.private_file(FIRST_TOKEN_FILE)
            request = TokenRequest(role="admin", team=LOCAL_ADMIN.team, name="first token")
            path.write_text(tokens.issue(database, LOCAL_ADMIN, request).token + "\n")
            typer.echo(f"The first admin token is in {path}", err=True)
