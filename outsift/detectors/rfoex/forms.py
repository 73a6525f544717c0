"""RF-OEX for each kind of target: how its forest is grown, and what makes two rows alike."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from scipy.special import ndtr, ndtri

from outsift.arrays import Array, Floats, Ints
from outsift.data.encoding import FeatureMatrix
from outsift.detectors.rfoex.factors import Company, Factors, joining_factors, outlier_factors
from outsift.detectors.rfoex.leaf_sums import alike_sums, weighted_sums
from outsift.detectors.rfoex.proximity import Kind, Proximities
from outsift.learners.forest_core import Forest, RandomForestCore, RegressionForestCore
from outsift.learners.forest_descent import votes_of

_MIN_LEAF = 5  # without classes, a tree grown to full depth would leave most rows alone in their leaves
_MAX_DRAWS = 32_000  # trees without classes are deeper, and this keeps them as quick to grow
_MIN_TOLERANCE = 0.02  # in normal scores, which keeps the exponentials finite
_EVEN_SHARE = 0.5  # of the synthetic cells

Settings = dict[str, Any]  # a `Forest`'s


class Form(Protocol):
    """A fitted forest, and the proximities of the rows that it was fitted to."""

    @property
    def forest(self) -> Forest: ...

    @property
    def proximities(self) -> Proximities: ...

    def own_factors(self) -> Factors: ...

    def new_factors(self, X: FeatureMatrix, labels: Array) -> Factors:
        """What each row's factors would be if it alone joined the fitted rows. No label may be blank."""


@dataclass(frozen=True)
class ClassForm:
    """Rows are alike if they have one class."""

    forest: RandomForestCore
    proximities: Proximities
    labels: Ints
    max_exact_rows: int

    @classmethod
    def grow(
        cls, X: FeatureMatrix, labels: Ints, groups: Any, settings: Settings, kind: Kind, max_exact_rows: int
    ) -> "ClassForm":
        forest = RandomForestCore(**settings).fit(X, labels, groups)
        return cls(forest, Proximities.of(forest, X, kind), labels, max_exact_rows)

    def own_factors(self) -> Factors:
        return outlier_factors(
            self.proximities, self.labels, max_exact_rows=self.max_exact_rows, n_jobs=self.forest.n_jobs
        )

    def new_factors(self, X: FeatureMatrix, labels: Ints) -> Factors:
        # Most trees have learnt a fitted row, and a new row would look odder for that alone. A tree that drew
        # it would vote for its label, if need be from a leaf of its own, for which the root stands in.
        leaves = self.forest.leaves(X)
        votes = votes_of(self.forest.trees_, leaves)
        signatures, learnt = votes if self.proximities.kind == "vote" else leaves, votes != labels
        learnt[round(self.forest.in_bag_.mean() * len(learnt)) :] = False
        np.copyto(signatures, labels if self.proximities.kind == "vote" else 0, where=learnt)
        return joining_factors(
            self.proximities, self.labels, signatures, labels, self.max_exact_rows, self.forest.n_jobs
        )


@dataclass(frozen=True)
class NumberForm:
    """Rows are the more alike the nearer their values are in rank, so that neither skew nor a slip sets the scale."""

    forest: RegressionForestCore
    proximities: Proximities
    ordered: Floats  # the fitted values, ascending
    scores: Floats  # each fitted row's normal score

    @classmethod
    def grow(cls, X: FeatureMatrix, values: Floats, groups: Any, settings: Settings) -> "NumberForm":
        ordered = np.sort(values)
        scores = _normal_scores(values, ordered)
        forest = RegressionForestCore(min_leaf=_MIN_LEAF, max_rows=_MAX_DRAWS, **settings).fit(
            X, scores, groups
        )
        return cls(forest, Proximities.of(forest, X, "leaf"), ordered, scores)

    def own_factors(self) -> Factors:
        return self._own.factors(self._own)

    def new_factors(self, X: FeatureMatrix, labels: Floats) -> Factors:
        company = self._company(self.forest.leaves(X), _normal_scores(labels, self.ordered))
        return company.with_self().factors(self._own)

    def expected(self, X: FeatureMatrix | None = None) -> Floats:
        """The value that the forest expects of each row; by default, of each fitted row."""
        ranks = ndtr(self._fitted if X is None else self.forest.predict(X)) * (len(self.ordered) + 1)
        return np.asarray(np.interp(ranks - 1, np.arange(len(self.ordered)), self.ordered))

    @cached_property
    def _fitted(self) -> Floats:
        return self.forest.oob_predict(self.proximities.signatures)

    @cached_property
    def _own(self) -> Company:
        return self._company(self.proximities.signatures, self.scores)

    def _company(self, leaves: Ints, scores: Floats) -> Company:
        known, n_jobs = self.proximities.signatures, self.forest.n_jobs
        tolerance = max(np.abs(self.scores - self._fitted).mean(), _MIN_TOLERANCE)
        alike = alike_sums(known, self.scores / tolerance, leaves, scores / tolerance, n_jobs)
        near = weighted_sums(known, np.ones(len(self.scores)), leaves, n_jobs)
        return Company(alike / len(known), near / len(known), len(self.scores))


