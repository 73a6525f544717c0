"""Which kinds of error the table itself bears out.

True values have long tails and exceptions, so lying far from the forecast proves nothing. Each kind is therefore tried
against a rival that nature could have produced just as well.
"""

import numpy as np

from outsift.arrays import Bools, Floats
from outsift.detectors.residuals.noise import Belief, Noise, fit_rates
from outsift.detectors.residuals.slips import FACTORS, FIRST_FACTOR, N_WAYS, RIGHT, SENTINEL, STRAY, SWAP

_ENOUGH = 6.0  # nats
# No real table has exactly the shape of the model, and that misfit grows with the rows, as errors do.
_MISFIT_PER_SLIP = 0.5  # nats
_MISFIT_PER_ROW = 0.002
# A long tail has rows at these multiples of the forecast as well. Slips gather at the powers of 10 between them.
_DECOYS = np.array([*10 ** np.arange(-3.5, 4), -0.1, -0.3, -3, -10])
_FAVOURITE = 5  # rows, and a fifth as many as have the value that it would be a slip of
_MIN_ROWS = 20


def proven_ways(noise: Noise, belief: Belief, y: Floats, table: Floats, weights: Floats) -> Bools:
    """(N_WAYS,) for the ways without which the values are clearly less likely. `table` has their likelihoods."""
    table = np.column_stack([table, noise.if_multiplied(belief, y, _DECOYS)])
    ways = np.arange(table.shape[1])
    rates = fit_rates(table, weights, np.where(ways == RIGHT, 0.9, 0.1 / len(ways)))

    def gains(some: Bools) -> Floats:
        return np.asarray(
            weights * np.log(table @ rates / (table @ fit_rates(table, weights, rates * ~some)))
        )

    proven = np.zeros(len(ways), dtype=bool)
    factors = (ways >= FIRST_FACTOR) & (ways < N_WAYS)
    # Some true values are 0 for reasons that no column shows.
    for slip, rows in ((ways == SENTINEL, y != 0), (ways == SWAP, y != 0), (factors, ~_are_favourites(y))):
        allowance = _MISFIT_PER_SLIP * rates[slip].sum() * weights.sum()
        own = gains(slip)
        proven[slip] = own[rows | (own < 0)].sum() > _ENOUGH + allowance
    # Nature's exceptions run one way, as a house is done up later than expected. Other rows' values fall on both sides.
    sides = np.bincount(noise.scale(y) > belief.centre, gains(ways == STRAY), 2)
    proven[STRAY] = sides.min() > _ENOUGH / 2 + _MISFIT_PER_ROW * weights.sum()
    return np.asarray(proven[:N_WAYS] & (len(y) >= _MIN_ROWS))


def _are_favourites(y: Floats) -> Bools:
    """Round amounts, such as 10 and 1,000 beside 100, have far more rows than slips could give them."""
    values, places, counts = np.unique(y, return_inverse=True, return_counts=True)
    mended = values / FACTORS[:, None]
    nearest = np.minimum(np.searchsorted(values, mended - 1e-9 * np.abs(mended)), len(values) - 1)
    origins = (counts[nearest] * np.isclose(values[nearest], mended, atol=0)).max(axis=0)
    return np.asarray(((counts >= _FAVOURITE) & (_FAVOURITE * counts > origins))[places])
