"""Serving on loopback, to this machine's user and not to the sites that they visit."""

import socket
from collections.abc import Callable
from pathlib import Path
from typing import Any

import uvicorn
from starlette.responses import FileResponse, PlainTextResponse, Response

from outsift.flows.guard import same_origin_only
from outsift.service.processes import LOOPBACK

PRIVATE = {
    "Cross-Origin-Resource-Policy": "same-origin",  # a script or image tag sends no Origin for the guard to refuse
    "Referrer-Policy": "same-origin",  # an address can hold a token
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
# A report runs its own script, but as a stranger to this server, and can load and send nothing.
_SANDBOX = {
    "Content-Security-Policy": "sandbox allow-scripts allow-downloads; default-src 'none'; script-src 'unsafe-inline'; "
    "style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"
}
GONE = "This machine has no such result. Its folder may have been moved or deleted."


def result_file(path: Path | None) -> Response:
    """A page to show, or any other file to save."""
    if path is None or not path.is_file():
        return PlainTextResponse(GONE, 404)
    return FileResponse(
        path, headers=PRIVATE | _SANDBOX, filename=None if path.suffix == ".html" else path.name
    )


def serve_guarded(app: Any, port: int, on_listening: Callable[[], None] = lambda: None) -> None:
    """Until a signal stops it."""

    class Server(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            await super().startup(sockets)
            on_listening()

    guarded = same_origin_only(app, port)
    Server(
        uvicorn.Config(
            guarded, LOOPBACK, port, log_level="warning", lifespan="on", timeout_graceful_shutdown=3
        )
    ).run()
