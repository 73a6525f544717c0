"""What a model needs of its input when that is coded already, as in the pipeline.

A class named `...Core` holds an algorithm, and imports no scikit-learn, which takes longer to load than a small
table takes to clean. The public estimator of the same name adds `TableEstimator` to it, and so takes any table.
"""

from typing import Any

import numpy as np
import pandas as pd

from outsift.arrays import Floats, Ints
from outsift.data.encoding import FeatureMatrix, Schema
from outsift.errors import InputError


class TableCore:
    """Takes a `FeatureMatrix`, and an array of labels or numbers."""

    schema_: Schema

    def _code_training(self, X: Any) -> FeatureMatrix:
        """The rows to fit on. Sets `schema_`."""
        assert isinstance(X, FeatureMatrix)
        self.schema_, self.n_features_in_ = X.schema, X.shape[1]
        return X

    def _code(self, X: Any) -> FeatureMatrix:
        """New rows, coded as the training rows were. Columns go by their position."""
        return X if isinstance(X, FeatureMatrix) else self.schema_.code(pd.DataFrame(X))

    def _code_labels(self, y: Any, n_rows: int) -> Ints:
        """(n,) int64 indices into `classes_`, which this sets."""
        self.classes_ = np.unique(y)
        are_indices = y.dtype == np.int64 and np.array_equal(self.classes_, np.arange(len(self.classes_)))
        return np.asarray(y if are_indices else np.searchsorted(self.classes_, y))

    def _code_numbers(self, y: Any, n_rows: int) -> Floats:
        """(n,) float64, all finite."""
        return np.array(y, dtype=np.float64)


def seed_from(random_state: Any) -> int:
    """The seed itself, or one drawn from scikit-learn's other forms of `random_state`."""
    if isinstance(random_state, int | np.integer):
        return int(random_state)
    from sklearn.utils import check_random_state

    return int(check_random_state(random_state).randint(2**31 - 1))


def checked_weights(sample_weight: Any, n: int) -> Floats:
    """(n,) weights, none negative and not all zero."""
    weights = np.asarray(sample_weight, dtype=float)
    if weights.shape not in ((), (n,)):
        raise InputError(
            f"sample_weight has shape {weights.shape}, but X has {n} rows. Give one weight per row."
        )
    if not (np.isfinite(weights) & (weights >= 0)).all() or not weights.any():
        raise InputError("sample_weight must be finite and not negative, and its weights cannot all be zero.")
    return np.broadcast_to(weights, (n,))
