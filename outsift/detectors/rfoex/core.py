"""RF-OEX as a detector: a forest, its proximities, and the factors of known and new rows."""

from dataclasses import replace
from typing import Any, Self

import numpy as np

from outsift.arrays import Array, Bools, Ints
from outsift.config.values import Weighting
from outsift.data.core import seed_from
from outsift.data.labelled_rows import LabelledRows
from outsift.data.units import group_codes
from outsift.detectors.base import Detector, Scores
from outsift.detectors.rfoex.factors import MAX_EXACT_ROWS, Factors
from outsift.detectors.rfoex.forms import ClassForm, Form, NumberForm, UnlabelledForm
from outsift.detectors.rfoex.proximity import Kind, Proximities, check_kind
from outsift.learners.forest_core import Forest, RandomForestCore
from outsift.targets import Task


class RFOEXCore(Detector):
    """The algorithm of `RFOEX`, which describes the settings and the fitted attributes."""

    forest_: Forest

    def __init__(
        self,
        proximity: Kind = "vote",
        weights: Any = (1, 1, 1),
        n_estimators: int = 100,
        *,
        max_exact_rows: int = MAX_EXACT_ROWS,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.proximity = proximity
        self.weights = weights
        self.n_estimators = n_estimators
        self.max_exact_rows = max_exact_rows
        self.random_state = random_state
        self.n_jobs = n_jobs

    def uses_labels(self) -> bool:
        return not isinstance(getattr(self, "_form", None), UnlabelledForm)

    def fit_rows(self, rows: LabelledRows) -> Self:
        self.fit_row_proximities(rows).fit_factors()
        return self

    def fit_row_proximities(self, rows: LabelledRows) -> Self:
        """The first half of `fit_rows`."""
        return self._grow(rows.X, rows.labels, rows.groups, rows.target.task)

    def adopt(self, rows: LabelledRows, forest: RandomForestCore, leaves: Ints) -> Self:
        """In place of `fit_row_proximities`, take the leaves of a forest that was grown on these rows' classes."""
        self._weighting, self.forest_ = Weighting.parse(self.weights), forest
        self.proximities_ = Proximities(leaves, "leaf")
        labels = self._code_labels(rows.labels, len(self._code_training(rows.X)))
        self._form: Form = ClassForm(forest, self.proximities_, labels, self.max_exact_rows)
        return self

    def _grow(self, X: Any, y: Any, groups: Any, task: Task) -> Self:
        self._weighting, kind = Weighting.parse(self.weights), check_kind(self.proximity)
        X = self._code_training(X)
        groups = None if groups is None else group_codes(groups, len(X))
        settings = {
            "n_estimators": self.n_estimators,
            "random_state": self.random_state,
            "n_jobs": self.n_jobs,
        }
        if task == "classes":
            labels = self._code_labels(y, len(X))
            self._form = ClassForm.grow(X, labels, groups, settings, kind, self.max_exact_rows)
        elif task == "numbers":
            self._form = NumberForm.grow(X, self._code_numbers(y, len(X)), groups, settings)
        else:
            self._form = UnlabelledForm.grow(X, groups, settings, seed_from(self.random_state))
        self.forest_, self.proximities_ = self._form.forest, self._form.proximities
        return self

    def fit_factors(self) -> Factors:
        """The second half of `fit`: OF1, OF2 and OF3, and the scores."""
        factors = self._form.own_factors()
        self.factors_, self.estimated_ = factors.values, factors.estimated
        self.outlier_scores_ = factors.scores(self._weighting)
        return factors

    def own_scores(self) -> Scores:
        scores = super().own_scores()
        return replace(scores, rival=self._form.expected()) if isinstance(self._form, NumberForm) else scores

    def score_rows(self, new: LabelledRows) -> Scores:
        """A row without a label is scored with the likeliest, which is also suggested for it."""
        scores = Scores.ranking_only(self.row_factors(new).scores(self._weighting), new.target.blank)
        if isinstance(self._form, UnlabelledForm):
            return scores
        likeliest, usable = self._likeliest(new), self._can_judge(new)
        suggested = np.where(usable, new.target.blank, likeliest)
        return replace(
            scores, suggested=suggested, rival=likeliest if new.target.task == "numbers" else suggested
        )

    def row_factors(self, new: LabelledRows) -> Factors:
        """OF1, OF2 and OF3 of new rows. A class that the fit never saw gets the highest of each."""
        if isinstance(self._form, UnlabelledForm):
            return self._form.new_factors(new.X, new.labels)
        usable = self._can_judge(new)
        labels = new.labels if usable.all() else np.where(usable, new.labels, self._likeliest(new))
        if isinstance(self._form, ClassForm):
            labels = np.searchsorted(self.classes_, labels)
        factors = self._form.new_factors(new.X, labels)
        if (is_unseen := ~usable & new.target.known(new.labels)).any():
            own = self.factors_ if hasattr(self, "factors_") else self.fit_factors().values
            factors.values[is_unseen] = own.max(axis=0)
        return factors

    def _likeliest(self, new: LabelledRows) -> Array:
        if isinstance(self._form, NumberForm):
            return self._form.expected(new.X)
        assert isinstance(self._form, ClassForm)
        return np.asarray(self.classes_[self._form.forest.predict(new.X)])

    def _can_judge(self, new: LabelledRows) -> Bools:
        """Whether each row has a value, or one of the fitted classes."""
        if isinstance(self._form, NumberForm):
            return new.target.known(new.labels)
        return np.isin(new.labels, self.classes_)
