"""Serving the files that runs wrote, so that the dashboards can link to them.

Prefect's server does so too. Beside a team's server it is `python -m outsift.flows.results PORT`.
"""

import sys

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import Route

from outsift.flows.guard import serve_guarded
from outsift.tasks.shelf import shelved_file

_HEADERS = {
    # A report runs its own script, but as a stranger to this server, and can load and send nothing.
    "Content-Security-Policy": "sandbox allow-scripts allow-downloads; default-src 'none'; script-src 'unsafe-inline'; "
    "style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",  # a script or image tag sends no Origin for the guard to refuse
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def _result(request: Request) -> Response:
    path = shelved_file(request.path_params["run"], request.path_params["name"])
    if path is None:
        return PlainTextResponse(
            "This machine has no such result. Its folder may have been moved or deleted.", 404
        )
    return FileResponse(path, headers=_HEADERS, filename=None if path.suffix == ".html" else path.name)


ROUTE = Route("/results/{run:uuid}/{name}", _result)

if __name__ == "__main__":
    serve_guarded(Starlette(routes=[ROUTE]), int(sys.argv[1]))
