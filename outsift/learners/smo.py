"""SMO: a linear support vector machine with Weka's preparation of the features."""

from numbers import Real
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.base import ClassifierMixin
from sklearn.svm import SVC
from sklearn.utils.validation import check_is_fitted

from outsift.arrays import Array, Floats, Ints
from outsift.data.dense import DenseEncoder
from outsift.data.encoding import FeatureMatrix
from outsift.data.estimator import TableEstimator
from outsift.errors import InputError
from outsift.threads import blocks

# One matrix product is much faster than libsvm's own dot products. This many rows make a matrix of 200 MB.
MAX_GRAM_ROWS = 5000
# With more columns than this per feature, nearly all cells are the zeros of indicators.
MAX_DENSE_WIDENING = 16
_SCORED_AT_ONCE = 4096


class SMO(ClassifierMixin, TableEstimator):
    """Fills gaps, turns levels into 0/1 columns, scales to [0, 1] and fits a plane to each pair of classes.

    Like Weka's at its defaults, it estimates no probabilities. `print(model)` shows the planes.

    Parameters
    ----------
    C : float
        The cost of a row on the wrong side of its margin.

    Attributes
    ----------
    encoder_ : DenseEncoder
    coef_, intercept_ : arrays of shape (pairs, columns) and (pairs,)
        The planes for classes (0, 1), (0, 2), ..., (1, 2), ... Above zero is the later class.
    """

    encoder_: DenseEncoder
    coef_: Floats
    intercept_: Floats

    def __init__(self, C: float = 1.0) -> None:
        self.C = C

    def fit(self, X: Any, y: Any) -> Self:
        """Fit the planes."""
        if not isinstance(self.C, Real) or not 0 < float(self.C) < np.inf:
            raise InputError(f"C is {self.C!r}. Give a number above 0, such as 1.")
        coded = self._code_training(X)
        labels = self._code_labels(y, len(coded))
        self.encoder_ = DenseEncoder.fit(coded, "range", max_indicators=len(coded))
        if len(self.classes_) == 1:
            self.coef_, self.intercept_ = np.empty((0, len(self.encoder_.source))), np.empty(0)
        else:
            self.coef_, self.intercept_ = _planes(self._prepare(coded), labels, float(self.C))
        return self

    def decision_function(self, X: Any) -> Floats:
        """For two classes (n,), above zero for the second. Otherwise (n, classes): the pairs that each wins."""
        coded, k = self._code(X), len(self.classes_)
        earlier, later = np.triu_indices(k, 1)
        out = np.empty(len(coded) if k == 2 else (len(coded), k))
        for block in blocks(len(coded), _SCORED_AT_ONCE):
            margins = self._prepare(coded.take(block)) @ self.coef_.T + self.intercept_
            if k == 2:
                out[block] = margins[:, 0]
            else:
                winners = np.where(margins > 0, later, earlier) + k * np.arange(len(margins))[:, None]
                out[block] = np.bincount(winners.ravel(), minlength=k * len(margins)).reshape(-1, k)
        return out

    def predict(self, X: Any) -> Array:
        """The class that wins most pairs; of equals, the first in `classes_`."""
        scores = self.decision_function(X)
        return self.classes_[(scores > 0).astype(np.intp) if scores.ndim == 1 else scores.argmax(axis=1)]

    def to_text(self) -> str:
        """Each pair's weights on the scaled features, under the user's column names and levels."""
        check_is_fitted(self, "coef_")
        names, levels = self.schema_.names, self.schema_.levels
        terms = [
            f"{names[j]} = {own[level]}" if (own := levels[j]) else f"{names[j]} (scaled)"
            for j, level in zip(self.encoder_.source, self.encoder_.level, strict=True)
        ]
        lines = []
        for pair, (earlier, later) in enumerate(zip(*np.triu_indices(len(self.classes_), 1), strict=True)):
            lines.append(f"{self.classes_[later]} over {self.classes_[earlier]} where this sum is above 0:")
            lines += [
                f"{weight:+10.4f} × {term}" for weight, term in zip(self.coef_[pair], terms, strict=True)
            ]
            lines.append(f"{self.intercept_[pair]:+10.4f}")
        return "\n".join(lines) or f": {self.classes_[0]}"

    def __str__(self) -> str:
        return self.to_text() if hasattr(self, "coef_") else repr(self)

    def _prepare(self, X: FeatureMatrix) -> Any:
        """The encoder's columns, as a sparse matrix if many levels make them mostly zeros."""
        encoder, (n, d) = self.encoder_, X.shape
        if len(encoder.source) <= MAX_DENSE_WIDENING * d:
            return encoder.transform(X)
        filled, nominal = np.where(np.isnan(X.values), encoder.fill, X.values), X.schema.n_levels > 0
        # Columns are in order of (feature, level), so a cell's column is found by search.
        stride = X.schema.n_levels.max() + 1
        keys = encoder.source * stride + encoder.level
        wanted = np.arange(d) * stride + np.where(nominal, filled, -1).astype(np.int64)
        column = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
        cells = np.where(nominal, 1.0, (filled - encoder.offset[column]) / encoder.scale[column])
        rows, features = np.nonzero(keys[column] == wanted)
        where = rows.astype(np.int32), column[rows, features].astype(np.int32)
        return sparse.csr_array((cells[rows, features], where), shape=(n, len(keys)))


def _planes(X: Any, labels: Ints, C: float) -> tuple[Floats, Floats]:
    """`SMO.coef_` and `SMO.intercept_` for prepared rows."""
    precompute = not sparse.issparse(X) and len(labels) <= MAX_GRAM_ROWS
    # The seed is unused, but without one SVC would draw from NumPy's global generator.
    machine = SVC(C=C, kernel="precomputed" if precompute else "linear", gamma="auto", random_state=0)
    with config_context(assume_finite=True, skip_parameter_validation=True):
        machine.fit(X @ X.T if precompute else X, labels)
    dual = machine.dual_coef_.toarray() if sparse.issparse(machine.dual_coef_) else machine.dual_coef_
    # part[c][i] is what the support vectors of class c add to its plane against the i-th of the others.
    ends = machine.n_support_.cumsum()
    part = [dual[:, own] @ X[machine.support_[own]] for own in map(slice, ends - machine.n_support_, ends)]
    coef = np.array([part[a][b - 1] + part[b][a] for a in range(len(part)) for b in range(a + 1, len(part))])
    # SVC's positive side is the later class when there are two, and the earlier one when there are more.
    sign = 1.0 if len(part) == 2 else -1.0
    return sign * coef, sign * machine.intercept_
