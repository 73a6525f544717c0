"""All that can be said about one row: its reason, the columns behind it and the factors' shares."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from outsift.arrays import Array, Bools, Floats, Ints
from outsift.data.encoding import FeatureMatrix
from outsift.data.units import numbered
from outsift.detectors.rfoex.factors import Factors
from outsift.explain.base import Explainer, Neighbour
from outsift.explain.oddness import OddnessExplainer
from outsift.explain.rules import Rule
from outsift.findings.flags import Findings
from outsift.learners.forest_core import RandomForestCore, RegressionForestCore
from outsift.threads import blocks

_DONORS = 16
_CELLS_PER_PASS = 1 << 22


@dataclass(frozen=True)
class Explanation:
    """`str` of it is the reason."""

    row: int  # the position from 0
    label: Any  # None where it is blank
    kind: str | None  # None where the row is not flagged
    reason: str
    rule: Rule | None
    neighbours: tuple[Neighbour, ...]
    # Each column's part in the rule's class, the expected number or the oddness, largest first. They sum to 1 or 0.
    weights: dict[str, float]
    factor_shares: dict[str, float]  # |OFi| / (|OF1| + |OF2| + |OF3|); NaN for a row without a label

    def __str__(self) -> str:
        return self.reason


def explanations(
    explainer: Explainer, findings: Findings, rows: Ints, n_neighbours: int
) -> list[Explanation]:
    """Explain `rows`, which are positions in the input. `findings` are as `flag_rows` made them."""
    found, names = findings.rows.iloc[rows], list(dict.fromkeys(explainer.data.X.schema.names))
    factors = found[["of1", "of2", "of3"]]
    reasons, X = explainer.explain(findings, rows, n_neighbours), explainer.coded(rows)
    all_weights = _weights(explainer, X, rows, [reason.among for reason in reasons])
    shares = Factors(factors.to_numpy()).shares()
    explained = []
    for i, (reason, label, kind) in enumerate(zip(reasons, found["label"], found["kind"], strict=True)):
        weights = all_weights[i] / (all_weights[i].sum() or 1)
        explained.append(
            Explanation(
                int(rows[i]),
                None if pd.isna(label) else label,
                None if pd.isna(kind) else kind,
                reason.text,
                reason.rule,
                reason.neighbours,
                {names[j]: float(weights[j]) for j in np.argsort(-weights, kind="stable")},
                dict(zip(factors.columns, shares[i].tolist(), strict=True)),
            )
        )
    return explained


def _weights(explainer: Explainer, X: FeatureMatrix, rows: Ints, among: list[int]) -> list[Array]:
    """For each row, a weight per column. The components of a text count as one column."""
    columns = numbered(np.array(X.schema.names, dtype=object))
    if isinstance(explainer, OddnessExplainer):
        return [np.bincount(columns, own) for own in explainer.oddness.cell_scores(X)] if len(X) else []
    donors, impartial = {own: _donors(explainer, own) for own in set(among)}, explainer.impartial_trees(rows)
    return [
        _casewise(
            partial(_answers, explainer, impartial[:, i], own), X.values[i], donors[own], columns, own >= 0
        )
        for i, own in enumerate(among)
    ]


def _donors(explainer: Explainer, among: int) -> Floats:
    others = np.flatnonzero((explainer.data.labels != among) | (among < 0))
    return explainer.data.X.take(np.random.default_rng(0).choice(others, _DONORS)).values


def _answers(explainer: Explainer, trees: Bools, among: int, values: Floats) -> Floats:
    """The trees' share of votes for the class, or else the forest's number."""
    forest, X = explainer.forest, explainer.data.X.schema.wrap(values)
    if isinstance(forest, RegressionForestCore):
        return forest.predict(X)
    assert isinstance(forest, RandomForestCore)
    return np.asarray((forest.classes_[forest.votes(X)[trees]] == among).mean(axis=0))


def _casewise(
    answers: Callable[[Floats], Floats], row: Floats, donors: Floats, columns: Ints, are_votes: bool
) -> Floats:
    """Breiman's casewise importance: the votes lost, or how far the number moves, with another row's cell."""
    lost = np.full(columns.max() + 1, answers(row[None])[0])
    for some in blocks(len(lost), 1 + _CELLS_PER_PASS // donors.size):
        altered = np.where(np.arange(some.start, some.stop)[:, None, None] == columns, donors, row)
        lost[some] -= answers(altered.reshape(-1, len(row))).reshape(len(altered), -1).mean(axis=1)
    return np.where(lost < 1e-9, 0, lost) if are_votes else np.abs(lost)
