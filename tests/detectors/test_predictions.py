import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.model_selection import cross_val_predict

import outsift
from outsift.config.table import ColumnOptions
from outsift.data.columns.roles import infer_dataset
from outsift.errors import InputError
from tests.tables import blobs

FRAME, FLIPPED = blobs(400, noise=0.06, gap=4.5)
X, WRONG = FRAME.drop(columns="label"), np.isin(np.arange(400), FLIPPED)
HONEST = cross_val_predict(LogisticRegression(), X, FRAME["label"], method="predict_proba")


def precision(result):
    return average_precision_score(WRONG, result.rows["score"])


def audit(frame, **settings):
    return outsift.audit(frame, "label", evaluate=False, **settings)


def read(labels, **columns):
    frame = pd.DataFrame({"label": labels, **columns})
    return infer_dataset(frame, ColumnOptions(target="label", predictions=list(columns))).derived.predicted


def test_probabilities_alone_rank_as_well_as_their_confidence_in_the_label():
    result = audit(FRAME[["label"]], predictions=HONEST)
    doubt = np.where(FRAME["label"] == "yes", HONEST[:, 0], HONEST[:, 1])
    assert precision(result) > average_precision_score(WRONG, doubt) - 0.01
    top = result.rows.loc[result.rows["score"].idxmax()]
    assert f"{top['label']} {1 - doubt[top.name]:.0%}." in top["reason"]
    assert list(result.cleaned) == ["label"]


def test_a_model_that_knows_more_than_the_table_is_heard():
    weak = FRAME[["x2", "x3", "label"]].assign(x2=X["x2"] + X["x0"] / 4)
    result = audit(weak, predictions=HONEST)
    assert precision(result) > 0.9 > 0.5 > precision(audit(weak))
    assert not [note for note in result.notes if "training rows" in note]


@pytest.mark.parametrize("leaf", [1, 3])
def test_predictions_on_the_training_rows_are_left_out(leaf):
    forest = RandomForestClassifier(20, min_samples_leaf=leaf, random_state=0).fit(X, FRAME["label"])
    result = audit(FRAME, predictions=forest.predict_proba(X))
    assert [note for note in result.notes if "training rows" in note and "left out" in note]
    assert result.rows["score"].equals(audit(FRAME).rows["score"])


def test_a_frame_of_predictions_goes_by_its_index_and_its_names():
    frame = FRAME[["label"]].set_axis([f"r{i}" for i in range(400)])
    given = pd.DataFrame(HONEST, frame.index, ["no", "yes"]).iloc[::-1, ::-1]
    assert (
        audit(frame, predictions=given).rows["score"].equals(audit(frame, predictions=HONEST).rows["score"])
    )


def test_columns_are_matched_to_classes():
    labels, high = ["spam", "not spam"] * 2, np.array([0.9, 0.2, 0.7, 0.4])
    expected = np.column_stack([1 - high, high])
    np.testing.assert_allclose(read(labels, p_spam=high, p_not_spam=1 - high), expected)
    np.testing.assert_allclose(read(labels, score=high), expected)
    np.testing.assert_allclose(read(labels, both=expected.tolist()), expected, atol=1e-6)
    np.testing.assert_array_equal(
        read(labels, guess=["Spam", "not spam", "spam", None])[:, 1], [1, 0, 1, np.nan]
    )
    as_text = read(["2", "10", "2", "10"], first=1 - high, second=high)  # scikit-learn sorts "10" before "2"
    np.testing.assert_allclose(as_text[:, 0], high)


@pytest.mark.parametrize(
    ("predictions", "message"),
    [
        (HONEST[:-1], "399 rows, but the table has 400"),
        (np.log(HONEST), "must be probabilities"),
        (HONEST[:, ::-1], "not in the sorted order"),
        (np.column_stack([HONEST, HONEST]) / 2, "4 probabilities a row"),
    ],
)
def test_predictions_that_cannot_be_meant_are_refused(predictions, message):
    with pytest.raises(InputError, match=message):
        audit(FRAME, predictions=predictions)