@dataclass(frozen=True)
class UnlabelledForm:
    """The forest tells the real rows from as many synthetic ones, and only real rows are alike."""

    forest: RandomForestCore
    proximities: Proximities  # of the real rows
    synthetic: Ints  # (T, m) the leaves of the synthetic rows, each of which stands for n / m

    @classmethod
    def grow(cls, X: FeatureMatrix, groups: Any, settings: Settings, seed: int) -> "UnlabelledForm":
        n, m = len(X), min(len(X), _MAX_DRAWS)
        synthetic = X.schema.wrap(synthetic_rows(X, m, np.random.default_rng(seed)))
        both, is_synthetic = X.schema.wrap(np.vstack([X.values, synthetic.values])), np.arange(n + m) >= n
        forest = RandomForestCore(min_leaf=_MIN_LEAF, max_rows=min(n, _MAX_DRAWS), **settings).fit(
            both,
            is_synthetic.astype(np.int64),
            None if groups is None else np.append(groups, n + np.arange(m)),
            None if m == n else np.where(is_synthetic, n / m, 1),
        )
        return cls(forest, Proximities.of(forest, X, "leaf"), forest.leaves(synthetic))

    def own_factors(self) -> Factors:
        return self._own.factors(self._own)

    def new_factors(self, X: FeatureMatrix, labels: Array) -> Factors:
        return self._company(self.forest.leaves(X)).with_self().factors(self._own)

    @cached_property
    def _own(self) -> Company:
        return self._company(self.proximities.signatures)

    def _company(self, leaves: Ints) -> Company:
        n = len(self.proximities)
        real, synthetic = (
            weighted_sums(known, np.full(known.shape[1], n / known.shape[1]), leaves, self.forest.n_jobs)
            / len(known)
            for known in (self.proximities.signatures, self.synthetic)
        )
        return Company(real, real + synthetic, 2 * n)


def synthetic_rows(X: FeatureMatrix, size: int, rng: np.random.Generator) -> Floats:
    """Rows whose columns are independent, each made of the real column's values.

    Breiman draws a cell as often as its value occurs. Then a rare value is as rare in both classes, and no
    tree sets it apart. So some cells are drawn evenly over the column's range, or its levels, instead.
    """
    rows = rng.permuted(X.values[rng.choice(len(X), size, replace=False)], axis=0)
    for j, column in enumerate(rows.T):
        even = (rng.random(size) < _EVEN_SHARE) & ~np.isnan(column)
        values = np.unique(column[~np.isnan(column)])
        if len(values) > 1:
            at = np.arange(len(values)) if X.schema.n_levels[j] else values / np.abs(values).max()
            margin = 0.5 if X.schema.n_levels[j] else 0
            drawn = rng.uniform(at[0] - margin, at[-1] + margin, even.sum())
            column[even] = values[np.searchsorted((at[1:] + at[:-1]) / 2, drawn)]
    return rows


def _normal_scores(values: Floats, ordered: Floats) -> Floats:
    """Each value's mean rank among `ordered`, as a quantile of the standard normal distribution."""
    ranks = (np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right") + 1) / 2
    return np.asarray(ndtri(ranks / (len(ordered) + 1)))
