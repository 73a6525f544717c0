"""The user's own model as a member, and the signs that it has seen the labels that it is to judge."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from outsift.arrays import Floats, Ints
from outsift.data.encoding import FeatureMatrix
from outsift.detectors.consensus.judgement import Judge
from outsift.detectors.consensus.lesson import Member

NAME = "predictions"

_TINY = 1e-9
_FLAWLESS = 0.005  # of the rows
_TIMES, _MIN_ROWS = 5, 5  # the table's models must dispute so many times as many labels, and so many more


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


class Suspicion(NamedTuple):
    """That the predictions were made on their model's training rows."""

    note: str = ""
    leaves_out: bool = False


def suspect_training(predicted: Floats, labels: Ints, table: tuple[Judge, Floats] | None) -> Suspicion:
    """`table` has the judge of the other members, if there are any, and their held-out (n, K) probabilities.

    A slip of a label can strike any row, so an honest model meets some even where it is surest. One that has learnt
    the labels never does. Nor does one that knows more than the table of labels without slips: so that sign is proof
    only where the table shows errors.
    """
    rows = np.flatnonzero(~np.isnan(predicted[:, 0]))
    disputed, surely = _disputed(predicted[rows], labels[rows])
    is_flawless = len(rows) >= _MIN_ROWS and disputed <= _FLAWLESS * len(rows)
    sign = f"agree with {len(rows) - disputed:,} of the {len(rows):,} labels"
    if table is None:
        return Suspicion(_note(sign, "they would vouch for wrong labels") if is_flawless else "")
    judge, (by_table, surely_by_table) = table[0], _disputed(table[1][rows], labels[rows])
    if is_flawless and by_table >= _TIMES * disputed + _MIN_ROWS:
        return Suspicion(_note(sign, "they were left out"), True)
    if judge.weak or surely_by_table < _TIMES * surely + _MIN_ROWS or surely > _FLAWLESS * len(rows):
        return Suspicion()
    sign = f"dispute {surely:,} labels in their surer half of the rows, and the table's own models {surely_by_table:,}"
    fate = "they were left out" if judge.shows_errors else "they may vouch for wrong labels"
    return Suspicion(_note(sign, fate), judge.shows_errors)


def _disputed(shares: Floats, labels: Ints) -> tuple[int, int]:
    """How many labels are not the likeliest class: in all, and in the surer half of each such class's rows."""
    likeliest, sureness = shares.argmax(axis=1), pd.Series(shares.max(axis=1))
    is_sure = (sureness >= sureness.groupby(likeliest).transform("median")).to_numpy()
    return int(np.count_nonzero(likeliest != labels)), int(np.count_nonzero(is_sure & (likeliest != labels)))


def _note(sign: str, fate: str) -> str:
    return (
        f"The predictions {sign}. That is how predictions on a model's own training rows look, so {fate}. "
        "Give out-of-fold ones, such as those of cross_val_predict."
    )
