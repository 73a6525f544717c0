"""Logging the retrained classifier as an MLflow model."""

from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

import mlflow.sklearn
import numpy as np
from mlflow.entities import LoggedModelOutput
from mlflow.models import Model, ModelSignature
from mlflow.types import ColSpec, Schema, TensorSpec
from mlflow.types.schema import AnyType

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
    # With fixed types MLflow would refuse good rows: whole numbers in a column of floats, or a column of gaps.
    inputs = Schema([ColSpec(AnyType(), name) for name in model.rows.schema.names])  # type: ignore[no-untyped-call]
    labels = np.array(model.classes).dtype
    outputs = Schema([TensorSpec(np.dtype(str) if labels.kind == "U" else labels, (-1,))])
    client, params = run.store.client, {"classifier": classifier, "training_rows": str(n_rows)}
    with explained(run.store.uri), TemporaryDirectory() as folder:
        logged = client.create_logged_model(run.experiment_id, "model", run.id, params=params)
        mlflow.sklearn.save_model(
            model,
            folder,
            mlflow_model=Model(logged.artifact_location, run.id, model_id=logged.model_id),
            signature=ModelSignature(inputs, outputs),
            serialization_format="cloudpickle",
            code_paths=[str(_PACKAGE)],
            pip_requirements=[f"{name}=={version(name)}" for name in _REQUIREMENTS],
        )
        client.log_model_artifacts(logged.model_id, folder)
        client.finalize_logged_model(logged.model_id, "READY")
        client.log_outputs(run.id, [LoggedModelOutput(logged.model_id, 0)])
    run.log(tags={"model_classifier": classifier})
