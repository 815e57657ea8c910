"""Commands that run the service itself."""

import os
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cldd_core.errors import BadInput
from cldd_service.cli.session import HELD, say

if TYPE_CHECKING:
    from cldd_core.settings import Settings
    from cldd_core.store.database import Database

FIRST_TOKEN_FILE = "admin-token"
LONGEST_PAUSE_SECONDS = 5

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
    from cldd_core import logs
    from cldd_service import server
    from cldd_service.app import create_app

    settings = _settings(workers)
    logs.configure(settings.log_level)
    with _database(settings) as database:
        _wait_for(database)
    app = create_app(settings)
    _write_first_token(settings)
    server.run(app, host, port)


@commands.command()
def worker(
    concurrency: Processes = None,
    check: Annotated[bool, typer.Option("--check", help="Only check the database and the broker.")] = False,
) -> None:
    """Run a Celery worker on CLDD_BROKER_URL."""
    from cldd_core import logs
    from cldd_migrations import schema
    from cldd_worker.celery_driver import require_broker
    from cldd_worker.celery_worker import run_worker

    settings = _settings(concurrency)
    if settings.broker_url is None:
        remedy = "Set it to a Redis URL, or let `cldd serve` run its own workers."
        raise BadInput("A worker needs a broker.", field="CLDD_BROKER_URL", remedy=remedy)
    with _database(settings) as database:
        if not check:
            logs.configure(settings.log_level)
            _wait_for(database)
        schema.require_current(database)
        if check:
            require_broker(settings)
        else:
            run_worker(database, settings)


@db.command()
def upgrade() -> None:
    """Create the schema, or bring it up to this release."""
    from cldd_migrations import schema

    with _database(_settings()) as database:
        schema.upgrade(database)
        typer.echo(f"The database is at schema {schema.revision(database)}.")


@db.command()
def backup(file: Annotated[Path, typer.Argument(help="A new file.")]) -> None:
    """Copy the whole database to one file, while the service runs. The file holds every secret: guard it."""
    from cldd_migrations import backup

    with _database(_settings()) as database:
        backup.write(database, file)
    say(f"Wrote {file} ({file.stat().st_size:,} bytes).")


@db.command()
def restore(file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A backup.")]) -> None:
    """Fill an empty database from a backup, and verify it. Exit status 1 if anything in it was altered."""
    from cldd_core.registry import audit
    from cldd_core.registry.access import LOCAL_ADMIN
    from cldd_migrations import backup

    with _database(_settings()) as database:
        backup.restore(file, database)
        found = audit.verify(database, LOCAL_ADMIN)
    say(f"Restored, {'and intact' if found.ok else 'but ALTERED'}.", *found.faults)
    say(f"Head: {found.head.seq}:{found.head.hash}")
    if not found.ok:
        raise typer.Exit(HELD)


def _settings(workers: int | None = None) -> Settings:
    from cldd_core.settings import Settings

    settings = Settings.from_environment()
    return settings.model_copy(update={"workers": workers or settings.workers})


@contextmanager
def _database(settings: Settings) -> Iterator[Database]:
    from cldd_core.store.database import Database

    with closing(Database(settings.resolved_database_url())) as database:
        yield database


def _wait_for(database: Database) -> None:
    """A database server may start later than this process. Waiting would not mend a SQLite file."""
    import logging

    from cldd_core.store.failures import Outage

    pause = 0.5
    while database.engine.dialect.name != "sqlite":
        try:
            with database.read():
                return
        except Outage as outage:
            cause = str(outage.__cause__).partition("\n")[0]
            logging.getLogger(__name__).warning("Waiting for the database at CLDD_DATABASE_URL: %s", cause)
        time.sleep(pause)
        pause = min(2 * pause, LONGEST_PAUSE_SECONDS)


def _write_first_token(settings: Settings) -> None:
    import logging

    from cldd_core.registry import tokens

    def keep(token: str) -> None:
        path = settings.private_file(FIRST_TOKEN_FILE)
        path.chmod(0o600)  # it may be left over from another database
        with path.open("w") as file:
            print(token, file=file, flush=True)
            os.fsync(file.fileno())

    with _database(settings) as database:
        if tokens.issue_first(database, keep):
            logging.getLogger(__name__).info(
                "The first admin token is in %s", settings.home / FIRST_TOKEN_FILE
            )
