"""Tying a flow run to its MLflow run, and both to the results."""

import logging
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

from prefect import get_run_logger
from prefect.artifacts import create_link_artifact, create_markdown_artifact
from prefect.runtime import flow_run
from prefect.settings import get_current_settings

from outsift.config.clean import CleanConfig
from outsift.config.serve import ServeConfig
from outsift.config.study import StudyConfig
from outsift.environment import redacted, running_service
from outsift.errors import OutsiftError
from outsift.report.markdown import escaped
from outsift.report.summary import Links
from outsift.tasks.origin import in_the_users_words
from outsift.tasks.orphans import alive, close_orphans
from outsift.tasks.prefect_api import on_own_server
from outsift.tasks.shelf import REVIEW, shelve
from outsift.text import printable
from outsift.tracking.run import Run, start_run
from outsift.version import VERSION

logger = logging.getLogger(__name__)

_MAIN_FILES = ("report", "cleaned", "removed", "review")
_UNTIL_SERVED = (
    f"http://127.0.0.1:{ServeConfig.checked().prefect_port}"  # `serve` puts its own port in as it starts
)


@contextmanager
def tracked_run(config: CleanConfig | StudyConfig) -> Iterator[Run]:
    """Inside a flow: an MLflow run of the same name, which ends as the flow does. Each links to the other."""
    with (
        in_the_users_words(type(config)),
        alive(flow_run.id),
        start_run(config.experiment, flow_run.name, flow_run.id) as run,
    ):
        logger.info("Logging to MLflow at %s", run.store.uri)
        run.log(
            params=config.model_dump(),
            tags={"outsift_version": VERSION, "prefect_url": links_of(run).prefect_url},
        )
        _describe(run)
        if run.url:
            create_link_artifact(run.url, "MLflow run", key="mlflow-run")
        close_orphans()
        yield run


def links_of(run: Run) -> Links:
    """Where the current flow run and `run` can be seen."""
    has_dashboard = not on_own_server() or (
        (service := running_service()) and get_current_settings().api.url == f"{service.prefect}/api"
    )
    return Links(
        run.id, run.store.uri, run.url, flow_run.id, redacted(flow_run.ui_url or "") if has_dashboard else ""
    )


def publish_results(key: str, overview: str, run: Run, folder: Path) -> None:
    """Lead from both dashboards to a finished folder. `overview` must hold only settings and aggregates."""
    names = sorted(shelve(flow_run.id, folder), key=_rank)
    address = service.results if (service := running_service()) else ""
    where = printable(f"{folder} on {socket.gethostname()}")

    def places(base: str | None) -> str:
        links = [] if base is None else [f"[{escaped(name)}]({_link(base, name)})" for name in names]
        if base is not None and "rows.parquet" in names:
            links.insert(0, f"[Review the rows]({_link(base, REVIEW)})")
        return f"{' · '.join(links)}\n\nThe results are in {escaped(where)}.".strip()

    log = get_run_logger()
    log.info("The results are in %s", where)
    for name in filter(lambda name: address and _rank(name) < len(_MAIN_FILES), names):
        log.info("%s: %s", name, _link(address, name))
    # outsift's own Prefect hands out the files itself, so there a link needs no port.
    in_prefect = places("" if on_own_server() else address or None)
    to_mlflow = f"[MLflow run]({run.url})" if run.url else f"MLflow run `{run.id}`"
    create_markdown_artifact(
        f"{in_prefect}\n\n{overview}\n\n{to_mlflow}",
        key=key,
        description="The outcome, the report and the files",
    )
    with results_are_safe(folder):
        run.log(tags={"results_folder": str(folder)})
        _describe(run, places(address or (_UNTIL_SERVED if run.store.is_own else None)), overview)


def _rank(name: str) -> int:
    stem = name.partition(".")[0]
    return _MAIN_FILES.index(stem) if stem in _MAIN_FILES else len(_MAIN_FILES)


def _link(base: str, name: str) -> str:
    return f"{base}/results/{flow_run.id}/{quote(name)}"


def _describe(run: Run, *paragraphs: str) -> None:
    back = links_of(run).prefect_url
    run.describe(*paragraphs[:1], back and f"[Prefect run]({back})", *paragraphs[1:])


@contextmanager
def results_are_safe(folder: Path) -> Iterator[None]:
    """Around the steps that follow the writing: if one fails, say that the results are there all the same."""
    try:
        yield
    except OutsiftError as error:
        raise OutsiftError(f"{error}\nThe results themselves are complete, in {folder}.") from None
