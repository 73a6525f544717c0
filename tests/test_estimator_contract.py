import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.utils import get_tags
from sklearn.utils.estimator_checks import check_estimator

from outsift import CleanClassifier, CleanRegressor, OutlierRemover
from outsift.detectors import LOF, RFOEX, IsolationForest
from outsift.detectors.oddness import Oddness
from outsift.detectors.residuals import NumberConsensus
from outsift.learners.catalog import OnNumbers
from outsift.learners.forest import RandomForest, RegressionForest


@pytest.mark.parametrize(
    "estimator",
    [
        RFOEX(n_estimators=10),
        RFOEX("leaf", n_estimators=10),
        RFOEX(n_estimators=10, task="numbers"),
        NumberConsensus(),
        Oddness(contamination=0.03),  # left to itself it flags none of their clean rows, and they demand some
        LOF(),
        LOF(per_class=True),
        IsolationForest(5),
        RandomForest(10),
        RegressionForest(10),
        OnNumbers(LogisticRegression()),
        OutlierRemover("rfoex-leaf"),
        CleanClassifier(detector="rfoex-leaf"),
        CleanRegressor(RegressionForest(10, random_state=0), "lof", "3%"),
    ],
    ids=repr,
)
def test_scikit_learns_checks(estimator):
    unlabelled = ("check_outliers_fit_predict", "check_outliers_train")
    expected = dict.fromkeys(
        unlabelled if get_tags(estimator).target_tags.required else (), "it passes no labels"
    )
    for form in ("dense", "sparse"):
        expected[f"check_sample_weight_equivalence_on_{form}_data"] = "a bootstrap draws by weight, at random"
    results = check_estimator(estimator, expected_failed_checks=expected, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 30
