"""What a `clean` run logs. The names are the same in every run, so that MLflow can compare any two."""

from pathlib import Path

from outsift.evaluation.verdict import MEAN
from outsift.report.markdown import overview
from outsift.report.summary import Summary
from outsift.tracking.run import Run

_FILES_WITH_CELLS = ("report.html", "rows.parquet")


def log_outcome(run: Run, summary: Summary, folder: Path, with_rows: bool) -> None:
    """Log the dataset, the metrics and the files; those that hold cells or ids only `with_rows`."""
    run.log_dataset(summary.name, summary.settings["source"], summary.input_digest, summary.n_rows)
    back = f"\n\n[Prefect run]({summary.mlflow.prefect_url})" if summary.mlflow.prefect_url else ""
    tags = {
        "verdict": summary.verdict,
        "input_digest": summary.input_digest,
        "results_folder": str(folder),
        "mlflow.note.content": overview(summary) + back,
    }
    run.log(metrics=metrics_of(summary), tags=tags)
    run.log_bytes("summary.json", (summary if with_rows else summary.without_cells()).to_json())
    for name in _FILES_WITH_CELLS if with_rows else ():
        if (folder / name).exists():
            run.log_file(folder / name)


def metrics_of(summary: Summary) -> dict[str, float]:
    """Counts, then gains as shares: `accuracy_gain`, `random.accuracy_gain`, `j48.accuracy_gain` and so on."""
    metrics: dict[str, float] = {
        "n_rows": summary.n_rows,
        "n_flagged": summary.n_flagged,
        "n_removed": summary.n_removed,
        "flagged_share": summary.n_flagged / summary.n_rows,
        "removed_share": summary.n_removed / summary.n_rows,
        **{f"n_{kind}": n for kind, n in summary.kinds.items()},
    }
    for gain in summary.evaluation.gains:
        name = ".".join(
            part for part in (gain.classifier, gain.arm, gain.metric) if part not in (MEAN, "cleaned")
        )
        metrics[f"{name}_gain"] = gain.gain
        if gain.arm == "cleaned":
            metrics |= {f"{name}_untouched": gain.untouched, f"{name}_cleaned": gain.value}
            metrics |= {f"{name}_gain_low": gain.low, f"{name}_gain_high": gain.high}
    return metrics
