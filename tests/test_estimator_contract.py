import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.utils.estimator_checks import check_estimator

from outsift import CleanClassifier, OutlierRemover
from outsift.detectors import LOF, RFOEX, IsolationForest
from outsift.learners.catalog import OnNumbers
from outsift.learners.forest import RandomForest


@pytest.mark.parametrize(
    "estimator",
    [
        RFOEX(n_estimators=10),
        RFOEX("leaf", n_estimators=10),
        LOF(),
        LOF(per_class=True),
        IsolationForest(5),
        RandomForest(10),
        OnNumbers(LogisticRegression()),
        OutlierRemover("rfoex-leaf"),
        CleanClassifier(detector="rfoex-leaf"),
    ],
    ids=repr,
)
def test_scikit_learns_checks(estimator):
    needs_labels = isinstance(estimator, RFOEX) or getattr(estimator, "per_class", False)
    expected = {"check_outliers_fit_predict": "it passes no labels"} if needs_labels else {}
    for form in ("dense", "sparse"):
        expected[f"check_sample_weight_equivalence_on_{form}_data"] = "a bootstrap draws by weight, at random"
    results = check_estimator(estimator, expected_failed_checks=expected, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 30
