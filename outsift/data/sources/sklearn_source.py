"""The classification tables that come with scikit-learn."""

import pandas as pd

from outsift.data.names import listing
from outsift.errors import InputError

NAMES = ("breast_cancer", "digits", "iris", "wine")
TARGET = "target"


def bundled_frame(name: str) -> pd.DataFrame:
    """The features, and the class names as a categorical last column."""
    if (own := name.lower().replace("-", "_")) not in NAMES:
        raise InputError(f"scikit-learn has no classification table {name!r}. Choose from {listing(NAMES)}.")
    from sklearn import datasets

    bunch = getattr(datasets, f"load_{own}")()
    frame = pd.DataFrame(bunch.data, columns=[str(feature) for feature in bunch.feature_names])
    frame[TARGET] = pd.Categorical.from_codes(bunch.target, [str(label) for label in bunch.target_names])
    return frame
