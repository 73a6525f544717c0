"""From the fitted models to a judgement of each value."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from outsift.arrays import Bools, Floats, Ints
from outsift.data.columns.probe import at_most
from outsift.data.encoding import FeatureMatrix
from outsift.detectors.base import Scores
from outsift.detectors.residuals.evidence import proven_ways
from outsift.detectors.residuals.forecast import Forecast, Forecaster
from outsift.detectors.residuals.lesson import Lesson
from outsift.detectors.residuals.noise import PRIOR, Belief, Noise, fit_noise, fit_rates
from outsift.detectors.residuals.slips import FACTORS, FIRST_FACTOR, RIGHT, SENTINEL, SWAP, Swaps
from outsift.threads import blocks, in_threads

_NOISE_SAMPLE = 5000
_SAMPLE = 20_000  # rows for the evidence, which must catch rare slips too
_MIN_PLAIN = 100  # rows of the sample that are in no pile, however few the table has
_ROWS_PER_CALL = 20_000
_USUAL = 0.95  # the share of right values that lie in their usual range
_DOUBTFUL = 1 / 3  # the probability from which a row is worth a look
_UNPROVEN = 3  # times its prior: the highest rate of a way that the table does not bear out
_PLAUSIBLE = 3.5  # deviations of the target
_RANKING_RATE = 0.03
# Where the columns share an error, as when a whole device drifts, only the rarity of the value tells of it. Rare values
# are mostly true, so this counts in the ranking alone, and never towards a flag.
_UNSEEN_RATE = 0.0012
_MAX_RARITY = 15
_WEAK = 0.03  # the nats per row that the columns must tell of the value to say anything about a row
_MAX_NATS = 50.0
_OVERFIT = 5.0  # nats that the fit gains on any target


class _Weighed(NamedTuple):
    belief: Belief
    table: Floats  # (n, N_WAYS) likelihoods
    swapped: Floats  # the cell that the value may have changed places with, or NaN


@dataclass(frozen=True)
class Judge:
    forecaster: Forecaster
    noise: Noise
    swaps: Swaps
    rates: Floats  # of each way, as fitted
    believed: Floats  # the same, as far as the table bears them out
    limits: tuple[float, float] = (-np.inf, np.inf)  # the least and the greatest value that seems right
    shows_errors: bool = False
    weak: bool = False

    @classmethod
    def fit(cls, forecaster: Forecaster, lesson: Lesson, forecast: Forecast, rows: Ints) -> "Judge":
        """Learn from those `rows` of the lesson, whose `z` is the target as given, and of its held-out `forecast`."""
        plain = rows[forecaster.shape.is_plain(lesson.z[rows])]
        few = np.union1d(at_most(rows, _NOISE_SAMPLE), at_most(plain, _MIN_PLAIN))
        noise, rates = fit_noise(forecast.take(few), lesson.z[few], forecaster.shape, forecaster.scale)
        some = at_most(rows, _SAMPLE)
        y, weights = lesson.z[some], lesson.holdout.weights[some]
        judge = cls(forecaster, noise, Swaps.of(lesson.X, lesson.z), rates, rates)
        belief, table, _ = judge._weigh(lesson.X.take(some), y, forecast.take(some))
        rates, proven = fit_rates(table, weights, rates), proven_ways(noise, belief, y, table, weights)
        believed = np.where(proven | (PRIOR == 0), rates, np.minimum(rates, _UNPROVEN * PRIOR))
        right = believed[RIGHT] * table[:, RIGHT] >= 0.5 * (table @ believed)
        return replace(
            judge,
            rates=rates,
            believed=believed,
            limits=(y[right].min(initial=np.median(y)), y[right].max(initial=np.median(y))),
            shows_errors=bool(proven.any()),
            weak=_information(noise, y, table, right) < _WEAK + _OVERFIT / len(y),
        )

    def score(
        self, X: FeatureMatrix, y: Floats, n_jobs: int | None, forecast: Forecast | None = None
    ) -> Scores:
        """Without `forecast` the rows are new. A blank gets no score, and the expected value as its suggestion."""
        made = self.forecaster.forecast(X) if forecast is None else forecast
        parts = in_threads(
            lambda rows: self._read(y[rows], *self._weigh(X.take(rows), y[rows], made.take(rows))),
            blocks(len(y), _ROWS_PER_CALL) or [slice(0)],
            n_jobs,
        )
        score, doubt, p_wrong, suggested, expected, low, high = np.concatenate(parts, axis=1)
        ambiguous = (p_wrong > 0.5) if self.weak else (doubt > _DOUBTFUL) & (p_wrong <= 0.5)
        usual = np.column_stack([low, high])
        return Scores(score, p_wrong, suggested, expected, ambiguous, self.shows_errors, self.weak, usual)

    def _weigh(self, X: FeatureMatrix, y: Floats, forecast: Forecast) -> _Weighed:
        """A row that may hold a swap is forecast again with its two cells changed back."""
        noise, swapped = self.noise, np.full(len(y), np.nan)
        belief = noise.believe(forecast)
        table = noise.likelihoods(belief, y)
        rows, columns, suits = self.swaps.find(X, np.where(noise.shape.is_plain(y), y, np.nan))
        if len(rows):
            mended, swapped[rows] = X.take(rows), X.values[rows, columns]
            mended.values[np.arange(len(rows)), columns] = y[rows]
            then = noise.believe(self.forecaster.forecast(mended))
            stretch = noise.scale.slope(swapped[rows]) / noise.scale.slope(y[rows])
            stretch *= np.isclose(noise.shape.rounded(swapped[rows]), swapped[rows])  # 5.8 was never a count
            table[rows, SWAP] = (
                noise.density(then, swapped[rows]) * stretch * np.exp(np.minimum(suits, _MAX_NATS))
            )
        return _Weighed(belief, table, swapped)

    def _read(self, y: Floats, belief: Belief, table: Floats, swapped: Floats) -> Floats:
        """(7, n): the score, the doubt, the chance of an error, the suggestion, the expected value and its range."""
        joint = table * self.believed
        wrong = joint[:, RIGHT + 1 :].sum(axis=1)
        # Proof of one kind of error must not take the table's true exceptions with it. So what the other kinds have
        # beyond belief counts as right, if the value is one that the column can well have.
        can_be_true = self.shows_errors & (np.abs(self.noise.scale(y)) < _PLAUSIBLE)
        total = np.where(can_be_true, table @ self.rates, joint.sum(axis=1))
        doubt, p_wrong = wrong / joint.sum(axis=1), np.minimum(wrong / total, 1)
        low, expected, high = self._expected(belief)
        ways: Ints = SENTINEL + joint[:, SENTINEL:].argmax(axis=1)
        named = joint[:, SENTINEL:].max(axis=1) > 0.5 * total
        suggested = np.where((p_wrong > 0.5) | np.isnan(y), self.noise.shape.rounded(expected), np.nan)
        suggested = np.where(named & (ways == SWAP), swapped, suggested)
        for row in np.flatnonzero(named & (ways >= FIRST_FACTOR)):
            suggested[row] = float(f"{y[row] / FACTORS[ways[row] - FIRST_FACTOR]:.12g}")
        return np.array([self._ranking(y, table), doubt, p_wrong, suggested, expected, low, high])

    def _ranking(self, y: Floats, table: Floats) -> Floats:
        """Log odds where a few per cent are wrong, which order the rows even where no error is proven."""
        rates = self.rates[RIGHT + 1 :]
        unseen = _UNSEEN_RATE * self.noise.rarity(y, _MAX_RARITY)
        odds = table[:, RIGHT + 1 :] @ rates / table[:, RIGHT] + unseen
        return np.asarray(np.log(odds * max(1, _RANKING_RATE / (rates.sum() + _UNSEEN_RATE))))

    def _expected(self, belief: Belief) -> tuple[Floats, Floats, Floats]:
        """The usual range, and between its ends the median, or a pile that is likelier than all else."""
        reach = stdtrit(self.noise.freedom, (1 + _USUAL) / 2) * belief.spread
        ends = self.noise.scale.back(belief.centre + np.outer([-1, 0, 1], reach))
        low, middle, high = np.clip(ends, *self.limits)
        for value, chance in zip(self.noise.shape.piles, belief.piles.T, strict=True):
            usual, alone = chance > (1 - _USUAL) / 2, chance > _USUAL
            low = np.where(alone | (usual & (value < low)), value, low)
            high = np.where(alone | (usual & (value > high)), value, high)
            middle = np.where(chance > 0.5, value, middle)
        return low, middle, high


def _information(noise: Noise, y: Floats, table: Floats, right: Bools) -> float:
    """The nats per row by which the right values are likelier for their own rows than for a row drawn at random."""
    gains = np.log(table[right, RIGHT] / (noise.marginal(y[right]) + 1e-300))
    return float(np.clip(gains, -3, 3).sum() / len(y))
