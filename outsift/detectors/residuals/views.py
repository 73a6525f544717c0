"""The judges that a table needs besides the plain one: with the user's predictions, and without an echo."""

from dataclasses import dataclass, replace

import numpy as np

from outsift.arrays import Floats, Ints
from outsift.data.columns.echoes import find_close_echoes
from outsift.data.encoding import FeatureMatrix
from outsift.data.labelled_rows import LabelledRows
from outsift.data.units import agreeing, numbered
from outsift.detectors.base import Scores
from outsift.detectors.residuals.forecast import Forecaster
from outsift.detectors.residuals.judgement import Judge
from outsift.detectors.residuals.kinds import Kind, find_kinds, in_doubt
from outsift.detectors.residuals.lesson import Lesson
from outsift.detectors.residuals.shape import Scale

_MIN_ROWS = 20
_SURE = 0.95  # the `p_wrong` that needs no evidence of further errors to be believed
_MIN_SURE_ROWS = 3
_DRAWN = 0.3  # of the way to a wrong value: a model that has not seen it is not drawn there at all
_KINDS_NAMED = 3
_PER_ROW = ("score", "p_wrong", "suggested", "rival", "ambiguous", "usual")


@dataclass(frozen=True)
class Views:
    """A column that gives the target nearly exactly exposes errors made after it, and repeats those made before.

    So the rows that it vouches for are judged once more without it.
    """

    whole: Judge
    informed: Judge | None = None  # for the rows that have the user's predictions
    without_echoes: Judge | None = None
    echoes: tuple[int, ...] = ()
    kinds: tuple[Kind, ...] = ()
    notes: tuple[str, ...] = ()

    @classmethod
    def fit(cls, rows: LabelledRows, seed: int, n_jobs: int | None) -> tuple["Views", Scores]:
        """Also scores the rows, held out."""
        firsts, back = rows.without_exact_copies()
        dissent, rows = _dissent(rows), rows.take(firsts) if len(firsts) < len(rows) else rows
        lesson = Lesson.of(rows, seed, n_jobs)
        whole, scores = _judged(Forecaster.fit(lesson), lesson, np.arange(len(rows)))
        views, scores = cls(whole)._with_predictions(lesson, scores)
        views, scores = views._without_echoes(rows, lesson, scores)
        is_code = np.isin(rows.labels, whole.forecaster.shape.sentinels)
        kinds = tuple(find_kinds(rows, (scores.p_wrong > 0.5) & ~is_code))
        views = replace(
            views, kinds=kinds, notes=(*views.notes, *(kind.note for kind in kinds[:_KINDS_NAMED]))
        )
        scores = in_doubt(scores, rows.X, kinds, is_code)
        scores = replace(scores, **{name: getattr(scores, name)[back] for name in (*_PER_ROW, "excused")})
        return views, replace(scores, score=scores.score + np.log(dissent))

    def score(self, X: FeatureMatrix, y: Floats, n_jobs: int | None) -> Scores:
        """Of new rows."""
        scores = self.whole.score(X, y, n_jobs)
        if self.informed and len(rows := _answered(X)):
            scores = _merged(scores, rows, self.informed.score(X.take(rows), y[rows], n_jobs))
        if self.without_echoes:
            again = self.without_echoes.score(_blanked(X, self.echoes), y, n_jobs)
            scores = _overruled(scores, np.arange(len(y)), again)
        return in_doubt(scores, X, self.kinds, np.isin(y, self.whole.forecaster.shape.sentinels))

    def _with_predictions(self, lesson: Lesson, scores: Scores) -> tuple["Views", Scores]:
        predicted, rows, forecaster = lesson.X.predicted, _answered(lesson.X), self.whole.forecaster
        if predicted is None or np.count_nonzero(forecaster.shape.is_plain(lesson.z[rows])) < _MIN_ROWS:
            return self, scores
        if note := _training_note(
            forecaster.scale, predicted[rows], lesson.z[rows], scores.rival[rows], scores.p_wrong[rows]
        ):
            return replace(self, notes=(note,)), scores
        informed, better = _judged(replace(forecaster, n_given=predicted.shape[1]), lesson, rows)
        return replace(self, informed=informed), replace(_merged(scores, rows, better), weak=better.weak)

    def _without_echoes(self, rows: LabelledRows, lesson: Lesson, scores: Scores) -> tuple["Views", Scores]:
        echoes, vouched = find_close_echoes(rows.X, rows.labels), np.flatnonzero(scores.p_wrong <= 0.5)
        if not 0 < len(echoes) < rows.X.shape[1] or len(vouched) < _MIN_ROWS:
            return self, scores
        rest = rows.take(vouched)
        lesson = Lesson.of(replace(rest, X=_blanked(rest.X, echoes)), lesson.seed, lesson.n_jobs)
        second, again = _judged(Forecaster.fit(lesson), lesson, np.arange(len(rest)))
        return replace(self, without_echoes=second, echoes=echoes), _overruled(scores, vouched, again)


