"""The classifiers that the verdict retrains: those that the settings name, and the caller's own."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from outsift.data.estimator import TableEstimator
from outsift.data.prepared import PreparedTable
from outsift.evaluation.folds import stratified_sample
from outsift.evaluation.retraining import Model, Models
from outsift.learners.catalog import OnNumbers, make_classifier
from outsift.targets import Classes

_TRIAL_ROWS = 500


def make_models(classifiers: Iterable[Any], frame: pd.DataFrame, table: PreparedTable, seed: int) -> Models:
    """`frame` is the table as it was given. A classifier other than a Pipeline gets standardised numbers."""
    models: dict[str, Model] = {}
    for own in classifiers:
        if isinstance(own, str):
            models[own.strip().lower()] = Model(make_classifier(own.strip().lower(), seed))
            continue
        model = Model(own if isinstance(own, TableEstimator) else OnNumbers(own))
        if isinstance(own, Pipeline):
            model = _on_frame(own, frame, table) or model
        kind = type(own).__name__
        models[f"{kind}-{len(models) + 1}" if kind in models else kind] = model
    return models


def _on_frame(pipeline: Pipeline, frame: pd.DataFrame, table: PreparedTable) -> Model | None:
    """The pipeline on the features' own cells, and on any other column that it asks for by name.

    None if it picks no columns and cannot take those cells, as a scaler cannot take categories.
    """
    picks = [
        steps for key, steps in pipeline.get_params().items() if key.rpartition("__")[2] == "transformers"
    ]
    named = {name for steps in picks for *_, columns in steps for name in np.ravel(columns).tolist()}
    roles = [column.role for column in table.columns.values()]
    wanted = [
        role == "feature" or (name in named and role != "target")
        for name, role in zip(frame, roles, strict=True)
    ]
    cells, labels = frame.loc[:, wanted], table.labels[table.labelled]
    if not picks:
        trial = stratified_sample(labels, None, min(_TRIAL_ROWS, len(labels)), 0)
        gaps = np.unique(cells.iloc[table.labelled].isna().to_numpy().argmax(axis=0))
        trial = np.union1d(trial, gaps)
        try:
            clone(pipeline).fit(
                cells.iloc[table.labelled[trial]], Classes(table.classes).shown(labels[trial])
            )
        except (TypeError, ValueError):
            return None
    return Model(pipeline, cells)
