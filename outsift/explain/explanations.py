"""All that can be said about one row: its reason, the columns behind it and the factors' shares."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from outsift.arrays import Bools, Floats, Ints
from outsift.data.units import numbered
from outsift.detectors.rfoex.factors import Factors
from outsift.explain.base import Explainer, Neighbour
from outsift.explain.rules import Rule
from outsift.findings.flags import Findings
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
    # Each feature's part in the forest's votes for the rule's class, largest first. They sum to 1, or all are 0.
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
    donors = {among: _donors(explainer, among) for among in {reason.among for reason in reasons}}
    impartial, shares = explainer.impartial_trees(rows), Factors(factors.to_numpy()).shares()
    explained = []
    for i, (reason, label, kind) in enumerate(zip(reasons, found["label"], found["kind"], strict=True)):
        weights = _weights(explainer, X.values[i], impartial[:, i], reason.among, donors[reason.among])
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


def _donors(explainer: Explainer, among: int) -> Floats:
    others = np.flatnonzero(explainer.data.labels != among)
    return explainer.data.X.take(np.random.default_rng(0).choice(others, _DONORS)).values


def _weights(explainer: Explainer, row: Floats, trees: Bools, among: int, donors: Floats) -> Floats:
    """Breiman's casewise importance: the votes for the class that are lost when one cell comes from other classes."""
    forest, schema = explainer.forest, explainer.data.X.schema

    def support(values: Floats) -> Floats:
        return np.asarray((forest.classes_[forest.votes(schema.wrap(values))[trees]] == among).mean(axis=0))

    columns = numbered(np.array(schema.names, dtype=object))  # the components of a text go together
    lost = np.full(columns.max() + 1, support(row[None])[0])
    for some in blocks(len(lost), 1 + _CELLS_PER_PASS // donors.size):
        altered = np.where(np.arange(some.start, some.stop)[:, None, None] == columns, donors, row)
        lost[some] -= support(altered.reshape(-1, len(row))).reshape(len(altered), -1).mean(axis=1)
    lost[lost < 1e-9] = 0
    return np.asarray(lost / (lost.sum() or 1))
