"""The user's own model as a member, and the signs that it has seen the labels that it is to judge."""

from functools import partial

import numpy as np

from outsift.arrays import Bools, Floats, Ints
from outsift.data.encoding import FeatureMatrix
from outsift.detectors.base import Scores
from outsift.detectors.consensus.lesson import Member

NAME = "predictions"

_TINY = 1e-9
_SURE = 0.8  # the `p_wrong` from which the table alone calls a label wrong
_MIN_ROWS = 5
_NEARLY_ALL = 0.998
_REMEDY = "Give out-of-fold predictions, such as those of cross_val_predict."


def prediction_member(X: FeatureMatrix, labels: Ints, classes: Ints) -> Member:
    """Log probabilities. `classes` are the columns of `X.predicted` that `labels` index.

    A forest's 0 means less than one vote, so the least probability that the model ever gives is added to all.
    """
    assert X.predicted is not None
    floor = max(float(np.min(X.predicted, where=X.predicted > 0, initial=1)), _TINY)
    predict = partial(_logs, classes, np.bincount(labels) / len(labels), floor)
    return Member(predict(X), predict)


def _logs(classes: Ints, prior: Floats, floor: float, X: FeatureMatrix) -> Floats:
    assert X.predicted is not None
    shares = X.predicted[:, classes]
    return np.asarray(np.log(np.where(np.isnan(shares), prior, shares) + floor))


def training_note(predicted: Floats, labels: Ints, by_table: Scores | None) -> str:
    """A sentence if the (n, K) predictions look made on their model's training rows, and else "".

    `by_table` is what the other members say, if there are any.
    """
    answered = ~np.isnan(predicted[:, 0])
    sign = _sign_of_training(predicted.argmax(axis=1) == labels, answered, by_table)
    fate = "would vouch for wrong labels" if by_table is None else "were left out"
    return (
        sign and f"The predictions agree with {sign}, as if made on training rows, so they {fate}. {_REMEDY}"
    )


def _sign_of_training(agrees: Bools, answered: Bools, by_table: Scores | None) -> str:
    """A model that has not seen a wrong label sides against it. One that is merely better still disputes others."""
    n_agreed, n = np.count_nonzero(agrees & answered), np.count_nonzero(answered)
    if by_table is not None and by_table.shows_errors:
        wrong = answered & (by_table.p_wrong > _SURE)
        backed = np.count_nonzero(agrees & wrong)
        if backed >= max(_MIN_ROWS, wrong.sum() / 2) and n - n_agreed < wrong.sum():
            return f"{backed:,} of the {wrong.sum():,} labels that the table shows to be wrong"
    # Where the classes lie apart and no label is wrong, an honest model is right throughout.
    is_easy = by_table is not None and not (
        by_table.weak or (by_table.p_wrong > 0.5).any() or by_table.ambiguous.any()
    )
    return (
        f"{n_agreed:,} of the {n:,} labels"
        if n_agreed >= max(_NEARLY_ALL * n, _MIN_ROWS) and not is_easy
        else ""
    )
