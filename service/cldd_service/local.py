"""The whole service inside the calling process, for when no service is running."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager

from starlette.testclient import TestClient

from cldd_core.client.connection import Connection
from cldd_core.settings import Settings
from cldd_service.app import create_app


@contextmanager
def local_connection(settings: Settings | None = None) -> Iterator[Connection]:
    """The same app and workers as `cldd serve`, called as the admin, with no socket."""
    token = secrets.token_urlsafe()
    app = create_app(settings or Settings.from_environment(), local_token=token)
    # Despite its name, this is Starlette's general way of calling an app in process.
    with TestClient(app, headers={"Authorization": f"Bearer {token}"}) as http:
        yield Connection(http)
