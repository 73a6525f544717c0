"""What the caller's own classifiers are given."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from outsift import evaluate_cleaning
from outsift.errors import InputError


@pytest.fixture
def frame():
    """Only `signal` tells the label, and an id stands before it."""
    rng = np.random.default_rng(0)
    label = np.resize([1, 2], 120)
    columns = {"signal": label + rng.normal(0, 0.3, 120), "noise": rng.random(120), "label": label}
    return pd.DataFrame({"ref": [f"r{i}" for i in range(120)], **columns})


def evaluated(frame, classifier):
    return evaluate_cleaning(frame, "label", classifiers=[classifier], labels="observed", folds=2, repeats=1)


def picking(columns):
    return make_pipeline(make_column_transformer((StandardScaler(), columns)), LogisticRegression())


@pytest.mark.parametrize(
    "classifier",
    [
        picking([1]),
        picking(slice(1, 2)),
        picking([False, True, False]),
        GridSearchCV(picking(["signal"]), {"logisticregression__C": [1]}, cv=2),
        make_pipeline(FunctionTransformer(lambda X: X[["ref", "signal"]].iloc[:, 1:]), LogisticRegression()),
    ],
    ids=["position", "slice", "mask", "search", "function"],
)
def test_a_pipeline_gets_the_column_that_it_picks(frame, classifier):
    assert evaluated(frame, classifier).gain().untouched > 0.85


@pytest.mark.parametrize("names", [{1: 1, 2: 2}, {1: "fraud", 2: "fine"}])
def test_class_weights_go_to_the_classes_that_they_name(frame, names):
    classifier = LogisticRegression(C=0.01, class_weight={names[1]: 1000})
    shares = evaluated(frame.assign(label=frame.label.map(names)), classifier).shares
    assert {own.label: own.untouched for own in shares}[str(names[1])] > 0.9


def test_a_gain_that_was_not_measured_says_where_to_look(frame):
    with pytest.raises(KeyError, match="to_frame"):
        evaluated(frame, "j48").gain(classifier="forest")


@pytest.mark.parametrize("thing", [LinearRegression(), LogisticRegression, StandardScaler()])
def test_what_is_no_classifier_is_refused(frame, thing):
    with pytest.raises(InputError, match="no classifier"):
        evaluated(frame, thing)