def _judged(forecaster: Forecaster, lesson: Lesson, rows: Ints) -> tuple[Judge, Scores]:
    """A judge that is fitted to those rows of the lesson, and their scores."""
    forecast = forecaster.forecast(lesson.X, held_out=True)
    judge, some = (
        Judge.fit(forecaster, lesson, forecast, rows),
        rows if len(rows) < len(lesson.z) else slice(None),
    )
    return judge, judge.score(lesson.X.take(some), lesson.z[some], lesson.n_jobs, forecast.take(some))


def _answered(X: FeatureMatrix) -> Ints:
    """The rows for which each of the user's models has a prediction."""
    return np.flatnonzero([] if X.predicted is None else np.isfinite(X.predicted).all(axis=1))


def _training_note(scale: Scale, predicted: Floats, y: Floats, expected: Floats, p_wrong: Floats) -> str:
    """A sentence if some of the (n, models) predictions look made on their model's training rows, and else ""."""
    wrong, z = (p_wrong > _SURE) & (y != expected), scale(expected)[:, None]
    drawn = (scale(predicted) - z)[wrong] / (scale(y)[:, None] - z)[wrong] > _DRAWN
    if (count := drawn.sum(axis=0).max()) >= max(_MIN_SURE_ROWS, wrong.sum() / 2):
        sign = f"lean towards {count:,} of the {wrong.sum():,} values that the table shows to be wrong"
    elif (predicted == y[:, None]).mean(axis=0).max() > _SURE:
        sign = "repeat nearly every value exactly"
    else:
        return ""
    return (
        f"The predictions {sign}, as if made on the model's training rows, so they were left out. "
        "Give out-of-fold predictions, such as those of cross_val_predict."
    )


def _blanked(X: FeatureMatrix, columns: tuple[int, ...]) -> FeatureMatrix:
    return replace(X, values=np.where(np.isin(np.arange(X.shape[1]), columns), np.nan, X.values))


def _overruled(scores: Scores, rows: Ints, again: Scores) -> Scores:
    """`again` is of those `rows`, and stands where it finds an error that `scores` do not."""
    worse = (again.p_wrong > (0.5 if again.shows_errors else _SURE)) & (scores.p_wrong[rows] <= 0.5)
    return _merged(
        scores, rows[worse], replace(again, **{name: getattr(again, name)[worse] for name in _PER_ROW})
    )


def _merged(scores: Scores, rows: Ints, theirs: Scores) -> Scores:
    """With other scores for some rows."""
    merged = {name: getattr(scores, name).copy() for name in _PER_ROW}
    for name, values in merged.items():
        values[rows] = getattr(theirs, name)
    return replace(scores, **merged, shows_errors=scores.shows_errors or theirs.shows_errors)


def _dissent(rows: LabelledRows) -> Floats:
    """The factor on each row's odds in the ranking: where copies seldom disagree, one that does is suspect."""
    if rows.copies.max() + 1 == len(rows):
        return np.ones(len(rows))
    sets = numbered(rows.copies * len(rows) + rows.equal)
    sizes = np.bincount(sets)
    outvoted = (2 * agreeing(sets, rows.labels) <= sizes[sets]) & (sizes[sets] > 1)
    share = (len(np.unique(sets[outvoted])) + 1) / (np.count_nonzero(sizes > 1) + 1)
    return np.where(outvoted, 1 / share, 1.0)
