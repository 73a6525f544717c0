"""What the reasons for every kind of target share: the rows most like a row, by the forest's leaves."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from outsift.arrays import Array, Bools, Ints
from outsift.data.encoding import FeatureMatrix
from outsift.data.labelled_rows import LabelledRows
from outsift.data.prepared import PreparedTable
from outsift.detectors.rfoex.proximity import Proximities
from outsift.explain.conditions import Conditions, value_words
from outsift.explain.nearest import nearest_rows
from outsift.explain.rules import Rule
from outsift.findings.flags import Findings
from outsift.learners.forest_core import Forest

N_NEIGHBOURS = 3
NEAREST = "Nearest: "


@dataclass(frozen=True, slots=True)
class Neighbour:
    """`row` is its position from 0, and `proximity` the share of out-of-bag trees that put both rows in one leaf."""

    row: int
    name: str
    label: Any
    proximity: float
    text: str = ""  # how its text starts, if it has any


@dataclass(frozen=True, slots=True)
class Reason:
    """`text` includes what `Findings` had to say already."""

    text: str
    neighbours: tuple[Neighbour, ...]
    columns: tuple[str, ...] = ()  # that it names
    among: int = -1  # the class that `rule` is for
    rule: Rule | None = None


@dataclass(frozen=True)
class Explainer:
    """Explains rows by the forest that gave the proximities. A row's reason is the same whichever others are asked."""

    dataset: PreparedTable
    data: LabelledRows
    forest: Forest
    proximities: Proximities
    weak: bool = False  # the columns barely predict the label, so a rule could only quote its base rate

    def explain(self, findings: Findings, rows: Ints, n_neighbours: int = N_NEIGHBOURS) -> list[Reason]:
        """A reason for each of `rows`, which are positions in the input. They need not be among `data`."""
        raise NotImplementedError

    def coded(self, rows: Ints) -> FeatureMatrix:
        """The features of the given rows of the input, labelled or not."""
        return self.dataset.coded(rows)

    def impartial_trees(self, rows: Ints) -> Bools:
        """(T, rows): the trees that did not learn from the row or its group; all trees if every one did."""
        places = self.places[rows]
        trees = ~self.forest.in_bag_[:, self.forest.groups_[places]] | (places < 0)
        return np.asarray(trees | ~trees.any(axis=0))

    def neighbours(self, X: FeatureMatrix, rows: Ints, k: int) -> list[tuple[Neighbour, ...]]:
        """By out-of-bag proximity: a tree that has learnt a wrong label puts the row beside others with that label."""
        # Nearly all rows of a class tie in vote proximity, so the leaves decide whatever the detector.
        leaves = (
            self.proximities.signatures
            if self.proximities.kind == "leaf"
            else self.forest.leaves(self.data.X)
        )
        own = (
            np.where(self.impartial_trees(rows), self.forest.leaves(X), -1),
            self.conditions.bins.transform(X),
        )
        nearest, shares = nearest_rows(leaves, self.binned, *own, self.places[rows], k)
        met, places = np.unique(nearest, return_inverse=True)
        rows, table = self.data.positions[met], self.dataset
        labels = self.data.target.shown(self.data.labels[met]).tolist()
        at, names = rows.tolist(), list(map(table.row_name, rows.tolist()))
        texts = list(map(table.excerpt, at)) if table.texts else [""] * len(at)
        return [
            tuple(
                [
                    Neighbour(at[i], names[i], labels[i], share, texts[i])
                    for i, share in zip(*own, strict=True)
                    if share > 0
                ]
            )
            for own in zip(places.tolist(), shares.tolist(), strict=True)
        ]

    @cached_property
    def places(self) -> Array:
        """Each input row's position among the labelled ones, or −1."""
        places = np.full(len(self.dataset.labels), -1)
        places[self.data.positions] = np.arange(len(self.data))
        return places

    @cached_property
    def conditions(self) -> Conditions:
        return Conditions.of(self.dataset.features, self.data.X, self.forest.bins_)

    @cached_property
    def binned(self) -> Array:
        return self.conditions.bins.transform(self.data.X)


def with_reasons(findings: Findings, explainer: Explainer) -> Findings:
    """Give every flagged row its reason."""
    rows = findings.where("flagged")
    reasons = explainer.explain(findings, rows)
    texts, rivals = findings.rows["reason"].to_numpy(dtype=object, copy=True), findings.rivals.copy()
    texts[rows] = [reason.text for reason in reasons]
    if explainer.dataset.classes:
        among = np.array([reason.among for reason in reasons], dtype=np.int64)
        rivals[rows] = np.where(among == explainer.dataset.labels[rows], -1, among)
    return replace(findings, rows=findings.rows.assign(reason=pd.array(texts, dtype="str")), rivals=rivals)


def neighbour_words(neighbours: tuple[Neighbour, ...]) -> str:
    if not neighbours:
        return "No other row shares a leaf of the forest with it."
    names = (
        near.name
        + ("" if near.label is None else f" ({value_words(near.label)})")
        + (near.text and f" “{near.text}”")
        for near in neighbours
    )
    return f"{NEAREST}{', '.join(names)}."
