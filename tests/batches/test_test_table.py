"""`test`: a verdict on the user's own test table, its doubtful labels, and the rows that leak into it."""

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from outsift import audit
from outsift.api import open_review
from outsift.errors import InputError
from tests.tables import blobs


def test_the_verdict_is_the_gain_on_the_test_table():
    (train, _), (test, _) = blobs(400, 0.15, 0), blobs(300, 0, 1)
    model = make_pipeline(StandardScaler(), KNeighborsClassifier(1))
    result = audit(train, "label", test=test, classifiers=[model])

    def accuracy(rows):
        return model.fit(rows.drop(columns="label"), rows.label).score(test.drop(columns="label"), test.label)

    gain = result.evaluation.gain()
    assert (result.verdict, gain.untouched) == ("helps", pytest.approx(accuracy(train)))
    assert gain.value == pytest.approx(accuracy(result.cleaned), abs=0.01)


def test_doubtful_test_labels_are_flagged_and_planted_rows_listed(tmp_path):
    (train, _), (test, flipped) = blobs(500, 0.05, 0), blobs(300, 0.05, 1)
    planted = pd.concat([train[:100], train[100:200].round(2)])
    test = pd.concat([test, planted], ignore_index=True)
    for name, table, first in (("train", train, 5000), ("test", test, 9000)):
        table.assign(id=first + np.arange(len(table))).to_csv(tmp_path / f"{name}.csv", index=False)
    out = tmp_path / "results"
    result = audit(
        tmp_path / "train.csv", "label", test=tmp_path / "test.csv", classifiers="logistic", out=out
    )

    shared = pd.read_csv(out / "shared_rows.csv")
    assert list(zip(shared.test_id - 9300, shared.train_id - 5000, strict=True)) == [
        (n, n) for n in range(200)
    ]
    assert result.test.rows.flagged[flipped].all()
    assert (out / "test" / "cleaned.csv").read_bytes() == (tmp_path / "test.csv").read_bytes()
    assert "200 of its rows repeat a training row" in (out / "report.html").read_text()
    assert result.test.rows.flagged[open_review(out / "test").next(1)[0]]


def test_a_test_table_that_lacks_a_column_is_refused():
    with pytest.raises(InputError, match=r"given as `test`: It lacks the training table's 'x1'"):
        audit(blobs()[0], "label", test=blobs(seed=1)[0].drop(columns="x1"))
