"""`outsift serve`."""

import os
import signal
from contextlib import suppress
from pathlib import Path

from outsift.config.serve import ServeConfig
from outsift.errors import InputError
from outsift.home import home
from outsift.service.stack import serving
from outsift.text import printable


def run(config: ServeConfig) -> None:
    """Serve until Ctrl-C or SIGTERM, either of which is a normal end."""
    os.environ.setdefault("MLFLOW_LOGGING_LEVEL", "WARNING")
    if config.work_pool:
        _hand_to_pool(config)
        return
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    print("Starting. This takes some seconds.", flush=True)
    with suppress(KeyboardInterrupt), serving(config) as stack:
        lines = [
            f"Prefect: {stack.prefect}/deployments",
            f"MLflow:  {stack.mlflow}",
            f"Logs:    {home() / 'logs'}",
        ]
        lines += [
            f"Schedule {schedule.name}: {schedule.cron or f'every {schedule.interval}'} ({schedule.timezone})"
            for schedule in config.schedules
        ]
        print(
            *lines,
            f"Relative paths start at {printable(str(Path.cwd()))}. Press Ctrl-C to stop.",
            sep="\n",
            flush=True,
        )
        stack.watch()


def _hand_to_pool(config: ServeConfig) -> None:
    if not os.environ.get("PREFECT_API_URL"):
        raise InputError(
            "A work pool lives on your team's Prefect server. Set PREFECT_API_URL to its address."
        )
    from outsift.flows.deployments import hand_to_pool

    for name in hand_to_pool(config):
        print(f"{name} runs on the work pool {printable(config.work_pool)}.")
