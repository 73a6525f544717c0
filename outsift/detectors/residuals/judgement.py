"""From the fitted models to a judgement of each value, and of the table."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtrit

from outsift.arrays import Floats, Ints
from outsift.data.columns.probe import at_most
from outsift.data.encoding import FeatureMatrix
from outsift.detectors.base import Scores
from outsift.detectors.residuals.forecast import Forecast, Forecaster
from outsift.detectors.residuals.lesson import Lesson
from outsift.detectors.residuals.noise import Belief, Noise, fit_noise, fit_rates
from outsift.detectors.residuals.shape import Shape
from outsift.detectors.residuals.slips import FACTORS, FIRST_FACTOR, RIGHT, SENTINEL, SWAP, Swaps

_SAMPLE = 10_000
_USUAL = 0.95  # the share of right values that lie in their usual range
_SURE = 0.5  # the probability from which a slip is named
_DOUBTFUL = 0.25
_WEAK = 0.04  # the share of the spread that the columns must explain to say anything about a row
_ENOUGH = 8.0


@dataclass(frozen=True)
class Reading:
    """`ways` is the slip that each row most likely had, or RIGHT for none. For a swap, `columns` has the other one."""

    scores: Scores
    ways: Ints
    columns: Ints


@dataclass(frozen=True)
class Judge:
    forecaster: Forecaster
    noise: Noise
    swaps: Swaps
    rates: Floats
    limits: tuple[float, float]  # the least and the greatest value that seems right
    shows_errors: bool = False
    weak: bool = False

    @classmethod
    def fit(cls, lesson: Lesson) -> tuple["Judge", Reading]:
        """`lesson.z` is the target as given. Also reads the lesson's own rows, held out."""
        y, shape, weights = lesson.z, Shape.of(lesson.z), lesson.holdout.weights
        forecaster = Forecaster.fit(lesson, shape)
        forecast, plain = forecaster.forecast(), shape.is_plain(y)
        some = np.union1d(at_most(np.arange(len(y)), _SAMPLE), at_most(np.flatnonzero(plain), 10))
        noise, rates = fit_noise(forecast.take(some), y[some], shape, forecaster.scale)
        judge = cls(forecaster, noise, Swaps.of(lesson.X, y), rates, (-np.inf, np.inf))
        belief, table, columns = judge._weigh(lesson.X, y, forecast)
        rates = fit_rates(table, weights, rates, 10)
        right = rates[RIGHT] * table[:, RIGHT] >= 0.5 * (table @ rates)
        z = noise.scale(y[some])
        weak = bool(
            np.abs(z - belief.centre[some]).clip(0, 3).mean()
            > (1 - _WEAK) * np.abs(z - np.median(z)).clip(0, 3).mean()
        )
        without = fit_rates(table, weights, rates * (np.arange(len(rates)) < SENTINEL), 10)
        gain = weights @ np.log(table @ rates / (table @ without))
        limits = float(y[right].min(initial=np.median(y))), float(y[right].max(initial=np.median(y)))
        judge = replace(
            judge, rates=rates, limits=limits, weak=weak, shows_errors=bool(gain > _ENOUGH and not weak)
        )
        return judge, judge._read(lesson.X, y, belief, table, columns)

    def read(self, X: FeatureMatrix, y: Floats) -> Reading:
        """Judge new rows. A blank value gets no score, and the expected one as its suggestion."""
        return self._read(X, y, *self._weigh(X, y, self.forecaster.forecast(X)))

    def _weigh(self, X: FeatureMatrix, y: Floats, forecast: Forecast) -> tuple[Belief, Floats, Ints]:
        """The beliefs, the (n, N_WAYS) likelihoods, and the column that each row may have swapped with, or −1."""
        belief, columns = self.noise.believe(forecast), np.full(len(y), -1)
        table = self.noise.likelihoods(belief, y)
        rows, others, suits = self.swaps.find(X, np.where(self.noise.shape.is_plain(y), y, np.nan))
        if len(rows):
            mended, cells = X.values[rows], X.values[rows, others]
            mended[np.arange(len(rows)), others] = y[rows]
            then = self.noise.believe(self.forecaster.forecast(X.schema.wrap(mended)))
            stretch = self.noise.scale.slope(cells) / self.noise.scale.slope(y[rows])
            table[rows, SWAP] = self.noise.density(then, cells) * stretch * np.exp(np.minimum(suits, 50))
            columns[rows] = others
        return belief, table, columns

    def _read(self, X: FeatureMatrix, y: Floats, belief: Belief, table: Floats, columns: Ints) -> Reading:
        joint, rows = table * self.rates, np.arange(len(y))
        wrong = joint[:, RIGHT + 1 :].sum(axis=1)
        total = wrong + joint[:, RIGHT]
        ways = SENTINEL + joint[:, SENTINEL:].argmax(axis=1)
        ways = np.where(joint[rows, ways] > _SURE * total, ways, RIGHT)
        expected, usual = self._expected(belief)
        p_wrong = wrong / total
        suggested = np.where((p_wrong > 0.5) | np.isnan(y), expected, np.nan)
        suggested = np.where(
            ways >= FIRST_FACTOR, y / FACTORS.take(ways - FIRST_FACTOR, mode="clip"), suggested
        )
        suggested = np.where(ways == SWAP, X.values[rows, columns], suggested)
        ambiguous = (p_wrong > _DOUBTFUL) & (p_wrong <= 0.5) & (not self.weak)
        score = np.log(wrong + 1e-300) - np.log(joint[:, RIGHT])
        scores = Scores(score, p_wrong, suggested, expected, ambiguous, self.shows_errors, self.weak, usual)
        return Reading(scores, ways, columns)

    def _expected(self, belief: Belief) -> tuple[Floats, Floats]:
        """The median, or a pile that is likelier than all else, and the (n, 2) usual range."""
        reach = stdtrit(self.noise.freedom, (1 + _USUAL) / 2) * belief.spread
        low, middle, high = np.clip(
            self.noise.scale.back(belief.centre + np.outer([-1, 0, 1], reach)), *self.limits
        )
        for value, chance in zip(self.noise.shape.piles, belief.piles.T, strict=True):
            usual = chance > (1 - _USUAL) / 2
            low, high = (
                np.where(usual, np.minimum(low, value), low),
                np.where(usual, np.maximum(high, value), high),
            )
            middle = np.where(chance > 0.5, value, middle)
        return middle, np.column_stack([low, high])
