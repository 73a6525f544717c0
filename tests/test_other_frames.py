"""Estimators take polars and Arrow frames as they take those of pandas."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from outsift.detectors.consensus.estimator import Consensus
from outsift.estimators import CleanClassifier


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.table])
def test_text_levels_dates_and_gaps_give_the_same_results(convert):
    rng, y = np.random.default_rng(0), np.arange(80) % 2
    X = pd.DataFrame(
        {
            "width": rng.normal(2 * y),
            "colour": pd.array(np.where(y, "red", rng.choice(["blue", None], 80)), dtype="str"),
            "ward": pd.Categorical(np.repeat(["east", "west"], 40)),
            "seen": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 90, 80), "D"),
        }
    )
    scores = [Consensus(random_state=0).fit(own, y).outlier_scores_ for own in (X, convert(X))]
    assert_array_equal(*scores)
    models = [CleanClassifier(random_state=0).fit(own, y) for own in (X, convert(X))]
    assert_array_equal(models[0].predict_proba(X), models[1].predict_proba(convert(X)))
    assert models[1].feature_names_in_.tolist() == list(X)
