"""Rows with the means to know them again."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from outsift.arrays import Array, Bools
from outsift.data.encoding import FeatureMatrix
from outsift.data.equal_rows import row_hashes


@dataclass(frozen=True)
class Rows:
    """A model keeps the hashes of the rows that it learnt from, and leaves such a row out when it scores it.

    So a score depends on the row's cells alone, and the fitted rows are on the same scale as new ones.
    """

    X: FeatureMatrix
    hashes: Array

    @classmethod
    def of(cls, X: FeatureMatrix) -> "Rows":
        return cls(X, row_hashes(X.values))

    def among(self, hashes: Array) -> Bools:
        return np.asarray(pd.Index(self.hashes).isin(hashes))


def lowest(values: Array, share: float) -> Bools:
    """Marks at least `share` of the values, and all that tie with those."""
    return np.asarray(values <= np.quantile(values, share, method="higher"))
