"""What commands share: the connection, the `--json` switch, and exit statuses."""

import json
import sys
import traceback
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, closing
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from cldd_core.errors import CLDDError, JobFailed

if TYPE_CHECKING:
    from httpx2 import Response

    from cldd_core.client import Client
    from cldd_core.client.connection import Connection

HELD, BAD_INPUT, FAILED = 1, 2, 3

Document = dict[str, Any]
AsJson = Annotated[bool, typer.Option("--json", help="Print only the API's JSON.")]
Standard = Annotated[str, typer.Option(help="The standard's name.")]


_OPENED = ExitStack()


def close_afterwards(context: typer.Context) -> None:
    context.call_on_close(_OPENED.close)


def run(app: typer.Typer) -> None:
    try:
        app()
    except CLDDError as error:
        if "--json" in sys.argv:
            typer.echo(json.dumps(error.problem()))
        typer.echo(f"error: {printable(error)}", err=True)
        if error.__cause__:
            typer.echo(f"cause: {str(error.__cause__).splitlines()[0]}", err=True)
        sys.exit(FAILED if isinstance(error, JobFailed) or error.status >= 500 else BAD_INPUT)
    except OSError as error:
        typer.echo(f"error: {error}", err=True)
        sys.exit(BAD_INPUT)
    except Exception:
        traceback.print_exc()
        sys.exit(FAILED)  # Python's own status would be 1, which means "held"


def connect(runs_job: bool = False) -> Client:
    """A client whose answers stay the API's JSON: loading their types would slow every command."""
    from cldd_core.client import Client

    class JsonClient(Client):
        def _read(self, kind: str, response: Response) -> Any:
            return response.json()

    return JsonClient(_OPENED.enter_context(_connection(runs_job)))


def _connection(runs_job: bool) -> AbstractContextManager[Connection]:
    from cldd_core.client.connection import Connection

    if remote := Connection.from_environment():
        return closing(remote)
    from cldd_core.settings import Settings
    from cldd_worker.unit_process import start_early

    settings = Settings.from_environment()
    if runs_job and not settings.broker_url:
        start_early(settings)
    from cldd_service.local import local_connection

    return local_connection(settings)


def document(answered: object) -> Document:
    """An answer of the client that `connect` gives."""
    return cast("Document", answered)


def answer(content: object, as_json: bool, show: Callable[[Any], None]) -> Document:
    """Print an answer as JSON or as readable text."""
    if as_json:
        typer.echo(json.dumps(content, separators=(",", ":")))
    else:
        show(content)
    return document(content)


def printable(value: object) -> str:
    """Escape terminal control characters in text that came from users."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(value))


def say(*lines: object) -> None:
    for line in lines:
        typer.echo(printable(line))
