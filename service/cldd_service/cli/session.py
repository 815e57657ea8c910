"""What commands share: the connection, the `--json` switch, and exit statuses."""

import json
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cldd_core.errors import CLDDError, JobFailed

if TYPE_CHECKING:
    from httpx2 import Response

    from cldd_core.connection import Connection

HELD, BAD_INPUT, FAILED = 1, 2, 3

Document = dict[str, Any]
AsJson = Annotated[bool, typer.Option("--json", help="Print only the API's JSON.")]
Standard = Annotated[str, typer.Option(help="The standard's name.")]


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


@contextmanager
def connect(runs_job: bool = False) -> Iterator["Connection"]:
    from cldd_core.connection import Connection

    if remote := Connection.from_environment():
        with closing(remote):
            yield remote
        return

    from cldd_core.settings import Settings
    from cldd_worker.unit_process import start_early

    settings = Settings.from_environment()
    if runs_job and not settings.broker_url:
        start_early(settings)

    from cldd_service.local import local_connection

    with local_connection(settings) as local:
        yield local


def answer(response: "Response", as_json: bool, show: Callable[[Any], None]) -> Any:
    """Print a response for a program or for a person, and return its content."""
    content = response.json()
    if as_json:
        typer.echo(response.content)
    else:
        show(content)
    return content


def printable(value: object) -> str:
    """Users' text with anything that a terminal would obey spelt out."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(value))


def say(*lines: object) -> None:
    for line in lines:
        typer.echo(printable(line))
