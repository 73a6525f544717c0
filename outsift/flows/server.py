"""Prefect's server as outsift runs it: `python -m outsift.flows.server PORT [--temporary]`.

This is the one module that uses the insides of that server.
"""

import sys
from typing import Any

from prefect.server.api.server import create_app
from prefect.server.database.configurations import AioSqliteConfiguration
from prefect.server.database.dependencies import set_database_config
from prefect.settings import get_current_settings

from outsift.flows.guard import serve_guarded
from outsift.flows.results import ROUTE


class _WritersWait(AioSqliteConfiguration):
    """Every transaction takes SQLite's write lock as it begins, and so waits its turn.

    One that reads first, as a submission from the form does, fails at once if another has written in between.
    """

    def begin_transaction(self, session: Any, with_for_update: bool = False) -> Any:
        return super().begin_transaction(session, with_for_update=True)


def main(port: int, temporary: bool) -> None:
    """Serve on loopback. A temporary server has neither the dashboard nor the scheduler."""
    database = get_current_settings().server.database.connection_url
    if database and (url := database.get_secret_value()).startswith("sqlite"):
        set_database_config(_WritersWait(connection_url=url))
    app = create_app(ephemeral=temporary, final=True)
    app.router.routes.insert(0, ROUTE)  # the dashboard answers every path that is left
    serve_guarded(app, port)


if __name__ == "__main__":
    main(int(sys.argv[1]), "--temporary" in sys.argv)
