"""From a results folder back to the table and the settings of its run."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from outsift.batches.baseline import Baseline
from outsift.batches.reading import Batch, prepared_like
from outsift.config.clean import AuditConfig, CleanConfig
from outsift.config.passwords import is_url
from outsift.data.sources import load_table
from outsift.data.sources.frames import table_from_frame
from outsift.data.sources.source import Source
from outsift.data.sources.table import Table
from outsift.errors import InputError
from outsift.inputs import RunInput, load_batch, load_input
from outsift.report.attached_file import load_attached
from outsift.report.summary import Summary
from outsift.review.changes import table_before
from outsift.review.reviewing import load_decisions

DECISIONS = "decisions.json"  # of a table that came in memory, which has no other place for them
QUERIED = "queried.parquet"  # the rows that a database gave, which has moved on by the time of a review
WORST = "worst.parquet"  # of a table that was judged part by part, the rows that a review is about

_RUN_AGAIN = "Run clean again, and review its results. The decisions so far are kept."
_OF_ONE_RUN = {"decisions", "out", "skip_unchanged", "reference", "test"}


def reopen(folder: Path) -> tuple[RunInput, CleanConfig, Path | None]:
    """The run's input and settings and, if it has no source, the file for its decisions. Or an `InputError`."""
    summary = summary_in(folder)
    settings = settings_of(summary) | _other_tables(folder, summary)
    if not settings.get("source"):
        file = folder.resolve() / DECISIONS
        config: CleanConfig = AuditConfig.checked(**settings, decisions=str(file) * file.exists())
        return _load(folder, summary, config, _saved_table(folder)), config, file
    if is_url(settings["source"]):
        config = CleanConfig.checked(**settings | {"source": summary.source_file})
        table = replace(
            load_table(str(folder / QUERIED), config), name=summary.name, digest=summary.input_digest
        )
        return _load(folder, summary, config, None, table), config, None
    if summary.n_parts:
        config = CleanConfig.checked(
            **settings | {"source": [*_sources(folder, summary), summary.source_file][0]}
        )
        worst = pd.read_parquet(folder / WORST)
        return load_worst(config, _judged_against(folder, summary), summary, worst), config, None
    changed = None
    for source in _sources(folder, summary):
        config = CleanConfig.checked(**settings | {"source": source})
        try:
            given = _load(folder, summary, config, None)
        except InputError as error:
            changed = changed or f"{source} can no longer be read as it was. {error}"
            continue
        if given.table.digest == summary.input_digest:
            return given, config, None
        changed = changed or f"{source} has changed since the run of {summary.created[:10]}. {_RUN_AGAIN}"
    where = summary.source_file or settings["source"]
    raise InputError(changed or f"The source {where} is gone. Put it back, or give clean its new place.")


def load_worst(config: CleanConfig, baseline: Baseline, summary: Summary, rows: pd.DataFrame) -> RunInput:
    """Some rows of a table of parts, indexed by their numbers in it. Their share of errors is no drift."""
    by_position = rows.set_axis(rows.index - 1)  # by which a decision tells its row from an equal one
    table = replace(table_from_frame(by_position, summary.name), digest=summary.input_digest)
    usable = baseline.without(
        [name for name in baseline.dataset.spec.inputs if summary.columns.get(name, "ignored") == "ignored"]
    )
    dataset = replace(prepared_like(usable.dataset, table.frame), index=rows.index)
    return RunInput(table, dataset, load_decisions(table, dataset, config), Batch(baseline, usable))


def settings_of(summary: Summary) -> dict[str, Any]:
    """The run's settings that another run of its table would share."""
    wanted = CleanConfig.model_fields.keys() - _OF_ONE_RUN
    if not is_url(summary.settings["source"]):
        wanted.remove("query")
    return {key: own for key, own in summary.settings.items() if key in wanted}


def _other_tables(folder: Path, summary: Summary) -> dict[str, str]:
    """For the run that applies a review. If the reference has gone, this folder holds its rows too."""
    if summary.reference:
        is_there = summary.reference_path and Path(summary.reference_path).exists()
        return {"reference": summary.reference_path if is_there else str(folder.resolve())}
    return {"test": summary.test.file} if summary.test and Path(summary.test.file).is_file() else {}


def _load(
    folder: Path, summary: Summary, config: CleanConfig, frame: Any, table: Table | None = None
) -> RunInput:
    attached = load_attached(folder, summary)
    if not summary.reference:
        return load_input(config, frame, attached, table=table)
    return load_batch(config, _judged_against(folder, summary), frame, attached, table)


def _judged_against(folder: Path, summary: Summary) -> Baseline:
    """The run's reference, without the batch that has joined it. Parts without one are judged against their sample."""
    stored = Baseline.load(folder)
    if not summary.reference:
        return stored
    return replace(stored.take(np.arange(stored.n_earlier)), path=summary.reference_path)


def summary_in(folder: Path) -> Summary:
    try:
        return Summary.read(folder / "summary.json")
    except (OSError, ValueError):
        raise InputError(
            f"{folder} holds no readable summary.json of clean. Give the results folder that a run has named."
        ) from None


def _sources(folder: Path, summary: Summary) -> list[str]:
    """Where the source may be. A relative path also counts from the folders above the results, which move with it."""
    source = Source.parse(summary.settings["source"])
    if source.path is None:
        return [str(source)]
    files = [
        Path(summary.source_file),
        *(start / source.path for start in (*folder.resolve().parents, Path.cwd())),
    ]
    return [
        str(file)
        for file in dict.fromkeys(files)
        if file.is_file() or Source.parse(file).folder_and_pattern()
    ]


def _saved_table(folder: Path) -> pd.DataFrame | pa.Table:
    """The cleaned and the removed rows, in their first order and with their first cells."""
    try:
        table = table_before(folder)
    except (OSError, ValueError, LookupError) as error:
        raise InputError(
            f"The table came in memory, and cannot be put together from {folder} ({error}). "
            "Review it in Python, with outsift.audit(table).review()."
        ) from None
    return table.to_pandas() if table.schema.pandas_metadata else table
