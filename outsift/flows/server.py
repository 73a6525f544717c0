"""Prefect's server as outsift runs it: `python -m outsift.flows.server PORT [--temporary]`."""

import sys
from typing import Any

import uvicorn
from prefect.server.api.server import create_app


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


def main(port: int, temporary: bool) -> None:
    """Serve on loopback. A temporary server has neither the dashboard nor the scheduler."""
    app = same_origin_only(create_app(ephemeral=temporary, final=True), port)
    uvicorn.run(
        app, host="127.0.0.1", port=port, log_level="warning", lifespan="on", timeout_graceful_shutdown=3
    )


if __name__ == "__main__":
    main(int(sys.argv[1]), "--temporary" in sys.argv)
