"""The deployments, and the process that runs them: `python -m outsift.flows.deployments`."""

import logging
import os
import sys
import threading
import time
from pathlib import Path
from typing import Any

from prefect import Flow, get_client, serve
from prefect.client.schemas.filters import DeploymentFilter, DeploymentFilterTags
from prefect.deployments.runner import RunnerDeployment
from prefect.exceptions import ObjectNotFound
from prefect.schedules import Cron, Interval
from prefect.settings import get_current_settings
from prefect.types.entrypoint import EntrypointType

from outsift.config.serve import Schedule, ServeConfig
from outsift.environment import is_own_prefect, redacted
from outsift.errors import InputError
from outsift.flows import clean_flow, study_flow
from outsift.flows.connection import connected
from outsift.tasks.orphans import close_orphans

logger = logging.getLogger(__name__)

_TAG = "outsift"
_SECONDS_BETWEEN_SWEEPS = 15


def deployments(config: ServeConfig) -> list[RunnerDeployment]:
    """One of each flow to start from the dashboard, and one per schedule."""
    by_hand = [_deployment(flow, flow.name, config) for flow in (clean_flow, study_flow)]
    return by_hand + [_scheduled(schedule, config) for schedule in config.schedules]


def _scheduled(schedule: Schedule, config: ServeConfig) -> RunnerDeployment:
    when = (
        Interval(schedule.interval, timezone=schedule.timezone)
        if schedule.interval
        else Cron(str(schedule.cron), timezone=schedule.timezone)
    )
    flow, settings = (clean_flow, schedule.clean) if schedule.clean else (study_flow, schedule.study)
    return _deployment(flow, schedule.name, config, schedule=when, parameters={"config": settings})


def _deployment(flow: Flow[..., Any], name: str, config: ServeConfig, **options: Any) -> RunnerDeployment:
    # The default entry point is a file's path, which would depend on the working folder.
    return RunnerDeployment.from_flow(
        flow,
        name,
        tags=[_TAG],
        work_pool_name=config.work_pool or None,
        entrypoint_type=EntrypointType.MODULE_PATH,
        # A worker would otherwise run the flow in a temporary folder, and delete the results with it.
        job_variables={"working_dir": str(Path.cwd())} if config.work_pool else None,
        **options,
    )


def register(config: ServeConfig) -> list[RunnerDeployment]:
    """Create or update the deployments on the server."""
    with connected(), get_client(sync_client=True) as client:
        try:
            if config.work_pool:
                client.read_work_pool(config.work_pool)
        except ObjectNotFound:
            raise InputError(
                f"There is no work pool {config.work_pool!r}. Create it with: prefect work-pool create --type process"
            ) from None
        wanted = deployments(config)
        ids = [deployment.apply() for deployment in wanted]
        # On a team's server, the other deployments may be a colleague's.
        if is_own_prefect(get_current_settings().api.url):
            ours = DeploymentFilter(tags=DeploymentFilterTags(all_=[_TAG]))
            for old in client.read_deployments(deployment_filter=ours):
                if old.id not in ids:
                    client.delete_deployment(old.id)
    return wanted


def _sweep() -> None:
    while True:
        try:
            close_orphans()
        except Exception as error:  # a server that is away now may be back for the next sweep
            logger.warning("Could not look for killed runs: %s", redacted(str(error)))
        time.sleep(_SECONDS_BETWEEN_SWEEPS)


def main(config: ServeConfig, ready_line: str) -> None:
    """Register the deployments, say so on standard output, and run them until stopped."""
    wanted = register(config)
    threading.Thread(target=_sweep, daemon=True).start()
    os.write(1, f"{ready_line}\n".encode())
    # Pausing the schedules on the way out keeps runs from piling up while nothing is there to run them.
    serve(*wanted, limit=config.max_runs, print_starting_message=False, pause_on_shutdown=True)


if __name__ == "__main__":
    main(ServeConfig.model_validate_json(sys.argv[1]), sys.argv[2])
