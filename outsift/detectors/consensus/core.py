"""The consensus for classes: fitting its members, seating them in a panel, and scoring rows."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from outsift.arrays import Floats
from outsift.blas import serial_blas
from outsift.data.core import seed_from
from outsift.data.encoding import FeatureMatrix
from outsift.data.labelled_rows import LabelledRows
from outsift.detectors.base import Detector, Scores
from outsift.detectors.consensus.blindness import Blindness
from outsift.detectors.consensus.features import Features
from outsift.detectors.consensus.holdout import Holdout
from outsift.detectors.consensus.judgement import Judge, fit_judge
from outsift.detectors.consensus.lesson import Lesson, Member, Teacher
from outsift.detectors.consensus.members import fit_members
from outsift.detectors.consensus.predictions import NAME, prediction_member, suspect_training
from outsift.errors import InputError


class _Panel(NamedTuple):
    """Members by name, and the judge that pools them."""

    predictors: dict[str, Callable[[FeatureMatrix], Floats]]
    judge: Judge


class ConsensusCore(Detector):
    """The algorithm of `Consensus`, which describes the fitted attributes."""

    def __init__(
        self, *, extra_members: Sequence[Teacher] = (), random_state: Any = None, n_jobs: int | None = None
    ) -> None:
        self.extra_members = extra_members
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit_rows(self, rows: LabelledRows) -> Self:
        self._code_training(rows.X)
        return self._fit(replace(rows, labels=self._code_labels(rows.labels, len(rows))))

    def _fit(self, rows: LabelledRows) -> Self:
        if len(self.classes_) < 2:
            raise InputError(
                f"y has only one class, {self.classes_.tolist()}. Wrong labels can be found among two or more."
            )
        seed = int(np.random.RandomState(seed_from(self.random_state)).randint(2**31 - 1))
        rng = np.random.default_rng(seed)
        firsts, back = (
            (np.arange(len(rows)),) * 2 if rows.equal_rows_are_cases else rows.without_exact_copies()
        )
        rows = rows.take(firsts) if len(firsts) < len(rows) else rows
        holdout = Holdout.of(rows.units, rows.labels, rng)
        with serial_blas():
            features, gains = Features.of(rows.X), np.ones(rows.X.shape[1])
            lesson = Lesson(rows.X, features, rows.labels, holdout, gains, seed, self.n_jobs)
            members = fit_members(lesson, self.extra_members)
            self.grown_ = lesson.grown and lesson.grown.spread(back)
            self._blindness = Blindness.fit(rows.X, rows.labels, lesson.gains)
            self._panels: list[_Panel] = []
            self.notes_: tuple[str, ...] = ()
            own = self._seat(members, lesson, rng) if members else None
            if rows.X.predicted is not None:
                own = self._seat_predictions(members, lesson, rng) or own
        assert own is not None
        predictors, judge = self._panels[-1]
        self.shows_errors_, self.weak_, self.flip_matrix_ = own.shows_errors, own.weak, judge.flips
        self.outlier_scores_, self.p_wrong_, self.ambiguous_ = (
            own.score[back],
            own.p_wrong[back],
            own.ambiguous[back],
        )
        self.rival_index_, self.suggested_index_ = own.rival[back], own.suggested[back]
        weights = judge.pool.fit.mean(lambda model: model.weights)
        self.member_weights_ = dict(zip(predictors, (weights / (weights.sum() or 1)).tolist(), strict=True))
        return self

    def _seat(self, members: dict[str, Member], lesson: Lesson, rng: np.random.Generator) -> Scores:
        """Add a panel of these members, and give its scores of the lesson's rows."""
        held_out, predictors = (
            [own.held_out for own in members.values()],
            {name: own.predict for name, own in members.items()},
        )
        judge, scores = fit_judge(
            held_out, self._blind(lesson.X, predictors), lesson.labels, lesson.holdout, rng
        )
        self._panels.append(_Panel(predictors, judge))
        return scores

    def _seat_predictions(
        self, members: dict[str, Member], lesson: Lesson, rng: np.random.Generator
    ) -> Scores | None:
        """Add a panel that has the user's model too, unless that has seen the labels."""
        X, table = lesson.X, None
        assert X.predicted is not None
        if members:
            judge = self._panels[0].judge
            table = judge, judge.pool.shares([own.held_out for own in members.values()])
        note, leaves_out = suspect_training(X.predicted[:, self.classes_], lesson.labels, table)
        self.notes_ = (note,) if note else ()
        if leaves_out:
            return None
        return self._seat(members | {NAME: prediction_member(X, lesson.labels, self.classes_)}, lesson, rng)

    def _panel_for(self, X: FeatureMatrix) -> _Panel:
        """New rows may lack the predictions that the fitted ones had."""
        return self._panels[0 if X.predicted is None else -1]

    def _blind(self, X: FeatureMatrix, members: Collection[str]) -> Floats:
        """The user's model may know what a row's gaps hide."""
        if X.predicted is None or NAME not in members:
            return self._blindness(X)
        return np.where(np.isnan(X.predicted[:, 0]), self._blindness(X), 0)

    def class_probabilities(self, X: Any) -> Floats:
        """(n, classes) for new rows: the probability of each true class, by the members as they were pooled."""
        coded = self._code(X)
        with serial_blas():
            predictors, judge = self._panel_for(coded)
            return judge.pool.shares([predict(coded) for predict in predictors.values()])

    def score_rows(self, new: LabelledRows) -> Scores:
        """A blank label scores as the least odd of the fitted rows, and a class that they lacked as the oddest.

        Neither has a `p_wrong`, and both have the likeliest class for their rival and their suggestion.
        """
        labels = pd.Index(self.classes_).get_indexer(new.labels)
        with serial_blas():
            predictors, judge = self._panel_for(new.X)
            members = [predict(new.X) for predict in predictors.values()]
            found = judge.score(members, self._blind(new.X, predictors), np.maximum(labels, 0))
            likeliest = judge.pool.shares(members).argmax(axis=1)
        known, classes, own = labels >= 0, np.append(self.classes_, -1), self.outlier_scores_
        return replace(
            found,
            score=np.select([known, new.target.known(new.labels)], [found.score, own.max()], own.min()),
            p_wrong=np.where(known, found.p_wrong, np.nan),
            suggested=classes[np.where(known, found.suggested, likeliest)],
            rival=classes[np.where(known, found.rival, likeliest)],
            ambiguous=found.ambiguous & known,
        )

    def own_scores(self) -> Scores:
        classes = np.append(self.classes_, -1)
        suggested, rival = classes[self.suggested_index_], classes[self.rival_index_]
        return Scores(
            self.outlier_scores_,
            self.p_wrong_,
            suggested,
            rival,
            self.ambiguous_,
            self.shows_errors_,
            self.weak_,
        )
