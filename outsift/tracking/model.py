"""Logging the retrained classifier or regressor as an MLflow model."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

import mlflow.sklearn
import numpy as np
from mlflow.entities import LoggedModelOutput
from mlflow.models import Model, ModelSignature
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository
from mlflow.types import ColSpec, Schema, TensorSpec
from mlflow.types.schema import AnyType

from outsift.data.columns.spec import ColumnSpec
from outsift.learners.row_model import RowModel
from outsift.tracking.run import Run
from outsift.tracking.store import explained

# The model carries outsift's own code, so that restoring its environment never asks an index for that name.
_PACKAGE = Path(__file__).parents[1]
_REQUIREMENTS = (
    "cloudpickle",
    "joblib",
    "numba",
    "numpy",
    "pandas",
    "pyarrow",
    "pydantic",
    "pyyaml",
    "scikit-learn",
)


def log_model(run: Run, model: RowModel, classifier: str, n_rows: int) -> None:
    """It loads as `runs:/RUN_ID/model`."""
    assert isinstance(model.rows, ColumnSpec)  # `RawRows` is only ever read
    # With fixed types MLflow would refuse good rows: whole numbers in a column of floats, or a column of gaps.
    inputs = Schema([ColSpec(AnyType(), name) for name in model.rows.inputs])  # type: ignore[no-untyped-call]
    labels = np.array(model.classes).dtype if model.classes else np.dtype(np.float64)
    outputs = Schema([TensorSpec(np.dtype(str) if labels.kind == "U" else labels, (-1,))])
    with _logged(run, {"classifier": classifier, "training_rows": str(n_rows)}) as (folder, identity):
        mlflow.sklearn.save_model(
            model,
            folder,
            mlflow_model=identity,
            signature=ModelSignature(inputs, outputs),
            serialization_format="cloudpickle",
            code_paths=[str(_PACKAGE)],
            pip_requirements=[f"{name}=={version(name)}" for name in _REQUIREMENTS],
        )


def copy_model(run: Run, model_id: str) -> None:
    """Give the run another's model. MLflow finds `runs:/RUN_ID/model` only among those that the run itself logged."""
    with explained(run.store.uri):
        earlier = run.store.client.get_logged_model(model_id)
    with _logged(run, earlier.params) as (folder, identity):
        tracking_uri = run.store.client.tracking_uri
        get_artifact_repository(earlier.artifact_location, tracking_uri).download_artifacts("", folder)  # type: ignore[no-untyped-call]
        copied = Model.load(folder)
        copied.artifact_path, copied.run_id, copied.model_id = (
            identity.artifact_path,
            run.id,
            identity.model_id,
        )
        copied.save(Path(folder, "MLmodel"))


@contextmanager
def _logged(run: Run, params: dict[str, str]) -> Iterator[tuple[str, Model]]:
    """A folder to save a model into, and the ids that it is to carry."""
    client = run.store.client
    with explained(run.store.uri), TemporaryDirectory() as folder:
        logged = client.create_logged_model(run.experiment_id, "model", run.id, params=params)
        yield folder, Model(logged.artifact_location, run.id, model_id=logged.model_id)
        client.log_model_artifacts(logged.model_id, folder)
        client.finalize_logged_model(logged.model_id, "READY")
        client.log_outputs(run.id, [LoggedModelOutput(logged.model_id, 0)])
    run.log(tags={"model_classifier": params["classifier"]})
