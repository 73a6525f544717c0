"""What J48, JRip, PART and SMO all promise."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError
from sklearn.utils.estimator_checks import check_estimator

from outsift.errors import InputError
from outsift.learners import J48, PART, SMO, JRip
from outsift.threads import in_threads
from tests.learners.tables import mixed

each_learner = pytest.mark.parametrize("learner", [J48, JRip, PART, SMO])


@each_learner
@pytest.mark.filterwarnings("ignore:invalid value encountered in cast")  # scikit-learn's, on infinite labels
def test_scikit_learns_checks(learner):
    check_estimator(learner(), on_skip=None)


@each_learner
@pytest.mark.parametrize("n", [1, 20])
def test_one_class(learner, n):
    X = mixed(0)[0]
    model = learner().fit(X[:n], ["only"] * n)
    assert set(model.predict(X)) == {"only"}
    assert "only" in str(model)


@each_learner
@pytest.mark.parametrize("cell", [7.0, np.nan, np.inf, "same", None])
def test_constant_columns_and_all_gaps_give_the_commonest_class(learner, cell):
    X = pd.DataFrame({"a": [cell] * 12, "b": [cell] * 12})
    model = learner().fit(X, list("xyy" * 4))
    assert set(model.predict(X)) == {"y"}
    assert "y" in str(model)
    if learner is not SMO:
        assert_allclose(model.predict_proba(X[:1]), [[1 / 3, 2 / 3]])


@each_learner
def test_an_unseen_level_is_a_gap(learner):
    X = mixed(3, n=300)[0]
    model = learner().fit(X, X["some"] == 1)
    assert_array_equal(model.predict(X.assign(some="unseen")), model.predict(X.assign(some=None)))
    assert (model.predict(X.assign(some=None)) != model.predict(X)).any()


@each_learner
def test_threads_and_pickling_change_nothing(learner):
    tables = [mixed(seed, n=500) for seed in range(8)]
    alone = [learner().fit(*table) for table in tables]
    together = pickle.loads(pickle.dumps(in_threads(lambda table: learner().fit(*table), tables, n_jobs=4)))
    for (X, _), first, second in zip(tables, alone, together, strict=True):
        assert str(first) == str(second)
        assert_array_equal(first.predict(X), second.predict(X))


@each_learner
@pytest.mark.parametrize("shape", ["10,000 levels", "26 classes", "5,000 columns"])
def test_unusual_shapes(learner, shape):
    rng = np.random.default_rng(0)
    n = 100 if shape == "5,000 columns" else 2600
    y = np.arange(n) % (26 if shape == "26 classes" else 2)
    X = pd.DataFrame(rng.normal(size=(n, 5000 if shape == "5,000 columns" else 2)))
    X[0] = pd.Categorical(y)
    if shape == "10,000 levels":
        X[1] = pd.Categorical.from_codes(rng.integers(-1, 10_000, n), range(10_000))
    assert learner().fit(X, y).score(X, y) == 1


@each_learner
def test_an_unfitted_model_prints_its_settings(learner):
    assert str(learner()) == f"{learner.__name__}()"
    with pytest.raises(NotFittedError):
        learner().to_text()


@pytest.mark.parametrize(
    "model",
    [J48(confidence=0.6), J48(min_leaf=0), PART(confidence=0), PART(min_leaf=1.5), JRip(folds=1), SMO(C=-1)],
    ids=repr,
)
def test_a_bad_setting_is_named(model):
    with pytest.raises(InputError, match=repr(model).split("(")[1].split("=")[0]):
        model.fit(*mixed(0))
