"""What `clean` computes, as plain functions on a DataFrame: no Prefect, no MLflow and no files."""

from collections.abc import Hashable, Iterable
from numbers import Integral
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from outsift.arrays import Ints
from outsift.blas import serial_blas
from outsift.config.base import Settings
from outsift.config.clean import DetectOptions, EvaluateOptions
from outsift.config.table import ColumnOptions
from outsift.data.columns.roles import infer_dataset
from outsift.data.estimator import TableEstimator
from outsift.data.labelled_rows import LabelledRows
from outsift.data.prepared import PreparedTable
from outsift.detectors.registry import fit_proximities, score_rows
from outsift.detectors.rfoex.factors import outlier_factors
from outsift.errors import InputError
from outsift.estimators import seed_from
from outsift.evaluation.retraining import retrain_fold
from outsift.evaluation.verdict import Evaluation, judge, plan_folds
from outsift.explain.explanations import Explanation, explanations
from outsift.explain.reasons import N_NEIGHBOURS, Explainer, with_reasons
from outsift.findings.flags import Findings, flag_rows
from outsift.learners.catalog import OnNumbers, make_classifier
from outsift.threads import in_threads

Options = TypeVar("Options", bound=Settings)

_MAX_NEIGHBOURS = 1000


def find_outliers(
    frame: pd.DataFrame, target: Any, detector: str = "consensus", *, random_state: Any = 0, **settings: Any
) -> pd.DataFrame:
    """Score and flag every row. The result has the columns of rows.parquet, on `frame`'s index.

    `settings` are `clean`'s: `remove`, `weights`, `per_class`, `id`, `group`, `time`, `ignore` and `use`.
    The result's `attrs` hold each column's role under "columns", and the run's remarks under "notes".
    """
    dataset, options = _prepare(frame, target, detector, random_state, settings)
    findings = with_reasons(*_detect(dataset, options))
    rows = findings.rows.set_axis(frame.index)
    rows.attrs["columns"] = {name: column.role for name, column in dataset.columns.items()}
    rows.attrs["notes"] = [*dataset.notes, *findings.notes]
    return rows


def explain_rows(
    frame: pd.DataFrame,
    target: Any,
    rows: Any,
    detector: str = "consensus",
    *,
    n_neighbours: int = N_NEIGHBOURS,
    random_state: Any = 0,
    **settings: Any,
) -> list[Explanation]:
    """Explain any rows, flagged or not: the rule, the nearest rows, a weight per column and the factors' shares.

    `rows` is one position from 0, as in `find_outliers`' column `row`, or several, or a mask such as its `flagged`.
    With the same settings, a flagged row gets the reason that `find_outliers` gives it.
    """
    dataset, options = _prepare(frame, target, detector, random_state, settings)
    positions = _positions(rows, frame)
    if not isinstance(n_neighbours, Integral) or not 1 <= n_neighbours <= _MAX_NEIGHBOURS:
        raise InputError(
            f"n_neighbours is {n_neighbours!r}. Give a whole number from 1 to {_MAX_NEIGHBOURS}."
        )
    findings, explainer = _detect(dataset, options)
    return explanations(explainer, findings, positions, n_neighbours)


def evaluate_cleaning(
    frame: pd.DataFrame,
    target: Any,
    detector: str = "consensus",
    *,
    classifiers: Iterable[Any] | None = None,
    random_state: Any = 0,
    **settings: Any,
) -> Evaluation:
    """Cross-validate with and without cleaning, and give the verdict with its gains.

    `classifiers` holds names, as in `clean`, or scikit-learn classifiers, which get numbers without gaps.
    `settings` are those of `find_outliers`, and `folds`, `repeats` and `evaluation_rows`.
    """
    evaluate = _take(EvaluateOptions, settings)
    dataset, options = _prepare(frame, target, detector, random_state, settings)
    models = _models(evaluate.classifiers if classifiers is None else classifiers, options.seed)
    plan = plan_folds(LabelledRows.of(dataset), evaluate, options.seed)
    with serial_blas():  # the folds fill the cores already
        results = in_threads(lambda fold: retrain_fold(plan.data, fold, options, models), plan.folds)
    return judge(plan, results, list(models), options)


def _detect(dataset: PreparedTable, options: DetectOptions) -> tuple[Findings, Explainer]:
    data = LabelledRows.of(dataset)
    forest, proximities = fit_proximities(data, options)
    factors = outlier_factors(proximities, data.labels)
    findings = flag_rows(dataset, data, score_rows(data, options, factors), factors, options)
    return findings, Explainer(dataset, data, forest, proximities)


def _positions(rows: Any, frame: pd.DataFrame) -> Ints:
    given, n = np.ravel(rows), len(frame)
    if given.dtype == bool and len(given) == n:
        return np.flatnonzero(given)
    wrong = given[(given < 0) | (given >= n)] if given.dtype.kind in "iu" else given
    if len(wrong):
        raise InputError(
            f"rows holds {wrong[:1].tolist()[0]!r}. Give positions from 0 to {n - 1:,}, or a mask of {n:,} entries. "
            "frame.index.get_indexer turns index labels into positions."
        )
    return given.astype(np.int64)


def _take(model: type[Options], settings: dict[str, Any]) -> Options:
    """Build `model` from its own keys, and take them out of `settings`. None means the default."""
    own = {name: settings.pop(name) for name in model.model_fields if name in settings}
    return model.checked(**{name: value for name, value in own.items() if value is not None})


def _prepare(
    frame: pd.DataFrame, target: Any, detector: str, random_state: Any, settings: dict[str, Any]
) -> tuple[PreparedTable, DetectOptions]:
    if not isinstance(frame, pd.DataFrame):
        raise InputError(
            f"The table is a {type(frame).__name__}. Give a DataFrame, or use outsift.detectors."
        )
    if not isinstance(target, Hashable):
        raise InputError(
            f"target is a {type(target).__name__}. Put the labels into the frame, and name that column."
        )
    settings = settings | {"target": target}
    columns = _take(ColumnOptions, settings)
    options = DetectOptions.checked(**{"detector": detector, "seed": seed_from(random_state)} | settings)
    return infer_dataset(frame, columns), options


def _models(classifiers: Iterable[Any], seed: int) -> dict[str, Any]:
    models: dict[str, Any] = {}
    for classifier in [classifiers] if isinstance(classifiers, str) else classifiers:
        if isinstance(classifier, str):
            (name,) = EvaluateOptions.checked(classifiers=[classifier]).classifiers
            models[name] = make_classifier(name, seed)
        else:
            kind = type(classifier).__name__
            own = classifier if isinstance(classifier, TableEstimator) else OnNumbers(classifier)
            models[f"{kind}-{len(models) + 1}" if kind in models else kind] = own
    if not models:
        raise InputError("classifiers is empty. Name at least one, such as 'j48'.")
    return models
