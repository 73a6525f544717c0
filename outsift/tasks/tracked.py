"""Tying a flow run to its MLflow run."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from prefect.artifacts import create_link_artifact, create_markdown_artifact
from prefect.runtime import deployment, flow_run
from prefect.settings import get_current_settings

from outsift.environment import is_own_prefect, redacted, running_service
from outsift.errors import OutsiftError
from outsift.report.summary import Links
from outsift.tasks.orphans import alive, close_orphans
from outsift.tracking.run import Run, start_run
from outsift.version import VERSION

logger = logging.getLogger(__name__)


@contextmanager
def tracked_run(experiment: str, params: Mapping[str, Any]) -> Iterator[Run]:
    """Inside a flow: an MLflow run of the same name, which ends as the flow does. Each links to the other."""
    with start_run(experiment, flow_run.name) as run, alive(flow_run.id, run.id):
        links = links_of(run)
        logger.info("Logging to MLflow at %s", run.store.uri)
        tags = {
            "outsift_version": VERSION,
            "prefect_run_id": links.prefect_run_id,
            "prefect_url": links.prefect_url,
        }
        if links.prefect_url:
            tags["mlflow.note.content"] = f"[Prefect run]({links.prefect_url})"
        run.log(params=params, tags=tags)
        if run.url:
            create_link_artifact(run.url, "MLflow run", key="mlflow-run")
        close_orphans()
        yield run


def links_of(run: Run) -> Links:
    """Where the current flow run and `run` can be seen."""
    api = get_current_settings().api.url
    has_dashboard = not is_own_prefect(api) or (
        (service := running_service()) and api == f"{service.prefect}/api"
    )
    return Links(
        run.id, run.store.uri, run.url, flow_run.id, redacted(flow_run.ui_url or "") if has_dashboard else ""
    )


def from_deployment() -> bool:
    """Whether a schedule or the dashboard started this run. Such runs share one `out`, so each makes a folder in it."""
    return deployment.id is not None


def publish_overview(key: str, markdown: str, run: Run) -> None:
    """Show a summary on the flow run's page. It must hold only settings and aggregates."""
    link = f"[MLflow run]({run.url})" if run.url else f"MLflow run `{run.id}`"
    create_markdown_artifact(f"{markdown}\n\n{link}", key=key)


@contextmanager
def results_are_safe(folder: Path) -> Iterator[None]:
    """Around the steps that follow the writing: if one fails, say that the results are there all the same."""
    try:
        yield
    except OutsiftError as error:
        raise OutsiftError(f"{error}\nThe results themselves are complete, in {folder}.") from None
