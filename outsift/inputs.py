"""Reading and checking one table and its decisions, which needs neither Prefect nor MLflow."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import pandas as pd

from outsift.config.clean import CleanConfig
from outsift.data.columns.roles import infer_dataset
from outsift.data.prepared import PreparedTable
from outsift.data.sources import load_table
from outsift.data.sources.frames import table_from_frame
from outsift.data.sources.parts import Parts
from outsift.data.sources.table import Table
from outsift.data.text.attached import Attached
from outsift.errors import InputError
from outsift.naming import setting
from outsift.review.reviewing import SourceDecisions, load_decisions

if TYPE_CHECKING:
    from outsift.batches.baseline import Baseline
    from outsift.batches.reading import Batch

NOTHING_ATTACHED = Attached()


@dataclass(frozen=True)
class RunInput:
    table: Table
    dataset: PreparedTable
    reviewed: SourceDecisions
    batch: "Batch | None" = None  # if the rows are judged against a reference
    test: "TestInput | None" = None
    attached: Attached = NOTHING_ATTACHED
    whole: "Whole | None" = None  # if `table` is only a sample of it


@dataclass(frozen=True)
class Whole:
    """A table of parts that is too large to hold."""

    parts: Parts
    sizes: tuple[int, ...]  # the rows of each part


@dataclass(frozen=True)
class TestInput:
    """The table that `test` names, as the training table's columns read it."""

    table: Table
    dataset: PreparedTable
    frame: Any = None  # the caller's own, if it came as one


def load_input(
    config: CleanConfig,
    frame: Any = None,
    attached: Attached = NOTHING_ATTACHED,
    *,
    target_is_optional: bool = False,
    table: Table | None = None,
) -> RunInput:
    """Read the source, or take `frame`; give the columns roles; and find the rows that a reviewer decided on."""
    table = table or (
        load_table(config.source, config) if config.source else table_from_frame(frame, columns=config)
    )
    if target_is_optional and not (config.target or table.default_target):
        config = type(config).checked(**config.model_dump() | {"no_target": True})
    dataset = infer_dataset(table.frame, config, table.default_target, attached)
    _check_settings(dataset, config)
    return replace(_with_decisions(table, dataset, config, frame), attached=attached)


def load_batch(
    config: CleanConfig,
    baseline: "Baseline",
    frame: Any = None,
    attached: Attached = NOTHING_ATTACHED,
    table: Table | None = None,
) -> RunInput:
    """The same for new rows, which take the baseline's conventions and roles. `table` is them, if read already."""
    from outsift.batches.reading import load_like, read_batch
    from outsift.review.matching import GONE, UNKNOWN

    table = table or load_like(config.source or frame, config, baseline.dataset)
    dataset, batch = read_batch(table, baseline, attached)
    given = _with_decisions(table, dataset, config, frame)
    # A series shares one decisions file, and a batch is not expected to hold the rows of the one before.
    matched = given.reviewed.matched
    lapsed = tuple(own for own in matched.lapsed if own.why not in (GONE, UNKNOWN))
    reviewed = replace(given.reviewed, matched=replace(matched, lapsed=lapsed))
    return replace(given, reviewed=reviewed, batch=batch, attached=attached)


def with_test(given: RunInput, config: CleanConfig, frame: Any = None) -> RunInput:
    """Add the test table that the settings name, or `frame`."""
    from outsift.batches.reading import read_test

    if not config.test and frame is None:
        return given
    reading = config.model_copy(update={"sheet": ""})
    return replace(given, test=TestInput(*read_test(config.test or frame, reading, given.dataset), frame))


def _with_decisions(table: Table, dataset: PreparedTable, config: CleanConfig, frame: Any) -> RunInput:
    if not config.source:
        dataset = replace(
            dataset, index=frame.index if isinstance(frame, pd.DataFrame) else table.frame.index
        )
    return RunInput(table, dataset, load_decisions(table, dataset, config))


def _check_settings(dataset: PreparedTable, config: CleanConfig) -> None:
    """Those that only some kinds of target take."""
    kind = dataset.kind
    holds = f"{dataset.target!r} holds {kind.task}" if dataset.target else "the table has no target"
    if config.metric not in ("auto", *kind.metrics):
        remedy = f"Choose {' or '.join(kind.metrics)}." if kind.metrics else "Leave it out."
        raise InputError(f"{setting('metric', config.metric)} does not fit, because {holds}. {remedy}")
    if config.per_class and not dataset.classes:
        raise InputError(f"{setting('per_class')} needs classes, but {holds}. Leave it out.")
    if config.labels != "auto" and not dataset.target:
        raise InputError(f"{setting('labels')} is about the target, but {holds}. Leave it out.")
