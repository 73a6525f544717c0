"""How far the noise model may be believed about each class, from 0 to 1.

A class that the features hardly predict looks exactly like a class made of flips. Nothing in the table can tell
the two apart, so its labels get the benefit of the doubt.
"""

import numpy as np
from scipy.special import expit

from outsift.arrays import Array, Floats

_PREDICTABLE = (
    7.0,
    12.0,
)  # nats over guessing: about the most that random labels reach, and what earns full trust
_RECOGNISED_ROWS, _RECOGNISED_SHARE = 6, 0.04
# A claim that some share of a class is wrong is weighed in nats against what backs it.
_CLAIM_COST = 9.0  # for calling a whole class wrong
_ALLOWANCE = 1.5  # about what the prior on the rate costs a model with flips, on a table without any
_PER_PREDICTABLE_NAT, _MOST_FOR_PREDICTABLE = 1 / 9, 10.0
_STEEPNESS = 1.5


def is_predictable(predictability: Floats, recognised: Array, sizes: Array) -> Floats:
    """(K,) from the nats by which the model tells better than guessing whether a row has each label.

    On many rows, a slight tilt adds up to any number of nats. So the label must also be the likeliest one somewhere:
    `recognised` counts its own rows for which it is.
    """
    enough = np.maximum(_RECOGNISED_ROWS, _RECOGNISED_SHARE * sizes)
    return np.asarray(np.interp(predictability, _PREDICTABLE, (0, 1)) * np.minimum(recognised / enough, 1))


def is_borne_out(claimed: Floats, predictability: Floats, gain: float) -> Floats:
    """(K,) whether the table bears out that the share `claimed` of each label's rows is wrong.

    With weak features the likelihood is nearly flat in the flip rate, and the prior alone would condemn much of a
    minority. So a larger claim needs more: a `gain` in nats over the model without flips, or a well-predicted class.
    """
    backing = gain + _ALLOWANCE + np.minimum(_PER_PREDICTABLE_NAT * predictability, _MOST_FOR_PREDICTABLE)
    return np.asarray(expit(_STEEPNESS * (backing - _CLAIM_COST * claimed)))
