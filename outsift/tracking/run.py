"""One MLflow run. It goes through a client of its own, and so leaves a caller's active run alone."""

import json
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Param, RunInfo, RunTag

from outsift.errors import LimitError, OutsiftError
from outsift.tracking.store import AS_MODEL_TRAINING, Store, explained, is_local_file, open_store

_MAX_TAG_LENGTH = 8000  # MLflow's
_PARENT = "mlflow.parentRunId"
_FLOW_RUN = "prefect_run_id"
_DESCRIPTION = "mlflow.note.content"


@dataclass(frozen=True)
class Run:
    """Each method raises an `OutsiftError` where the store fails."""

    store: Store
    experiment_id: str
    id: str
    is_local: bool  # whether its records and its files both stay on this machine

    @classmethod
    def of(cls, store: Store, info: RunInfo) -> "Run":
        """An experiment in a local database can still keep its files in a bucket."""
        return cls(
            store,
            info.experiment_id,
            info.run_id,
            store.is_local and is_local_file(info.artifact_uri),
        )

    @property
    def url(self) -> str:
        """The run's page, or "" where no server shows it."""
        page = f"/#/experiments/{self.experiment_id}/runs/{self.id}{AS_MODEL_TRAINING}"
        return self.store.ui and self.store.ui + page

    def log(
        self,
        params: Mapping[str, Any] | None = None,
        metrics: Mapping[str, float] | None = None,
        tags: Mapping[str, str] | None = None,
    ) -> None:
        """Log in batches. MLflow refuses `@%()=+,[]` in names, so no name may come from the user's table."""
        now = int(time.time() * 1000)
        with explained(self.store.uri):
            self.store.client.log_batch(
                self.id,
                [Metric(name, float(value), now, 0) for name, value in (metrics or {}).items()],
                [Param(name, _as_text(value)) for name, value in (params or {}).items()],
                [RunTag(name, value) for name, value in (tags or {}).items()],
            )

    def describe(self, *paragraphs: str) -> None:
        """Set the Markdown at the top of the run's page."""
        self.log(tags={_DESCRIPTION: "\n\n".join(filter(None, paragraphs))[:_MAX_TAG_LENGTH]})

    def description(self) -> str:
        """What `describe` has set."""
        with explained(self.store.uri):
            return str(self.store.client.get_run(self.id).data.tags.get(_DESCRIPTION, ""))

    def log_dataset(self, name: str, source: str, digest: str, n_rows: int) -> None:
        """MLflow's own digest reads only a table's first rows. Ours is of all of it, cut to MLflow's 36 characters."""
        dataset = Dataset(
            name, digest[:32], "local", json.dumps({"uri": source}), profile=json.dumps({"num_rows": n_rows})
        )
        tags = [InputTag("mlflow.data.context", "training"), InputTag("sha256", digest)]
        with explained(self.store.uri):
            self.store.client.log_inputs(self.id, [DatasetInput(dataset, tags)])

    def log_file(self, path: Path, folder: str | None = None) -> None:
        """Copy a file into the run's artifacts."""
        with explained(self.store.uri):
            self.store.client.log_artifact(self.id, str(path), folder)

    def log_bytes(self, name: str, content: bytes) -> None:
        """Make an artifact that is in no file."""
        with explained(self.store.uri), TemporaryDirectory() as folder:
            Path(folder, name).write_bytes(content)
            self.log_file(Path(folder, name))

    def child(self, name: str) -> "Run":
        """A new run under this one. The caller ends it."""
        with explained(self.store.uri):
            made = self.store.client.create_run(self.experiment_id, run_name=name, tags={_PARENT: self.id})
        return Run.of(self.store, made.info)

    def end(self, status: str = "FINISHED") -> None:
        """Set the final status. Where that is not FINISHED, children that still run get it too."""
        client = self.store.client
        with explained(self.store.uri):
            if status != "FINISHED":
                running = f"tags.`{_PARENT}` = '{self.id}' and attributes.status = 'RUNNING'"
                for child in client.search_runs([self.experiment_id], running):
                    client.update_run(child.info.run_id, status)
            client.set_terminated(self.id, status)


@contextmanager
def start_run(experiment: str, name: str, flow_run_id: str) -> Iterator[Run]:
    """A run that ends FINISHED, or FAILED on an error, or KILLED on Ctrl-C."""
    store = open_store()
    with explained(store.uri):
        made = store.client.create_run(
            store.experiment_id(experiment), run_name=name, tags={_FLOW_RUN: flow_run_id}
        )
    run = Run.of(store, made.info)
    try:
        yield run
    except BaseException as error:
        with suppress(OutsiftError):  # the first error is the one to report
            cause = error.setting if isinstance(error, LimitError) else type(error).__name__
            run.log(tags={"failure": cause})
            run.end("FAILED" if isinstance(error, Exception) else "KILLED")
        raise
    run.end()


def still_running(flow_run_id: str = "") -> dict[str, Run]:
    """The runs that have not ended, by the id of their flow run: all of them, or that one's."""
    store, which = open_store(), f"= '{flow_run_id}'" if flow_run_id else "!= ''"
    with explained(store.uri):
        experiments = [found.experiment_id for found in store.client.search_experiments()]
        found = store.client.search_runs(
            experiments, f"attributes.status = 'RUNNING' and tags.{_FLOW_RUN} {which}"
        )
    return {run.data.tags[_FLOW_RUN]: Run.of(store, run.info) for run in found}


def _as_text(value: Any) -> str:
    return ", ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
