"""What `clean` computes, as plain functions: no Prefect and no MLflow."""

from collections.abc import Hashable
from numbers import Integral
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import is_list_like

from outsift.arrays import Ints
from outsift.checks.cells import find_cells
from outsift.config.clean import AuditConfig, CleanConfig
from outsift.config.table import SEVERAL, ColumnOptions
from outsift.data.core import seed_from
from outsift.data.labelled_rows import LabelledRows
from outsift.data.text.attached import Attached
from outsift.errors import InputError
from outsift.evaluation.retraining import Models
from outsift.evaluation.verdict import Evaluation
from outsift.explain.base import N_NEIGHBOURS
from outsift.findings.reference import Reference
from outsift.inputs import RunInput
from outsift.large.audit import run_audit
from outsift.loading import load_run
from outsift.loop.review import Review
from outsift.naming import setting
from outsift.pipeline import evaluate, run_pipeline
from outsift.report.audit import Audit
from outsift.report.reopening import reopen
from outsift.report.summary import summarise
from outsift.review.learning.teaching import taught
from outsift.steps import PLAIN_CALLS

if TYPE_CHECKING:
    from outsift.explain.explanations import Explanation

_MAX_NEIGHBOURS = 1000


def audit(table: Any, target: Any = None, detector: str = "consensus", **settings: Any) -> Audit:
    """Do all that `clean` does to a pandas, polars or Arrow table, or to a source such as a file's path.

    `settings` are `clean`'s, by their YAML keys, and `random_state` may stand for `seed`. `classifiers` may also hold
    scikit-learn classifiers. Nothing is written unless `out` is given, or until `save` is called.
    """
    if isinstance(table, pa.RecordBatchReader):  # it can be read only once, and `cleaned` needs it again
        table = table.read_all()
    given, config, models = _prepare(table, target, detector, settings)
    own = None if config.source else table
    return run_audit(given, config, PLAIN_CALLS, models, own, will_save=bool(config.out)).concluded()


def find_outliers(
    frame: Any, target: Any = None, detector: str = "consensus", **settings: Any
) -> pd.DataFrame:
    """`audit(...).rows` without the verdict: the columns of rows.parquet, on `frame`'s index.

    The result's `attrs` hold each column's role under "columns", and the run's remarks under "notes".
    """
    return audit(frame, target, detector, **{"evaluate": False} | settings).rows


def explain_rows(
    frame: Any,
    target: Any,
    rows: Any,
    detector: str = "consensus",
    *,
    n_neighbours: int = N_NEIGHBOURS,
    **settings: Any,
) -> "list[Explanation]":
    """Explain any rows, flagged or not: the rule, the nearest rows, a weight per column and the factors' shares.

    `rows` is one position from 0, as in `find_outliers`' column `row`, or several, or a mask such as its `flagged`.
    With the same settings, a flagged row gets the reason that `find_outliers` gives it.
    """
    given, config, _ = _prepare(frame, target, detector, {"evaluate": False} | settings)
    if given.whole:
        raise InputError(f"{given.table.name} is too large to hold. Give the part that has the rows.")
    index = given.dataset.index
    positions = _positions(rows, given.table.frame.index if index is None else index)
    if not isinstance(n_neighbours, Integral) or not 1 <= n_neighbours <= _MAX_NEIGHBOURS:
        raise InputError(
            f"n_neighbours is {n_neighbours!r}. Give a whole number from 1 to {_MAX_NEIGHBOURS}."
        )
    from outsift.explain.explanations import explanations

    outcome = run_pipeline(given, config)
    return explanations(outcome.fitted.explainer, outcome.flags, positions, n_neighbours)


def evaluate_cleaning(
    frame: Any, target: Any = None, detector: str = "consensus", **settings: Any
) -> Evaluation:
    """`audit(...).evaluation`, without the cost of explaining the rows: the verdict, with its gains."""
    given, config, models = _prepare(frame, target, detector, settings)
    if config.no_target or given.batch:
        raise InputError(f"A verdict needs a column to predict, and no reference: give {setting('target')}.")
    reference = Reference.fit(LabelledRows.of(given.dataset), config)
    if (decisions := given.reviewed.matched).actions:
        reference = taught(
            reference, given.dataset, decisions, config, find_cells(given.table, given.dataset)
        )
    return evaluate(given, reference, config, PLAIN_CALLS, models)


