"""One MLflow run. It goes through a client of its own, and so leaves a caller's active run alone."""

import json
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Param, RunTag

from outsift.errors import OutsiftError, TooManyFlaggedError
from outsift.tracking.store import Store, explained, open_store

_PARENT = "mlflow.parentRunId"


@dataclass(frozen=True)
class Run:
    """Each method raises an `OutsiftError` where the store fails."""

    store: Store
    experiment_id: str
    id: str

    @property
    def url(self) -> str:
        """The run's page, or "" where no server shows it."""
        page = f"/#/experiments/{self.experiment_id}/runs/{self.id}?workflowType=machine_learning"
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
        return Run(self.store, self.experiment_id, made.info.run_id)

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
def start_run(experiment: str, name: str) -> Iterator[Run]:
    """A run that ends FINISHED, or FAILED on an error, or KILLED on Ctrl-C."""
    store = open_store()
    with explained(store.uri):
        experiment_id = store.experiment_id(experiment)
        run = Run(store, experiment_id, store.client.create_run(experiment_id, run_name=name).info.run_id)
    try:
        yield run
    except BaseException as error:
        with suppress(OutsiftError):  # the first error is the one to report
            run.log(
                tags={
                    "failure": "fail_above"
                    if isinstance(error, TooManyFlaggedError)
                    else type(error).__name__
                }
            )
            run.end("FAILED" if isinstance(error, Exception) else "KILLED")
        raise
    run.end()


def end_if_running(run_id: str) -> None:
    """Mark as KILLED a run whose process died."""
    store = open_store()
    with explained(store.uri):
        info = store.client.get_run(run_id).info
    if info.status == "RUNNING":
        Run(store, info.experiment_id, run_id).end("KILLED")


def _as_text(value: Any) -> str:
    return ", ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
