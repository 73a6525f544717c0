"""Serving on loopback, to this machine's user and not to the sites that they visit."""

import socket
from collections.abc import Callable
from pathlib import Path
from typing import Any

import uvicorn
from starlette.responses import FileResponse, PlainTextResponse, Response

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
_GONE = "This machine has no such result. Its folder may have been moved or deleted."


def same_origin_only(app: Any, port: int) -> Any:
    """Refuse what another site's page sends, also under a name of its own that resolves to this machine.

    Prefect's CORS setting only hides the replies from such a page: the requests would still take effect.
    """
    hosts = {f"{name}:{port}".encode() for name in (LOOPBACK, "localhost")}
    origins = {None, *(b"http://" + host for host in hosts)}

    async def guarded(scope: Any, receive: Any, send: Any) -> None:
        headers = dict(scope.get("headers", ()))
        if scope["type"] == "lifespan" or (
            headers.get(b"host") in hosts and headers.get(b"origin") in origins
        ):
            await app(scope, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            await send({"type": "http.response.start", "status": 403})
            await send({"type": "http.response.body", "body": b"Requests from other sites are refused."})

    return guarded


def result_file(path: Path | None) -> Response:
    """A page to show, or any other file to save."""
    if path is None or not path.is_file():
        return PlainTextResponse(_GONE, 404)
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
