import numpy as np
from imblearn.pipeline import make_pipeline
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from outsift import CleanClassifier, OutlierRemover
from tests.tables import blobs, random_labels


def test_the_remover_drops_planted_errors_and_keeps_the_index():
    frame, flipped = blobs(noise=0.05, gap=8)
    frame.index = frame.index[::-1]
    X, y = OutlierRemover().fit_resample(frame.drop(columns="label"), frame["label"])
    assert X.index.equals(y.index)
    assert sorted(frame.index.difference(X.index)) == sorted(frame.index[flipped])


def test_both_forms_mend_a_nearest_neighbour_alike():
    (train, _), (test, _) = blobs(400, noise=0.15), blobs(seed=1)
    nearest = KNeighborsClassifier(1)
    plain, piped, wrapped = (
        model.fit(train.iloc[:, :-1], train["label"]).score(test.iloc[:, :-1], test["label"])
        for model in (nearest, make_pipeline(OutlierRemover(), nearest), CleanClassifier(nearest))
    )
    assert piped == wrapped > 0.97
    assert plain < 0.92


def test_cross_validating_a_clean_classifier_cannot_leak():
    frame = random_labels()
    scores = cross_val_score(
        CleanClassifier(detector="rfoex-leaf", remove="30%"), frame.iloc[:, :-1], frame["label"]
    )
    assert abs(np.mean(scores) - 0.5) < 0.06
