"""What the members alone would miss: errors that a column repeats, and copies of a row that disagree."""

from dataclasses import dataclass, replace

import numpy as np

from outsift.arrays import Floats, Ints
from outsift.data.columns.echoes import find_close_echoes
from outsift.data.encoding import FeatureMatrix
from outsift.data.labelled_rows import LabelledRows
from outsift.data.units import agreeing, numbered
from outsift.detectors.base import Scores
from outsift.detectors.residuals.judgement import Judge
from outsift.detectors.residuals.lesson import Lesson

_MIN_ROWS = 20
_SURE = 0.95  # without evidence that an echo hides errors, it is overruled only for a row that is this surely wrong


@dataclass(frozen=True)
class Views:
    """A column that gives the target nearly exactly exposes errors made after it, and repeats those made before.

    So the rows that it vouches for are judged once more without it.
    """

    whole: Judge
    echoes: Ints
    without_echoes: Judge | None = None

    @classmethod
    def fit(cls, rows: LabelledRows, firsts: Ints, seed: int, n_jobs: int | None) -> tuple["Views", Scores]:
        """Learn from the rows at `firsts`, which are no exact copies of each other, and score those."""
        dissent = _dissent(rows)[firsts]
        rows = rows.take(firsts) if len(firsts) < len(rows) else rows
        whole, scores = Judge.fit(Lesson.of(rows, seed, n_jobs))
        scores = replace(scores, score=scores.score + np.log(dissent))
        echoes, vouched = find_close_echoes(rows.X, rows.labels), np.flatnonzero(scores.p_wrong <= 0.5)
        if not 0 < len(echoes) < rows.X.shape[1] or len(vouched) < _MIN_ROWS:
            return cls(whole, echoes), scores
        rest = rows.take(vouched)
        second, again = Judge.fit(Lesson.of(replace(rest, X=_blanked(rest.X, echoes)), seed, n_jobs))
        return cls(whole, echoes, second), _overruled(scores, vouched, again)

    def score(self, X: FeatureMatrix, y: Floats, n_jobs: int | None) -> Scores:
        """Of new rows."""
        scores = self.whole.score(X, y, n_jobs)
        if self.without_echoes is None:
            return scores
        again = self.without_echoes.score(_blanked(X, self.echoes), y, n_jobs)
        return _overruled(scores, np.arange(len(y)), again)


def _blanked(X: FeatureMatrix, columns: Ints) -> FeatureMatrix:
    return replace(X, values=np.where(np.isin(np.arange(X.shape[1]), columns), np.nan, X.values))


def _overruled(scores: Scores, rows: Ints, again: Scores) -> Scores:
    """`again` is of those `rows`."""
    worse = (again.p_wrong > (0.5 if again.shows_errors else _SURE)) & (scores.p_wrong[rows] <= 0.5)
    merged = {}
    for name in ("score", "p_wrong", "suggested", "rival", "ambiguous", "usual"):
        merged[name] = getattr(scores, name).copy()
        merged[name][rows[worse]] = getattr(again, name)[worse]
    return replace(scores, **merged, shows_errors=scores.shows_errors or again.shows_errors)


def _dissent(rows: LabelledRows) -> Floats:
    """The factor on each row's odds in the ranking: where copies seldom disagree, one that does is suspect."""
    if rows.copies.max() + 1 == len(rows):
        return np.ones(len(rows))
    sets = numbered(rows.copies * len(rows) + rows.equal)
    sizes = np.bincount(sets)
    outvoted = (2 * agreeing(sets, rows.labels) <= sizes[sets]) & (sizes[sets] > 1)
    share = (len(np.unique(sets[outvoted])) + 1) / (np.count_nonzero(sizes > 1) + 1)
    return np.where(outvoted, 1 / share, 1.0)
