"""Prefect's server, with the results beside it: `python -m outsift.service.dashboard PORT [--temporary]`."""

import sys

from outsift.garbage import collecting_rarely, skip_last_collection

if __name__ == "__main__":
    skip_last_collection()
    with collecting_rarely():
        from outsift.flows.server import prefect_app
        from outsift.service.guard import serve_guarded
        from outsift.service.results import results_route

        app = prefect_app(temporary="--temporary" in sys.argv)
    app.router.routes.insert(0, results_route())  # the dashboard answers every path that is left
    serve_guarded(app, int(sys.argv[1]))
