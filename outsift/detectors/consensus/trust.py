"""How far the noise model may be believed about each class, from 0 to 1.

A class that the features hardly predict looks exactly like a class made of flips. Nothing in the table can tell
the two apart, so its labels get the benefit of the doubt. All arrays are (K,). `evidence` is the nats by which the
model tells better than guessing whether a row has that label.
"""

import numpy as np
from scipy.special import expit

from outsift.arrays import Array, Floats

_EVIDENCE = (7.0, 12.0)  # about the most that random labels reach, and what earns full trust
_RECOGNISED_ROWS, _RECOGNISED_SHARE = 6, 0.04


def recognition(evidence: Floats, recognised: Array, sizes: Array) -> Floats:
    """Whether a class is predicted anywhere. `recognised` counts its rows for which it is the likeliest label."""
    enough = np.maximum(_RECOGNISED_ROWS, _RECOGNISED_SHARE * sizes)
    return np.asarray(np.interp(evidence, _EVIDENCE, (0, 1)) * np.minimum(recognised / enough, 1))


def belief(gain: float, evidence: Floats, claimed: Floats) -> Floats:
    """Whether the table bears out that the share `claimed` of a label's rows is wrong.

    With weak features the likelihood is nearly flat in the flip rate, and the prior alone would condemn much of a
    minority. So a larger claim needs more: a `gain` in nats over the model without flips, or a well-predicted class.
    """
    return np.asarray(expit(1.5 * (1.5 + gain + np.minimum(evidence / 9, 10) - 9 * claimed)))
