"""Serving on loopback, to this machine's user and not to the sites that they visit."""

from typing import Any

import uvicorn


def same_origin_only(app: Any, port: int) -> Any:
    """Refuse what another site's page sends, also under a name of its own that resolves to this machine.

    Prefect's CORS setting only hides the replies from such a page: the requests would still take effect.
    """
    hosts = {f"{name}:{port}".encode() for name in ("127.0.0.1", "localhost")}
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


def serve_guarded(app: Any, port: int) -> None:
    """Until a signal stops it."""
    uvicorn.run(
        same_origin_only(app, port),
        host="127.0.0.1",
        port=port,
        log_level="warning",
        lifespan="on",
        timeout_graceful_shutdown=3,
    )
