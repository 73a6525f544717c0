"""The deployments: one of each flow to start from the dashboard, and one per schedule."""

from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from prefect import Flow
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.responses import DeploymentResponse
from prefect.client.schemas.schedules import IntervalSchedule
from prefect.deployments.runner import RunnerDeployment
from prefect.exceptions import ObjectNotFound
from prefect.schedules import Cron, Interval
from prefect.types.entrypoint import EntrypointType

from outsift.config.cron import PlainCron
from outsift.config.serve import Schedule, ServeConfig
from outsift.errors import InputError
from outsift.flows import clean_flow, ownership, study_flow
from outsift.flows.connection import connected
from outsift.tasks.origin import SCHEDULED_TAG, schedule_name


def hand_to_pool(config: ServeConfig) -> list[str]:
    """Register the deployments on a work pool, and return their names."""
    with connected() as client:
        try:
            client.read_work_pool(config.work_pool)
        except ObjectNotFound:
            raise InputError(
                f"There is no work pool {config.work_pool!r}. Create it with: prefect work-pool create --type process"
            ) from None
        return register(client, config, RunnerDeployment.apply)


def register(
    client: SyncPrefectClient, config: ServeConfig, apply: Callable[[RunnerDeployment], Any]
) -> list[str]:
    """Make this home's deployments those of `config`, and return their names. Others' are left alone."""
    earlier = ownership.outsift_deployments(client)
    wanted: list[tuple[Flow[..., Any], Schedule | None]] = [(clean_flow, None), (study_flow, None)]
    wanted += [(clean_flow if schedule.clean else study_flow, schedule) for schedule in config.schedules]
    names, ids = [], set()
    for flow, schedule in wanted:
        name = schedule.name if schedule else flow.name
        before = _predecessor(earlier, flow, schedule, config.work_pool)
        if before and not before.work_pool_name:
            client.pause_deployment(before.id)  # which drops the runs that fell due since a kill
        deployment = _deployment(
            flow, before.name if before else ownership.new_name(name), config, schedule, before
        )
        ids.add(apply(deployment))
        names.append(deployment.full_name)
        if before and schedule:
            _make_up_a_missed_run(client, before, schedule)
    for found in earlier:
        if (
            found.id not in ids
            and ownership.is_ours(found)
            and ownership.runs_from_here(found, config.work_pool)
        ):
            client.delete_deployment(found.id)
    return names


def _predecessor(
    earlier: list[DeploymentResponse], flow: Flow[..., Any], schedule: Schedule | None, work_pool: str
) -> DeploymentResponse | None:
    """The deployment to update, so that its runs, its clock and the automations on it stay."""
    key = f"{flow.fn.__module__}.{flow.fn.__name__}", schedule.name if schedule else flow.name
    source = schedule.clean.source if schedule and schedule.clean else None
    namesakes = [found for found in earlier if (found.entrypoint, schedule_name(found.name)) == key]
    inherited = (found for found in namesakes if ownership.can_take_over(found, work_pool, source))
    return next(filter(ownership.is_ours, namesakes), None) or next(inherited, None)


def _deployment(
    flow: Flow[..., Any],
    name: str,
    config: ServeConfig,
    schedule: Schedule | None,
    before: DeploymentResponse | None,
) -> RunnerDeployment:
    options: dict[str, Any] = {}
    if schedule:
        options["parameters"] = {"config": schedule.clean or schedule.study}
        if schedule.interval:
            options["schedule"] = Interval(schedule.interval, _anchor(before), schedule.timezone)
        else:
            cron = PlainCron.parse(str(schedule.cron))
            options["schedule"] = Cron(cron.line, schedule.timezone, cron.day_or)
    deployment = RunnerDeployment.from_flow(
        flow,
        name,
        paused=False,
        tags=ownership.tags(),
        # The default entry point is a file's path, which would depend on the working folder.
        entrypoint_type=EntrypointType.MODULE_PATH,
        # A worker would otherwise run the flow in a temporary folder, and delete the results with it.
        job_variables={"working_dir": str(Path.cwd())} if config.work_pool else None,
        **options,
    )
    deployment.work_pool_name = (
        config.work_pool or None
    )  # given to `from_flow`, None would keep an earlier pool
    return deployment


def _anchor(before: DeploymentResponse | None) -> datetime | None:
    """When the clock of an interval was first started."""
    clocks = [each.schedule for each in before.schedules] if before else []
    return next((clock.anchor_date for clock in clocks if isinstance(clock, IntervalSchedule)), None)


def _make_up_a_missed_run(client: SyncPrefectClient, before: DeploymentResponse, schedule: Schedule) -> None:
    """A laptop may be off whenever an interval ends, so a whole interval without a run starts one."""
    anchor, now = _anchor(before), datetime.now(UTC)
    if not (schedule.interval and anchor and anchor < now - schedule.interval and before.schedules[0].active):
        return
    lately = FlowRunFilter.model_validate(
        {
            "deployment_id": {"any_": [before.id]},
            "tags": {"all_": [SCHEDULED_TAG]},
            "expected_start_time": {"after_": now - schedule.interval, "before_": now},
        }
    )
    if not client.read_flow_runs(flow_run_filter=lately, limit=1):
        client.create_flow_run_from_deployment(before.id, tags=[SCHEDULED_TAG])
