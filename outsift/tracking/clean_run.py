"""What a `clean` run logs. The names are the same in every run, so that MLflow can compare any two."""

import re
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from mlflow.exceptions import MlflowException

from outsift.checks.drift import KINDS as DRIFT_KINDS
from outsift.environment import set_defaults
from outsift.evaluation.verdict import MEAN
from outsift.report.summary import Summary
from outsift.tracking.model import copy_model
from outsift.tracking.run import Run
from outsift.tracking.store import explained

_FILES_WITH_CELLS = ("report.html", "rows.parquet", "cells.parquet")
_MAX_DRIFTS = 100
HEAT_MAP = "proximity.png"


def log_outcome(run: Run, summary: Summary, folder: Path, with_rows: bool) -> None:
    """Log the dataset, the metrics and the files; those that hold cells or ids only `with_rows`."""
    run.log_dataset(summary.name, summary.settings["source"], summary.input_digest, summary.n_rows)
    run.log(
        metrics=metrics_of(summary),
        tags={"verdict": summary.verdict, "task": summary.task, "input_digest": summary.input_digest},
    )
    run.log_bytes("summary.json", (summary if with_rows else summary.without_cells()).to_json())
    # The rows of a table of many parts would fill the store.
    for name in _FILES_WITH_CELLS[: 1 if summary.n_parts else None] if with_rows else ():
        run.log_file(folder / name)


def can_repeat(run: Run, earlier_id: str, with_model: bool) -> bool:
    """Whether the store still has all that a repeat would take from the earlier run."""
    try:
        models = [run.store.client.get_logged_model(each) for each in _model_ids(run, earlier_id)]
        files = [file.path for file in run.store.client.list_artifacts(earlier_id)]
    except MlflowException:
        return False
    return HEAT_MAP in files and bool(models) == with_model


def log_again(run: Run, earlier_id: str) -> None:
    """Copy what only a computation could give: the heat map and the model."""
    client = run.store.client
    set_defaults({"MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false"})  # it would draw over outsift's own
    with explained(run.store.uri), TemporaryDirectory() as folder:
        run.log_file(Path(client.download_artifacts(earlier_id, HEAT_MAP, folder)))
        for model_id in _model_ids(run, earlier_id):
            copy_model(run, model_id)


def _model_ids(run: Run, earlier_id: str) -> list[str]:
    outputs = run.store.client.get_run(earlier_id).outputs
    return [output.model_id for output in outputs.model_outputs] if outputs else []


def metrics_of(summary: Summary) -> dict[str, float]:
    """Counts, then gains as shares: `accuracy_gain`, `random.accuracy_gain`, `j48.accuracy_gain` and so on."""
    metrics: dict[str, float] = {
        "n_rows": summary.n_rows,
        "n_flagged": summary.n_flagged,
        "n_removed": summary.n_removed,
        "flagged_share": summary.n_flagged / summary.n_rows,
        "removed_share": summary.n_removed / summary.n_rows,
        "n_suspect_cells": summary.n_cells,
        **dict(zip(("target_mean", "target_mean_cleaned"), summary.means or (), strict=False)),
        **{f"n_{kind}": n for kind, n in summary.kinds.items()},
    }
    if summary.reference:  # a zero too, so that a schedule's runs make a line
        kinds = Counter(own.kind for own in summary.drifts)
        metrics |= {"n_drifts": len(summary.drifts), **{f"drift.{kind}": kinds[kind] for kind in DRIFT_KINDS}}
        metrics |= {
            f"drift.{own.kind}.{_as_key(own.column)}": own.size for own in summary.drifts[:_MAX_DRIFTS]
        }
    if summary.test:
        metrics |= {"test.n_doubtful": summary.test.n_doubtful, "test.n_shared": summary.test.n_shared}
    for gain in summary.evaluation.gains:
        name = ".".join(
            part for part in (gain.classifier, gain.arm, gain.metric) if part not in (MEAN, "cleaned")
        )
        metrics[f"{name}_gain"] = gain.gain
        if gain.arm == "cleaned":
            metrics |= {f"{name}_untouched": gain.untouched, f"{name}_cleaned": gain.value}
            metrics |= {f"{name}_gain_low": gain.low, f"{name}_gain_high": gain.high}
    return metrics


def _as_key(column: str) -> str:
    """MLflow takes only some characters in a metric's name, and at most 250."""
    return re.sub(r"[^\w-]+", "_", column)[:100]
