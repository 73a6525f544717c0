"""Saved results, opened again for a review."""

import numpy as np
import pandas as pd
import pytest

from outsift import audit
from outsift.api import open_review
from outsift.errors import InputError
from tests.tables import blobs

FRAME, _ = blobs(noise=0.05, gap=3)
YES = np.where(FRAME.index % 2, 0.9, 0.1)
ARRAYS = {
    "probabilities": {"predictions": np.column_stack([1 - YES, YES])},
    "named": {"predictions": pd.DataFrame({"yes": YES, "no": 1 - YES})},
    "choices and vectors": {
        "predictions": np.where(YES > 0.5, "yes", "no"),
        "embeddings": np.random.default_rng(0).normal(YES[:, None], size=(len(FRAME), 8)).astype(np.float32),
    },
}


@pytest.mark.parametrize("arrays", ARRAYS.values(), ids=ARRAYS)
def test_a_review_scores_with_the_arrays_that_the_run_was_given(arrays, tmp_path):
    result = audit(FRAME, "label", evaluate=False, out=tmp_path / "results", **arrays)
    reopened = open_review(tmp_path / "results").outcome.findings.rows
    pd.testing.assert_frame_equal(reopened[["score", "kind"]], result.rows[["score", "kind"]])


def test_a_file_s_arrays_are_kept_too_and_missed_when_they_are_gone(tmp_path):
    FRAME.to_csv(tmp_path / "t.csv", index=False)
    out = tmp_path / "results"
    result = audit(tmp_path / "t.csv", "label", evaluate=False, out=out, **ARRAYS["named"])
    assert open_review(out).applied().findings.rows.score.equals(result.rows.score)
    assert "predictions=predictions)</code>" in (out / "report.html").read_text()
    (out / "predictions.parquet").unlink()
    with pytest.raises(InputError, match="given predictions as an array"):
        open_review(out)
