"""The verdict for a numeric target, and the model that is logged after it."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import mean_absolute_error
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from outsift import CleanRegressor, OutlierRemover, audit, evaluate_cleaning
from outsift.config.clean import EvaluateOptions
from outsift.errors import InputError
from outsift.evaluation.plan import plan_folds
from outsift.targets import Numbers, Predictions
from outsift.tasks.publish import best_model
from outsift.tracking.model import log_model
from outsift.tracking.run import start_run
from outsift.tracking.store import open_store

QUICK = {"task": "numbers", "folds": 3, "repeats": 1}


def prices(n=300, slips=0.05, seed=0):
    """Whole prices, of which the first share `slips` are in cents."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"area": rng.uniform(30, 120, n).round(1), "floor": rng.integers(9, size=n)})
    price = (30 * frame.area + 40 * frame.floor + rng.normal(0, 100, n)).round()
    return frame.assign(price=(price * np.where(np.arange(n) < slips * n, 100, 1)).astype(int))


@pytest.fixture(scope="module")
def slipped():
    return audit(prices(), "price", **QUICK)


def test_removing_or_mending_slips_helps(slipped):
    found = slipped.evaluation
    assert (found.verdict, found.metric) == ("helps", "mae")
    assert set(found.to_frame()["classifier"]) == {"mean", "tree", "linear", "forest"}
    assert min(found.gain().low, found.gain("relabelled").low) > max(found.gain("random").high, 0)


def test_an_error_is_scikit_learns_and_its_gain_the_share_saved(slipped):
    frame, gain = prices(), slipped.evaluation.gain(classifier="linear")
    plan = plan_folds(
        slipped.outcome.reference.rows, EvaluateOptions(folds=3, repeats=1), slipped.outcome.config.seed
    )
    X, y, predicted = frame[["area", "floor"]], frame.price, np.zeros(300)
    for fold in plan.folds:
        train, test = plan.rows.positions[fold.train], plan.rows.positions[fold.test]
        predicted[test] = LinearRegression().fit(X.iloc[train], y[train]).predict(X.iloc[test])
    assert gain.untouched == pytest.approx(mean_absolute_error(y, predicted), rel=0.002)
    assert gain.is_error and gain.gain == pytest.approx(1 - gain.value / gain.untouched)


@pytest.mark.parametrize(("signal", "why"), [(0, "median"), (1, "order")])
def test_dropping_a_true_tail_lowers_the_error_and_does_not_help(signal, why):
    rng = np.random.default_rng(0)
    x = rng.normal(size=900)
    frame = pd.DataFrame({"x": x, "cost": 10 + signal * 3 * x + np.exp(1.2 * rng.normal(size=900))})
    found = evaluate_cleaning(frame, "cost", "rfoex", remove="8%", classifiers="logistic", **QUICK)
    assert found.gain().low > 0
    assert found.verdict == "no_evidence" and why in found.withheld


def test_the_callers_regressors_are_retrained_and_a_classifier_is_refused():
    own = [LinearRegression(), make_pipeline(StandardScaler(), LinearRegression())]
    found = evaluate_cleaning(prices(), "price", classifiers=own, **QUICK)
    assert found.verdict == "helps"
    assert found.gain(classifier="Pipeline").value == pytest.approx(
        found.gain(classifier="LinearRegression").value
    )
    with pytest.raises(InputError, match="no regressor"):
        evaluate_cleaning(prices(), "price", classifiers=[make_pipeline(LogisticRegression())], **QUICK)


@given(st.integers(0, 999))
def test_the_mean_of_the_rank_values_is_scipys_correlation(seed):
    truth, values = np.random.default_rng(seed).integers(6, size=(2, 40)).astype(float)
    per_row = Numbers.metrics["spearman"].per_row
    assert per_row(truth, Predictions(values, values)).mean() == pytest.approx(spearmanr(truth, values)[0])
    assert not per_row(truth, Predictions(0 * values, values)).any()


def test_the_logged_model_predicts_numbers_from_raw_rows(slipped, monkeypatch):
    import mlflow

    with start_run("numbers", "numbers", "") as run:
        log_model(run, *best_model(slipped.outcome))
    monkeypatch.setenv("MLFLOW_TRACKING_URI", open_store().uri)
    model, new = mlflow.pyfunc.load_model(f"runs:/{run.id}/model"), prices(slips=0, seed=1)
    assert model.metadata.get_output_schema().numpy_types() == [np.float64]
    assert mean_absolute_error(new.price, model.predict(new.drop(columns="price"))) < 100


def test_a_clean_regressor_is_as_good_as_one_that_never_saw_the_slips():
    train, test = prices(), prices(slips=0, seed=1)
    X, y = train.drop(columns="price"), train.price
    cleaned = CleanRegressor(LinearRegression()).fit(X, y)
    assert np.flatnonzero(cleaned.remover_.removed_).tolist() == list(range(15))
    assert cleaned.predict(test[X.columns]) == pytest.approx(
        LinearRegression().fit(X[15:], y[15:]).predict(test[X.columns])
    )


def test_the_remover_reads_whole_numbers_as_classes_and_needs_no_y():
    frame = prices(120)
    X, y = frame.drop(columns="price"), frame.price
    assert OutlierRemover().fit(X, y + 0.5).removed_.sum() == 6
    assert OutlierRemover("rfoex").fit(X, 1.0 * frame.floor).classes_.tolist() == list(range(9))
    kept, none = OutlierRemover(remove="5%").fit_resample(frame)
    assert (kept.index.tolist(), none) == (list(range(6, 120)), None)
    assert not OutlierRemover().fit(frame).removed_.any()
