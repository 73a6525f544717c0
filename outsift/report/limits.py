"""The limits that can fail a finished run."""

from pathlib import Path

from outsift.config.clean import LAST_RUN, CleanConfig
from outsift.config.values import parse_share
from outsift.errors import DriftError, TooManyFlaggedError
from outsift.report import history
from outsift.report.summary import Summary
from outsift.report.wording import joined

_NAMED = 5


def conclude(summary: Summary, config: CleanConfig, folder: Path | None, schedule: str = "") -> None:
    """Raise if the run is past `fail_above` or `fail_on_drift`. Otherwise it becomes the last good one."""
    where, limit = f" The results are in {folder}." * bool(folder), config.fail_above
    if limit and summary.n_alarming > round(parse_share(limit) * summary.n_rows, 9):
        raise TooManyFlaggedError(
            f"{summary.n_alarming:,} of {summary.n_rows:,} rows ({summary.n_alarming / summary.n_rows:.1%}) are "
            f"flagged, which is over the limit of {limit}.{where}",
            folder,
        )
    if config.fail_on_drift and summary.drifts:
        changes = [f"{own.column} ({own.kind.replace('_', ' ')})" for own in summary.drifts]
        more = [f"{len(changes) - _NAMED:,} more"] * (len(changes) > _NAMED)
        anew = (
            f" To accept the change, rename {summary.reference_path}: the next run then starts a new series."
        )
        remedy = anew * (config.reference == LAST_RUN)
        raise DriftError(
            f"The rows differ from the reference: {joined(changes[:_NAMED] + more)}.{where}{remedy}", folder
        )
    if folder and (summary.mlflow.run_id or config.reference == LAST_RUN):
        history.remember_good(config, schedule, folder)
