"""The review loop, through `result.review()` and `open_review`."""

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer

import outsift
from outsift.api import apply_review, open_review


@pytest.fixture
def source(tmp_path):
    frame = load_breast_cancer(as_frame=True).frame.iloc[:300, [0, 1, 4, 7, 21, 27, 30]]
    frame.loc[::15, "target"] ^= 1
    frame.to_csv(tmp_path / "cells.csv", index=False)
    return tmp_path / "cells.csv"


def audit(table, **settings):
    return outsift.audit(table, "target", **{"evaluate": False} | settings)


def test_two_reviews_share_the_file(source, tmp_path):
    result = audit(source)
    one, other = result.review(), open_review(result.save(tmp_path / "out"), background=True)
    a, b, c = one.next(3)
    one.decide(a, "keep")
    other.decide(b, "relabel", 1 - int(other.show(b).label))
    one.decide(c, "remove")
    assert other.decisions.actions == one.decisions.actions == {a: "keep", b: "relabel", c: "remove"}
    assert not {a, b, c} & set(other.next(300))
    assert one.undo() == [c]
    assert audit(source).outcome.findings.decided == {a: "keep", b: "relabel"}
    assert apply_review(other).summary.n_decided == 2
    assert other.overview()["decision"].iloc[[a, b, c]].tolist() == ["keep", "relabel", ""]
    assert other.cells([b, a]).iloc[0].to_dict() == other.show(b).cells
    assert 0 < other.remaining().estimate < other.remaining().high
    assert np.isfinite(other.show(b).p_wrong)
    other.close()
