"""From a results folder back to the table and the settings of its run."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from outsift.config.clean import AuditConfig, CleanConfig
from outsift.data.sources.source import Source
from outsift.errors import InputError
from outsift.inputs import RunInput, load_input
from outsift.report.summary import Summary

DECISIONS = (
    "decisions.json"  # in the results of a table that came in memory, which has no other place for them
)

_RUN_AGAIN = "Run clean again, and review its results. The decisions so far are kept."
_OF_ONE_RUN = {"decisions", "out", "skip_unchanged"}


def reopen(folder: Path) -> tuple[RunInput, CleanConfig, Path | None]:
    """The run's input and settings and, if it has no source, the file for its decisions. Or an `InputError`."""
    summary = _summary_in(folder)
    wanted = CleanConfig.model_fields.keys() - _OF_ONE_RUN
    settings = {key: value for key, value in summary.settings.items() if key in wanted}
    if not settings.get("source"):
        file = folder.resolve() / DECISIONS
        config: CleanConfig = AuditConfig.checked(**settings, decisions=str(file) * file.exists())
        return load_input(config, _saved_table(folder, summary)), config, file
    changed = None
    for source in _sources(folder, summary):
        config = CleanConfig.checked(**settings | {"source": source})
        try:
            given = load_input(config)
        except InputError as error:
            changed = changed or f"{source} can no longer be read as it was. {error}"
            continue
        if given.table.digest == summary.input_digest:
            return given, config, None
        changed = changed or f"{source} has changed since the run of {summary.created[:10]}. {_RUN_AGAIN}"
    where = summary.source_file or settings["source"]
    raise InputError(changed or f"The source {where} is gone. Put it back, or give clean its new place.")


def _summary_in(folder: Path) -> Summary:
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
    return [str(file) for file in dict.fromkeys(files) if file.is_file()]


def _saved_table(folder: Path, summary: Summary) -> pd.DataFrame | pa.Table:
    """The cleaned and the removed rows, in their first order and with their first labels."""
    try:
        rows = pd.read_parquet(folder / "rows.parquet", columns=["removed", "label"])
        table = pa.concat_tables(pq.read_table(folder / f"{name}.parquet") for name in ("cleaned", "removed"))
        table = table.take(np.argsort(np.argsort(rows["removed"].to_numpy(), kind="stable")))
        if summary.n_relabelled:
            table = _with_first_labels(
                table, summary.target, rows["label"], pd.read_csv(folder / "changes.csv")["row"]
            )
    except (OSError, ValueError, LookupError) as error:
        raise InputError(
            f"The table came in memory, and cannot be put together from {folder} ({error}). "
            "Review it in Python, with outsift.audit(table).review()."
        ) from None
    return table.to_pandas() if table.schema.pandas_metadata else table


def _with_first_labels(table: pa.Table, target: str, labels: pd.Series, changed: pd.Series) -> pa.Table:
    """Each changed row takes the cell of an unchanged row that had its label."""
    donors, classes = np.arange(len(labels)), pd.Series(pd.factorize(labels)[0])
    unchanged = classes.drop(index=changed).drop_duplicates()
    donors[changed] = classes[changed].map(dict(zip(unchanged, unchanged.index, strict=True))).fillna(-1)
    cells = table[target].take(pa.array(donors, mask=donors < 0))
    if (lost := (donors < 0) & labels.notna().to_numpy()).any():  # the whole class was relabelled
        cells = pc.if_else(lost, pa.array(labels).cast(cells.type), cells)
    return table.set_column(table.column_names.index(target), table.field(target), cells)
