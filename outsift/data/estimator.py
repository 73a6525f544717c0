"""What every outsift estimator does with its `X` and `y`."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from outsift.arrays import Floats, Ints
from outsift.data.cells.values import to_pandas
from outsift.data.core import TableCore
from outsift.data.encoding import FeatureMatrix, Schema
from outsift.data.limits import check_shape
from outsift.data.numeric_y import checked_numbers
from outsift.data.text.frames import TextColumns
from outsift.errors import InputError


class TableEstimator(BaseEstimator, TableCore):
    """Takes an array, a sparse matrix, a `FeatureMatrix`, or any data frame, with categories, text and gaps."""

    _texts: TextColumns | None = None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def _code_training(self, X: Any) -> FeatureMatrix:
        """Check and code the rows to fit on. Sets `schema_` and scikit-learn's feature attributes."""
        if self._texts:  # of an earlier fit
            del self._texts
        if isinstance(X, FeatureMatrix):
            return super()._code_training(X)
        X = _plain(X)
        if isinstance(X, pd.DataFrame) and X.size:
            validate_data(self, X, skip_check_array=True)
            if texts := TextColumns.fit(X, outward=not self.__sklearn_tags__().target_tags.required):
                self._texts, self.schema_ = texts, texts.schema
                return texts.code(X)
            self.schema_ = Schema.of(X)
            return self.schema_.code(X)
        values = validate_data(self, X, dtype=np.float64, ensure_all_finite=False)
        self.schema_ = Schema.numeric(values.shape[1])
        return self.schema_.wrap(values)

    def _code(self, X: Any) -> FeatureMatrix:
        """Check and code new rows as the training rows were."""
        check_is_fitted(self, "schema_")
        if isinstance(X, FeatureMatrix):
            return X
        X = _plain(X)
        coder = self._texts or self.schema_
        if isinstance(X, pd.DataFrame):
            return coder.code(validate_data(self, X, reset=False, skip_check_array=True))
        if self._texts or self.schema_.n_levels.any():
            values = validate_data(self, X, reset=False, dtype=None, ensure_all_finite=False)
            return coder.code(pd.DataFrame(values))
        return self.schema_.wrap(
            validate_data(self, X, reset=False, dtype=np.float64, ensure_all_finite=False)
        )

    def _code_labels(self, y: Any, n_rows: int) -> Ints:
        if y is None:
            raise InputError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        if not (isinstance(y, np.ndarray) and y.ndim == 1 and y.dtype.kind == "i"):
            y = column_or_1d(y, warn=True)
            if pd.isna(y).any():
                raise InputError("y has blank labels (NaN). Leave those rows out, or call find_outliers.")
            check_classification_targets(y)
        if len(y) != n_rows:
            raise InputError(f"X and y have inconsistent numbers of samples: {n_rows} and {len(y)}.")
        return super()._code_labels(y.copy(), n_rows)

    def _code_numbers(self, y: Any, n_rows: int) -> Floats:
        return checked_numbers(y, n_rows)


def _plain(X: Any) -> Any:
    """An array for a sparse matrix, and a pandas frame for one of polars or Arrow."""
    if (
        hasattr(X, "__arrow_c_stream__")
        and len(getattr(X, "shape", ())) == 2
        and not isinstance(X, pd.DataFrame)
    ):
        table = pa.table(X)
        frame = pd.DataFrame(dict(enumerate(map(to_pandas, table.columns))), copy=False)
        return frame.set_axis(table.column_names, axis=1)
    if sparse.issparse(X) and X.ndim == 2:
        check_shape(*X.shape)
    return X.toarray() if sparse.issparse(X) else X
