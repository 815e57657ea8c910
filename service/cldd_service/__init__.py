"""The HTTP service and the `cldd` command."""

import atexit
from contextlib import ExitStack
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cldd_core.client import Client


def connect() -> Client:
    """A client of the service at CLDD_URL or, without one, of the same service run inside this process."""
    from cldd_core.client import Client
    from cldd_core.client.connection import Connection

    if remote := Connection.from_environment():
        return Client(remote)

    from cldd_service.local import local_connection

    running = ExitStack()
    atexit.register(running.close)  # a notebook never leaves a `with` block
    return Client(running.enter_context(local_connection()), on_close=running.close)
