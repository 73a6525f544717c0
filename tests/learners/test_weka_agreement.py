"""Against recorded out-of-fold predictions and model sizes of Weka 3.9.7 at its defaults."""

import numpy as np
import pandas as pd
import pytest

from outsift.data.encoding import FeatureMatrix
from outsift.data.sources import load_table
from outsift.learners import J48, PART, SMO, JRip


@pytest.fixture(scope="module")
def sizes(shared):
    return pd.read_csv(shared / "reference/weka/sizes.csv", index_col="dataset")


@pytest.fixture(scope="module")
def tables(shared, sizes):
    """Features, labels and Weka's results. Classes are coded in their declared order, which breaks ties."""
    found = []
    for name in sizes.index:
        frame = load_table(str(next((shared / "data").rglob(f"{name}.arff")))).frame
        labels = frame.iloc[:, -1].cat
        weka = pd.read_csv(shared / f"reference/weka/{name}.csv", dtype=str, keep_default_na=False)
        weka = weka.drop(columns="fold").apply(labels.categories.get_indexer).assign(fold=weka["fold"])
        found.append((FeatureMatrix.of(frame.iloc[:, :-1]), labels.codes.to_numpy(), weka))
    return found


def out_of_fold(learner, X, y, weka):
    predictions = np.empty_like(y)
    for test in weka.groupby("fold").indices.values():
        train = np.setdiff1d(np.arange(len(y)), test)
        predictions[test] = learner().fit(X.take(train), y[train]).predict(X.take(test))
    return predictions


@pytest.mark.parametrize(
    ("learner", "mean", "each"), [(J48, 0.999, 0.995), (PART, 0.999, 0.995), (SMO, 0.98, 0.85)]
)
def test_predictions_agree(learner, mean, each, tables):
    agreement = [np.mean(out_of_fold(learner, X, y, weka) == weka[learner.__name__]) for X, y, weka in tables]
    assert np.mean(agreement) >= mean
    assert min(agreement) >= each


def test_trees_and_decision_lists_have_wekas_sizes(tables, sizes):
    trees = [J48().fit(X, y) for X, y, _ in tables]
    assert [tree.n_leaves_ for tree in trees] == list(sizes["J48_leaves"])
    assert [tree.n_nodes_ for tree in trees] == list(sizes["J48_nodes"])
    assert [PART().fit(X, y).n_rules_ for X, y, _ in tables] == list(sizes["PART_rules"])


def test_jrip_is_as_accurate_with_a_like_number_of_rules(tables, sizes):
    leads = [
        np.mean(out_of_fold(JRip, X, y, weka) == y) - np.mean(weka["JRip"] == y) for X, y, weka in tables
    ]
    assert abs(np.mean(leads)) < 0.01
    n_rules = np.array([JRip().fit(X, y).n_rules_ for X, y, _ in tables])
    assert n_rules.sum() == pytest.approx(sizes["JRip_rules"].sum(), rel=0.2)
    assert np.corrcoef(n_rules, sizes["JRip_rules"])[0, 1] > 0.9
