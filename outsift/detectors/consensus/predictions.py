"""The user's own model as a member, and the signs that it has seen the labels that it is to judge."""

from functools import partial

import numpy as np

from outsift.arrays import Floats, Ints
from outsift.data.encoding import FeatureMatrix
from outsift.detectors.base import Scores
from outsift.detectors.consensus.lesson import Member
from outsift.detectors.consensus.wide import share_members

_SURE = 0.8  # the `p_wrong` from which the table alone calls a label wrong
_MIN_ROWS = 5
_NEARLY_ALL = 0.998
_REMEDY = "Give out-of-fold predictions, such as those of cross_val_predict."


def prediction_members(X: FeatureMatrix, labels: Ints, classes: Ints) -> dict[str, Member]:
    """`classes` are the columns of `X.predicted` that `labels` index."""
    predict = partial(_shares, classes, np.bincount(labels) / len(labels))
    return share_members("predictions", predict(X), predict)


def _shares(classes: Ints, prior: Floats, X: FeatureMatrix) -> Floats:
    assert X.predicted is not None
    return np.where(np.isnan(X.predicted[:, classes]), prior, X.predicted[:, classes])


def training_note(predicted: Floats, labels: Ints, by_table: Scores | None) -> str:
    """A sentence if the (n, K) predictions look made on their model's training rows, and else "".

    A model that has not seen a wrong label sides against it. `by_table` is what the other members say, if any.
    """
    answered = ~np.isnan(predicted[:, 0])
    agrees = predicted.argmax(axis=1) == labels
    wrong = answered & (by_table is not None and by_table.p_wrong > _SURE)
    if (backed := np.count_nonzero(agrees & wrong)) >= max(_MIN_ROWS, wrong.sum() / 2):
        sign = f"{backed:,} of the {wrong.sum():,} labels that the table shows to be wrong"
    elif agrees[answered].sum() >= max(_NEARLY_ALL * answered.sum(), _MIN_ROWS):
        sign = f"{agrees[answered].sum():,} of the {answered.sum():,} labels"
    else:
        return ""
    fate = "would vouch for wrong labels" if by_table is None else "were left out"
    return f"The predictions agree with {sign}, as if made on the model's training rows, so they {fate}. {_REMEDY}"
