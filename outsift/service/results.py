"""Serving the files that runs wrote, and the way to their reviews, so that the dashboards can link to them.

Prefect's server does so too. Beside a team's server it is `python -m outsift.service.results PORT`.
"""

import sys

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from outsift.service.guard import result_file, serve_guarded
from outsift.service.review.launcher import Launcher
from outsift.tasks.shelf import REVIEW, shelved_file


def results_route() -> Route:
    launcher = Launcher()

    def result(request: Request) -> Response:
        run, name = request.path_params["run"], request.path_params["name"]
        if name == REVIEW and (rows := shelved_file(run, "rows.parquet")):
            return launcher.lead_to(run, rows.parent)
        return result_file(shelved_file(run, name))

    return Route("/results/{run:uuid}/{name}", result)


if __name__ == "__main__":
    serve_guarded(Starlette(routes=[results_route()]), int(sys.argv[1]))
