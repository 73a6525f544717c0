"""Against what the slides report."""

import numpy as np
import pytest

from outsift.config import StudyConfig
from outsift.detectors import RFOEX
from outsift.evaluation.folds import repeated_folds
from outsift.study import slides
from outsift.study.datasets import load_dataset
from outsift.study.entries import resolve
from outsift.study.grid import run_fold
from outsift.study.ground_truth import GENERATORS, ground_truth
from outsift.study.influence import FACTORS, WITH_ROW_NUMBER, measure_influence


def load(name, shared):
    return load_dataset(resolve(name, str(shared / "data" / "slides")), 5, ())[1]


@pytest.mark.parametrize("name", slides.INFLUENCE)
def test_influence_with_the_row_number(name, shared):
    found = measure_influence(load(name, shared), ["rfoex"], 100, 0, row_number=True).set_index(
        ["features", "rows"]
    )
    for rows, theirs in slides.INFLUENCE[name].items():
        np.testing.assert_allclose(found.loc[(WITH_ROW_NUMBER, rows), FACTORS].tolist(), theirs, atol=3.5)


@pytest.mark.parametrize("name", [name for name in slides.ACCURACY if name != "eucalyptus"])
def test_accuracy_of_111(name, shared):
    data, grid = load(name, shared), StudyConfig(detectors=["rfoex"], weightings=["111"], rates=["3%"]).grid
    folds = [run_fold(data, fold, "none", grid) for fold in repeated_folds(data.labels, None, 5, 1, 0)]
    accuracy = np.mean([fold.loc[fold["method"] == "rfoex 111", "accuracy"] for fold in folds])
    assert 100 * accuracy == pytest.approx(slides.ACCURACY[name], abs=4)


@pytest.mark.parametrize("generate", GENERATORS)
def test_planted_anomalies_rank_on_top(generate):
    for seed in range(200, 210):
        planted = generate(np.random.default_rng(seed))
        scores = RFOEX(random_state=seed).fit(planted.points, planted.labels).outlier_scores_
        assert scores[planted.anomalies].min() > np.delete(scores, planted.anomalies).max()


def test_the_ground_truth_table_and_the_three_detectors():
    truth = ground_truth(100, 0)
    assert truth.anomalies.groupby("set", sort=False)["rank_rfoex"].max().tolist() == [1, 2, 2]
    np.testing.assert_allclose(truth.anomalies[FACTORS].sum(axis=1), 100)
    assert (truth.anomalies["OF1"] > 80).all()  # the slides have 86 to 95
    for name in ("Isolation Forest", "Local Outlier Factor"):  # as scikit-learn's own
        assert (truth.flagged[name].sum(), truth.flagged[name][-20:].sum()) == (33, 18)
