"""What `clean` computes, as plain functions on a DataFrame: no Prefect, no MLflow and no files."""

from collections.abc import Iterable
from typing import Any, TypeVar

import pandas as pd

from outsift.cleaning.estimators import seed_from
from outsift.cleaning.findings import flag_rows
from outsift.cleaning.labelled import Labelled
from outsift.cleaning.scoring import fit_proximities, score_rows
from outsift.config.base import Settings
from outsift.config.clean import DetectOptions, EvaluateOptions
from outsift.config.table import ColumnOptions
from outsift.data.dataset import Dataset
from outsift.data.estimator import TableEstimator
from outsift.data.roles import infer_dataset
from outsift.detectors.factors import outlier_factors
from outsift.errors import InputError
from outsift.evaluation.retraining import retrain_fold
from outsift.evaluation.verdict import Evaluation, judge, plan_folds
from outsift.learners.catalog import OnNumbers, make_classifier
from outsift.threads import in_threads

Options = TypeVar("Options", bound=Settings)


def find_outliers(
    frame: pd.DataFrame, target: Any, detector: str = "consensus", *, random_state: Any = 0, **settings: Any
) -> pd.DataFrame:
    """Score and flag every row. The result has the columns of rows.parquet, on `frame`'s index.

    `settings` are `clean`'s: `remove`, `weights`, `per_class`, `id`, `group`, `time`, `ignore` and `use`.
    The result's `attrs` hold each column's role under "columns", and the run's remarks under "notes".
    """
    dataset, options = _prepare(frame, target, detector, random_state, settings)
    data = Labelled.of(dataset)
    _, proximities = fit_proximities(data, options)
    factors = outlier_factors(proximities, data.labels)
    findings = flag_rows(dataset, data, score_rows(data, options, factors), factors, options)
    rows = findings.rows.set_axis(frame.index)
    rows.attrs["columns"] = {name: column.role for name, column in dataset.columns.items()}
    rows.attrs["notes"] = [*dataset.notes, *findings.notes]
    return rows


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
    plan = plan_folds(Labelled.of(dataset), evaluate, options.seed)
    results = in_threads(lambda fold: retrain_fold(plan.data, fold, options, models), plan.folds)
    return judge(plan, results, list(models), options)


def _take(model: type[Options], settings: dict[str, Any]) -> Options:
    """Build `model` from its own keys, and take them out of `settings`. None means the default."""
    own = {name: settings.pop(name) for name in model.model_fields if name in settings}
    return model.checked(**{name: value for name, value in own.items() if value is not None})


def _prepare(
    frame: pd.DataFrame, target: Any, detector: str, random_state: Any, settings: dict[str, Any]
) -> tuple[Dataset, DetectOptions]:
    if not isinstance(frame, pd.DataFrame):
        raise InputError(
            f"The table is a {type(frame).__name__}. Give a DataFrame, or use outsift.detectors."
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
