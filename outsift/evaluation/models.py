"""The models that the verdict retrains: those that the settings name, and the caller's own."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone, is_classifier, is_regressor
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline

from outsift.data.estimator import TableEstimator
from outsift.data.prepared import PreparedTable
from outsift.errors import InputError
from outsift.evaluation.folds import stratified_sample
from outsift.evaluation.retraining import Model, Models
from outsift.learners.catalog import STAND_INS, OnNumbers, RegressorOnNumbers, make_classifier, make_regressor

_TRIAL_ROWS = 500
_METHODS = ("get_params", "fit", "predict")


def make_models(classifiers: Iterable[Any], frame: pd.DataFrame, table: PreparedTable, seed: int) -> Models:
    """`frame` is the table as it was given. A model with no Pipeline in it gets standardised numbers.

    For a numeric target, a classifier's name stands for a regressor of its family.
    """
    models: dict[str, Model] = {}
    numbers = table.kind.task == "numbers"
    for own in classifiers:
        if isinstance(own, str):
            name = STAND_INS[own.strip().lower()] if numbers else own.strip().lower()
            models[name] = Model((make_regressor if numbers else make_classifier)(name, seed))
            continue
        _check_fits_target(own, numbers)
        kind = type(own).__name__
        models[f"{kind}-{len(models) + 1}" if kind in models else kind] = _own_model(own, frame, table)
    return models


def _check_fits_target(own: Any, numbers: bool) -> None:
    is_other_kind = isinstance(own, BaseEstimator) and (is_classifier if numbers else is_regressor)(own)
    if isinstance(own, type) or is_other_kind or not all(hasattr(own, name) for name in _METHODS):
        kind, example = ("regressor", "Ridge()") if numbers else ("classifier", "LogisticRegression()")
        raise InputError(
            f"classifiers holds {own!r}, which is no {kind}, and the target is read as "
            f"{'numbers' if numbers else 'classes'}. Give a name such as 'forest', or an instance such as {example}."
        )


def _own_model(classifier: Any, frame: pd.DataFrame, table: PreparedTable) -> Model:
    """A Pipeline, also within a search or an ensemble, gets the features' own cells and the columns that it picks.

    One that picks none and cannot take those cells, as a scaler cannot take categories, gets numbers too.
    """
    coded = _with_coded_weights(classifier, table)
    wrapper = RegressorOnNumbers if table.kind.task == "numbers" else OnNumbers
    on_numbers = Model(coded if isinstance(coded, TableEstimator) else wrapper(coded))
    parts = [classifier, *classifier.get_params().values()]
    if not any(isinstance(part, Pipeline) for part in parts):
        return on_numbers
    picks = [own for part in parts if isinstance(part, ColumnTransformer) for *_, own in part.transformers]
    picked = [key for own in picks if not callable(own) for key in np.ravel(own).tolist()]
    roles = np.array([column.role for column in table.columns.values()])
    # Positions, slices and masks count all the columns beside the target, as in the caller's own X.
    on_all = Model(classifier, frame.loc[:, ~np.isin(roles, ("target", "prediction"))])
    if not all(isinstance(key, str) for key in picked):
        return on_all
    is_named = np.array([name in picked for name in frame]) & (roles != "target")
    # One that names its columns may pass the remainder on as it is, which text would break.
    unasked = ("feature",) if picked else ("feature", "text", "embedding")
    cells = frame.loc[:, np.isin(roles, unasked) | is_named]
    try:
        if not picks:
            _try(classifier, cells, table)
    except KeyError:  # a function of the caller's picks a column
        return on_all
    except (TypeError, ValueError):
        return on_numbers
    return Model(classifier, cells)


def _with_coded_weights(classifier: Any, table: PreparedTable) -> Any:
    """A copy whose `class_weight` names the classes by their codes, which it gets in place of the labels."""
    codes = {name: code for code, name in enumerate(table.classes)}  # a file's labels are text
    weights = {
        key: {codes.get(name, codes.get(str(name), name)): weight for name, weight in value.items()}
        for key, value in classifier.get_params().items()
        if key.endswith("class_weight") and isinstance(value, dict)
    }
    return clone(classifier).set_params(**weights) if weights else classifier


def _try(classifier: Any, cells: pd.DataFrame, table: PreparedTable) -> None:
    """Fit a copy to a few rows, among them one with a gap in each column that has any."""
    cells, labels = cells.iloc[table.labelled], table.labels[table.labelled]
    trial = stratified_sample(table.kind.strata(labels), None, min(_TRIAL_ROWS, len(labels)), 0)
    trial = np.union1d(trial, cells.isna().to_numpy().argmax(axis=0))
    clone(classifier).fit(cells.iloc[trial], table.kind.shown(labels[trial]))
