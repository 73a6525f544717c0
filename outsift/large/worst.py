"""The rows that a person gets to see: the worst of all parts, and those that a reviewer has decided on."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from outsift.batches.baseline import save_rows
from outsift.data.sources.parts.stacking import stack
from outsift.findings.flags import Findings
from outsift.inputs import RunInput
from outsift.large.decided import Placed, Prepare, some_rows

MOST_ROWS = 2000
_MOST_FOR_CELLS = 300
_CELLS, _RANKS = "worst_cells.parquet", "worst_ranks.parquet"


def write_worst(folder: Path, frame: pd.DataFrame, found: Findings, start: int) -> None:
    """One chunk's candidates, under their positions in the whole table."""
    rows = found.rows
    ranks = pd.DataFrame(
        {
            "score": rows["score"].where(rows["flagged"]),
            "cell_score": found.cells.groupby("row")["score"].max().astype(float),
            "decided": rows["row"].isin(list(found.decided)),
            "rival": pd.Series(found.rivals),
        }
    )
    ranks = _chosen(ranks)
    ranks.set_axis(ranks.index + start).to_parquet(folder / _RANKS)
    save_rows(frame.iloc[ranks.index].set_axis(ranks.index + start), folder / _CELLS, index=True)


def gather_worst(
    folders: Sequence[Path], sample: RunInput, prepared: Prepare, placed: Placed
) -> tuple[RunInput, Findings]:
    """As a table of their own, indexed by their numbers in the whole."""
    candidates = [pd.read_parquet(folder / _RANKS) for folder in folders]
    ranks = _chosen(pd.concat(candidates))
    frames, rows, cells = [], [], []
    for folder, own in zip(folders, candidates, strict=True):
        if len(mine := own.index.intersection(ranks.index).sort_values()):
            frames.append(pd.read_parquet(folder / _CELLS).loc[mine])
            rows.append(pd.read_parquet(folder / "rows.parquet").set_index("row", drop=False).loc[mine])
            suspects = pd.read_parquet(folder / "cells.parquet")
            cells.append(suspects[suspects["row"].isin(mine)])
    table = some_rows(sample.table, stack(frames), ranks.index)
    dataset = replace(prepared(table.frame), index=ranks.index + 1)
    matched = placed.within(table, dataset, ranks.index)
    matched = replace(matched, lapsed=placed.lapsed, notes=sample.reviewed.matched.notes)
    best_first = _renumbered(cells, ranks.index).sort_values(
        "score", ascending=False, kind="stable", ignore_index=True
    )
    edits = {place: edit.text for place, edit in matched.edits.items() if edit.is_change}
    found = Findings(
        _renumbered(rows, ranks.index),
        ranks["rival"].to_numpy(),
        best_first,
        matched.actions,
        matched.relabels,
        edits,
    )
    return RunInput(table, dataset, replace(sample.reviewed, matched=matched), sample.batch), found


def _renumbered(pieces: list[pd.DataFrame], positions: pd.Index) -> pd.DataFrame:
    """Rows or cells as one frame, in which `row` counts among the rows at `positions`."""
    found = pd.concat(pieces, ignore_index=True)
    return found.assign(row=positions.get_indexer(found["row"]))


def _chosen(ranks: pd.DataFrame) -> pd.DataFrame:
    """In the table's order, and never none."""
    wanted = ranks.index[ranks["decided"]].union(ranks.index[:1])
    for name, most in (("score", MOST_ROWS), ("cell_score", _MOST_FOR_CELLS)):
        wanted = wanted.union(ranks[name][~ranks["decided"]].dropna().nlargest(most).index)
    return ranks.loc[np.sort(wanted)]
