"""The app behind a socket."""

import socket
from contextlib import suppress

import uvicorn
from fastapi import FastAPI

from cldd_core.errors import Unavailable

GRACE_SECONDS = 5


def run(app: FastAPI, host: str, port: int) -> None:
    class Server(uvicorn.Server):
        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            app.state.service.waiting_room.close()  # or long polls would outlast the grace
            await super().shutdown(sockets)

    config = uvicorn.Config(
        app, host, port, timeout_graceful_shutdown=GRACE_SECONDS, log_config=None, access_log=False
    )
    server = Server(config)
    with suppress(KeyboardInterrupt):
        server.run()
    if not server.started:
        raise Unavailable("The server did not start.", remedy="Its log has the cause.")