def open_review(folder: str | PathLike[str], *, background: bool = False) -> Review:
    """Review the run whose results are in `folder`. Its source is read again, and must be as it was."""
    given, config, file = reopen(Path(folder).expanduser())
    outcome = run_pipeline(given, config.model_copy(update={"evaluate": False}))
    return Review(outcome, file, background=background, config=config)


def apply_review(review: Review) -> Audit:
    """A new run of the same table and settings, with the decisions as they are now. Nothing is written."""
    outcome = review.applied()
    return Audit(outcome, summarise(outcome))


def _positions(rows: Any, index: pd.Index) -> Ints:
    if isinstance(rows, pd.Series) and rows.dtype.kind == "b" and not rows.index.equals(index):
        if not (rows.index.is_unique and index.is_unique and rows.index.isin(index).all()):
            raise InputError("rows is a mask on another index than the frame's. Give it the frame's index.")
        rows = rows.reindex(index, fill_value=False)
    given, n = np.ravel(rows), len(index)
    if given.dtype == bool and len(given) == n:
        return np.flatnonzero(given)
    wrong = given[(given < 0) | (given >= n)] if given.dtype.kind in "iu" else given
    if len(wrong):
        raise InputError(
            f"rows holds {wrong[:1].tolist()[0]!r}. Give positions from 0 to {n - 1:,}, or a mask of {n:,} entries. "
            "frame.index.get_indexer turns index labels into positions."
        )
    return given.astype(np.int64)


def _as_text(columns: Any, several: bool) -> Any:
    if several and is_list_like(columns):
        return list(map(str, columns))
    return None if columns is None else str(columns)


def _prepare(
    table: Any, target: Any, detector: str, settings: dict[str, Any]
) -> tuple[RunInput, CleanConfig, Models]:
    """Check and read everything. A setting that is None takes its default."""
    if not isinstance(target, Hashable):
        raise InputError(
            f"target is a {type(target).__name__}. Put the labels into the frame, and name that column."
        )
    attached, settings = Attached.split(settings, table)
    if "random_state" in settings:
        settings = settings | {"seed": seed_from(settings.pop("random_state"))}
    is_source = isinstance(table, str | PathLike)
    values: dict[str, Any] = settings | {
        "source": table if is_source else "",
        "target": target,
        "detector": detector,
    }
    values = {key: fspath(own) if isinstance(own, PathLike) else own for key, own in values.items()}
    for key in values.keys() & ColumnOptions.model_fields.keys() - {
        "no_target"
    }:  # a frame's columns go by their text
        values[key] = _as_text(values[key], several=key in SEVERAL)
    beside = {
        key: values.pop(key) for key in ("reference", "test") if not isinstance(values.get(key, ""), str)
    }
    classifiers = values.pop("classifiers", None)
    classifiers = (
        [classifiers] if isinstance(classifiers, str) or hasattr(classifiers, "fit") else classifiers
    )
    if classifiers is not None and not (classifiers := list(classifiers)):
        raise InputError("classifiers is empty. Name at least one, such as 'j48'.")
    values["classifiers"] = [own for own in classifiers or () if isinstance(own, str)] or None
    config: CleanConfig = AuditConfig.checked(**{key: own for key, own in values.items() if own is not None})
    reference, test = beside.get("reference"), beside.get("test")
    config.check_other_tables(
        bool(config.reference) or reference is not None, bool(config.test) or test is not None
    )
    given = load_run(config, None if is_source else table, reference, test, attached, target_is_optional=True)
    if not (given.dataset.target or given.batch):
        config = config.model_copy(update={"no_target": True})
    return given, config, _models(classifiers, table, test, given, config.seed) if classifiers else {}


def _models(classifiers: list[Any], table: Any, test: Any, given: RunInput, seed: int) -> Models:
    from outsift.evaluation.models import make_models  # loads scikit-learn

    frame = table if isinstance(table, pd.DataFrame) else given.table.frame
    if given.test:  # the caller's own Pipeline finds each row by its position
        theirs = test if isinstance(test, pd.DataFrame) else given.test.table.frame
        frame = pd.concat([frame, theirs.reindex(columns=frame.columns)], ignore_index=True)
    return make_models(classifiers, frame, given.dataset, seed)
