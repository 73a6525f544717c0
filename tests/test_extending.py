"""A new member and a new detector need no change to the package."""

import numpy as np
import pandas as pd
import pytest

from outsift import OutlierRemover, audit
from outsift.config.detectors import DETECTORS, DetectorEntry
from outsift.detectors import Consensus
from outsift.detectors.base import Detector
from outsift.detectors.consensus.lesson import Member
from tests.tables import blobs


class FarFromTheClassMean(Detector):
    contamination = 0.03

    def fit(self, X, y=None):
        values = self._code_training(X).values
        means = pd.DataFrame(values).groupby(self._code_labels(y, len(values))).transform("mean")
        self.outlier_scores_ = np.linalg.norm(values - means.to_numpy(), axis=1)
        return self


def parity(lesson):
    """It knows a rule that no other member can learn."""

    def predict(X):
        return np.eye(2)[X.values[:, 0].astype(int) % 2]

    return {"parity": Member(predict(lesson.X), predict)}


def test_a_toy_detector_runs_in_the_pipeline_its_folds_and_the_estimators(monkeypatch, tmp_path):
    monkeypatch.setitem(DETECTORS, "toy", DetectorEntry(FarFromTheClassMean))
    frame, flipped = blobs(noise=0.1, gap=8)
    result = audit(frame, "label", "toy", remove="10%", classifiers="j48", repeats=1, out=tmp_path / "out")
    assert result.removed.index.tolist() == flipped.tolist()
    assert result.evaluation.removes_rows and "toy detector" in (tmp_path / "out" / "report.html").read_text()
    remover = OutlierRemover("toy", "10%").fit(frame.iloc[:, :-1], frame["label"])
    assert np.flatnonzero(remover.removed_).tolist() == flipped.tolist()


def test_a_toy_member_joins_the_pool(monkeypatch):
    monkeypatch.setitem(DETECTORS, "with-parity", DetectorEntry(Consensus, {"extra_members": [parity]}))
    serial, wrong = np.random.default_rng(0).choice(10**6, 600, replace=False), np.arange(600) % 20 == 0
    frame = pd.DataFrame({"x": serial, "label": (serial % 2) ^ wrong})
    without, result = (audit(frame, "label", name, evaluate=False) for name in ("consensus", "with-parity"))
    assert not without.rows["removed"].any()
    assert result.rows["score"].nlargest(30).index.sort_values().tolist() == np.flatnonzero(wrong).tolist()
    fitted = result.outcome.reference.detector
    assert max(fitted.member_weights_, key=fitted.member_weights_.get) == "parity"
    assert fitted.class_probabilities([[7.0], [10.0]]) == pytest.approx(np.array([[0, 1], [1, 0]]), abs=0.1)
