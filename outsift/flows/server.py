"""Prefect's server as outsift runs it.

This is the one module that uses the insides of that server.
"""

from typing import Any

from prefect.server.api.server import create_app
from prefect.server.database.configurations import AioSqliteConfiguration
from prefect.server.database.dependencies import set_database_config
from prefect.settings import get_current_settings


class _WritersWait(AioSqliteConfiguration):
    """Every transaction takes SQLite's write lock as it begins, and so waits its turn.

    One that reads first, as a submission from the form does, fails at once if another has written in between.
    """

    def begin_transaction(self, session: Any, with_for_update: bool = False) -> Any:
        return super().begin_transaction(session, with_for_update=True)


def prefect_app(temporary: bool) -> Any:
    """A temporary server has neither the dashboard nor the scheduler."""
    database = get_current_settings().server.database.connection_url
    if database and (url := database.get_secret_value()).startswith("sqlite"):
        set_database_config(_WritersWait(connection_url=url))
    return create_app(ephemeral=temporary, final=True)
