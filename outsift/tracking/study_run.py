"""What a `study` logs: the tables on a parent run, and a child run per noise, method and rate to compare."""

import json
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import pandas as pd

from outsift.config.study import NO_NOISE
from outsift.config.values import Weighting
from outsift.study.analysis import Tables
from outsift.study.datasets import ALL
from outsift.study.grid import DETECTION
from outsift.study.report.summary import StudySummary
from outsift.tracking.run import Run

_MAX_COMPARED = 100  # the link to more would fill the tag
_CHILD_METRICS = (
    "accuracy", "accuracy_gain", "accuracy_gain_low", "accuracy_gain_high", "gain_over_random",
    "balanced_accuracy_gain", "removed_share", *DETECTION,
)  # fmt: skip


def log_study(run: Run, summary: StudySummary, tables: Tables, folder: Path) -> None:
    """Log everything. Why a dataset failed can quote cells, so that goes only to a store on this machine."""
    for about in summary.datasets:
        run.log_dataset(about.name, about.source, about.digest, about.n_rows)
    run.log(metrics=parent_metrics(summary, tables))
    for kind, paths in (("tables", folder.glob("*.csv")), ("plots", folder.glob("plots/*"))):
        for path in paths:
            run.log_file(path, kind)
    run.log_bytes("summary.json", (summary if run.is_local else summary.without_cells()).to_json())
    if run.is_local or not summary.failed:
        run.log_file(folder / "report.html")
    overall = tables.gains[(tables.gains["dataset"] == ALL) & (tables.gains["rate"] != ALL)]
    arms = overall.groupby(["noise", "method", "rate"], sort=False)
    children = [_log_child(run, rows.set_index("classifier")) for _, rows in arms]
    if len(children) <= _MAX_COMPARED:
        run.describe(_link_to_compare(run, children), run.description())


def _link_to_compare(run: Run, children: list[Run]) -> str:
    """The UI folds child runs away, so the parent's page leads straight to their comparison."""
    ids = {"runs": [child.id for child in children], "experiments": [run.experiment_id]}
    query = urlencode({name: json.dumps(each, separators=(",", ":")) for name, each in ids.items()})
    return f"[Compare the {len(children)} child runs](#/compare-runs?{query}&workflowType=machine_learning)"


def parent_metrics(summary: StudySummary, tables: Tables) -> dict[str, float]:
    """Counts, `rfoex.accuracy_gain` and its like, and means over the regressions, such as `regression_all.A`.

    With label noise a name begins with its kind, and for leaf proximity a regression's with `rfoex-leaf`.
    """
    metrics: dict[str, float] = {
        "n_datasets": len(summary.datasets),
        "n_datasets_failed": len(summary.failed),
        "n_folds_computed": summary.n_folds_computed,
        "n_folds_reused": summary.n_folds_reused,
        "n_fits": summary.n_fits,
    }
    for gain in summary.gains:
        noise, detector = _prefix(gain.noise, NO_NOISE), gain.method.partition(" ")[0]
        metrics[f"{noise}{detector}.accuracy_gain"] = gain.accuracy_gain
    for name, table in tables.filled().items():
        if name.startswith("regression"):
            means = table.groupby(["noise", "detector"]).mean(numeric_only=True).stack().dropna()
            for (noise, detector, column), value in means.items():
                metrics[f"{_prefix(noise, NO_NOISE)}{_prefix(detector, 'rfoex')}{name}.{column}"] = value
    return metrics


def _prefix(value: str, usual: str) -> str:
    return "" if value == usual else f"{value}."


def _log_child(parent: Run, by_classifier: pd.DataFrame) -> Run:
    """Every child has every param, or MLflow's plots would leave it out."""
    mean = by_classifier.loc[ALL]
    params: dict[str, Any] = {name: mean[name] for name in ("noise", "method", "detector", "rate")}
    params |= _weighting_params(mean["weighting"], mean["detector"])
    metrics = mean[list(_CHILD_METRICS)].dropna().to_dict()
    metrics |= by_classifier["accuracy_gain"].drop(ALL).add_suffix(".accuracy_gain").to_dict()
    noise = "" if mean["noise"] == NO_NOISE else f", {mean['noise']} noise"
    child = parent.child(f"{mean['method']} at {mean['rate']}{noise}")
    child.log(params, metrics)
    child.end()
    return child


def _weighting_params(weighting: str, detector: str) -> dict[str, str]:
    """A detector without weights gives its name, so that no plot pools it with another, or with a weight of 0."""
    if not weighting:
        return dict.fromkeys(("weighting", "w1", "w2", "w3"), detector)
    weights = {f"w{i}": f"{weight:g}" for i, weight in enumerate(Weighting.parse(weighting).weights, 1)}
    # The UI would read 001 as the number 1, and space the weightings out along an axis.
    return {"weighting": f"w{weighting}", **weights}
