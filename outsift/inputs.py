"""Reading and checking everything that `clean` is given, which needs neither Prefect nor MLflow."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import pandas as pd

from outsift.config.clean import CleanConfig
from outsift.data.columns.roles import infer_dataset
from outsift.data.prepared import PreparedTable
from outsift.data.sources import load_table
from outsift.data.sources.frames import table_from_frame
from outsift.data.sources.table import Table

if TYPE_CHECKING:
    from outsift.review.reviewing import SourceDecisions


@dataclass(frozen=True)
class RunInput:
    table: Table
    dataset: PreparedTable
    reviewed: "SourceDecisions"


_checked: ContextVar[tuple[CleanConfig, RunInput] | None] = ContextVar("checked", default=None)


def load_input(config: CleanConfig, frame: Any = None) -> RunInput:
    """Read the source, or take `frame`; give the columns roles; and find the rows that a reviewer decided on."""
    if (checked := _checked.get()) and checked[0] == config:
        return checked[1]
    return _prepared(_table(config, frame), config, frame)


def load_with_any_target(config: CleanConfig, frame: Any = None) -> tuple[CleanConfig, RunInput]:
    """As Python takes a table: if neither the caller nor the source names a target, there is none."""
    table = _table(config, frame)
    if not (config.target or table.default_target or config.no_target):
        config = type(config).checked(**config.model_dump() | {"no_target": True})
    return config, _prepared(table, config, frame)


def _table(config: CleanConfig, frame: Any) -> Table:
    return load_table(config.source, config) if config.source else table_from_frame(frame, columns=config)


def _prepared(table: Table, config: CleanConfig, frame: Any) -> RunInput:
    dataset = infer_dataset(table.frame, config, table.default_target)
    if not config.source:
        dataset = replace(
            dataset, index=frame.index if isinstance(frame, pd.DataFrame) else table.frame.index
        )
    # This brings in scikit-learn and numba, which a refusal of the table should not wait for.
    from outsift.review.reviewing import load_decisions

    return RunInput(table, dataset, load_decisions(table, dataset, config))


@contextmanager
def checked_input(config: CleanConfig) -> Iterator[None]:
    """Refuse bad input now, before any server starts. Inside the block, `load_input` does not read it again."""
    token = _checked.set((config, load_input(config)))
    try:
        yield
    finally:
        _checked.reset(token)
