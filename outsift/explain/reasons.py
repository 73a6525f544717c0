"""Why a row is suspect, in words and figures that a person can check against the table."""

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
from outsift.explain.conditions import Conditions
from outsift.explain.nearest import nearest_rows
from outsift.explain.rules import Rule, RuleFinder
from outsift.explain.unusual import what_is_unusual
from outsift.findings.flags import Findings
from outsift.learners.forest import RandomForest

N_NEIGHBOURS = 3
NEAREST = "Nearest: "
_NO_RULE = "No column tells the classes apart."
_DOUBT = 1 / 3  # with this share of the votes against a row's label, a rule for another class is tried


@dataclass(frozen=True)
class Neighbour:
    """`row` is its position from 0, and `proximity` the share of out-of-bag trees that put both rows in one leaf."""

    row: int
    name: str
    label: Any
    proximity: float


@dataclass(frozen=True)
class Reason:
    """`among` is the class that `rule` is for. `text` includes what `Findings` had to say already."""

    text: str
    among: int
    rule: Rule | None
    neighbours: tuple[Neighbour, ...]


@dataclass(frozen=True)
class Explainer:
    """Explains rows by the forest that gave the proximities. A row's reason is the same whichever others are asked."""

    dataset: PreparedTable
    data: LabelledRows
    forest: RandomForest
    proximities: Proximities
    weak: bool = False  # the columns barely predict the label, so a rule could only quote its base rate

    def explain(self, findings: Findings, rows: Ints, n_neighbours: int = N_NEIGHBOURS) -> list[Reason]:
        """A reason for each of `rows`, which are positions in the input."""
        if not len(rows):
            return []
        X, places, labels = self.coded(rows), self._places[rows], self.dataset.labels[rows]
        among, rules = self._rules(X, rows, findings.rivals[rows])
        neighbours = self._neighbours(X, rows, n_neighbours)
        found = findings.rows.iloc[rows]
        kinds = found["kind"].fillna("").to_numpy()
        fitting = np.array([not _is_convincing(rule) for rule in rules]) | (among == labels)
        ranked = np.flatnonzero((kinds == "outlier") & fitting)
        rarities = what_is_unusual(self.dataset, self.data, self._finder.conditions, places[ranked])
        unusual = dict(zip(ranked.tolist(), rarities, strict=True))
        such = "such" if len(self.data) == len(self.dataset.labels) else "such labelled"
        reasons = []
        for i, (rule, said) in enumerate(zip(rules, found["reason"].fillna("").tolist(), strict=True)):
            agrees = among[i] == labels[i]
            by_rule = _NO_RULE if self.weak else _rule_words(rule, such, agrees)
            # What the row is flagged for comes first.
            leads = not fitting[i] and kinds[i] not in ("conflict", "slice", "odd_value")
            parts = [by_rule, said] if leads else [unusual.get(i, ""), said, by_rule]
            text = " ".join(filter(None, [*parts, _neighbour_words(neighbours[i])]))
            reasons.append(Reason(text, int(among[i]), rule, neighbours[i]))
        return reasons

    def coded(self, rows: Ints) -> FeatureMatrix:
        """The features of the given rows of the input, labelled or not."""
        return self.data.X.schema.code(self.dataset.features.iloc[rows])

    def impartial_trees(self, rows: Ints) -> Bools:
        """(T, rows): the trees that did not learn from the row or its group; all trees if every one did."""
        places = self._places[rows]
        trees = ~self.forest.in_bag_[:, self.forest.groups_[places]] | (places < 0)
        return np.asarray(trees | ~trees.any(axis=0))

    def _rules(self, X: FeatureMatrix, rows: Ints, rivals: Ints) -> tuple[Ints, list[Rule | None]]:
        """Use the detector's rival class. Without one, use the forest's if a rule bears it out, else the row's own."""
        labels, places = self.dataset.labels[rows], self._places[rows]
        votes = self.forest.classes_[self.forest.votes(X)]
        impartial, n_classes = self.impartial_trees(rows), len(self.dataset.classes)
        against = impartial & (votes != labels)
        cells = (np.arange(len(rows)) * n_classes + votes)[against]
        likeliest = np.bincount(cells, minlength=len(rows) * n_classes).reshape(len(rows), -1).argmax(axis=1)
        doubted = against.sum(axis=0) >= _DOUBT * impartial.sum(axis=0)
        among = np.where(rivals >= 0, rivals, np.where(doubted, likeliest, labels))
        rules = self._finder.find(X, places, among)
        weak = np.array([not _is_convincing(rule) for rule in rules])
        again = np.flatnonzero(weak & (rivals < 0) & (among != labels) & (labels >= 0))
        among[again] = labels[again]
        for i, rule in zip(again, self._finder.find(X.take(again), places[again], among[again]), strict=True):
            rules[i] = rule
        return among, rules

    def _neighbours(self, X: FeatureMatrix, rows: Ints, k: int) -> list[tuple[Neighbour, ...]]:
        """By out-of-bag proximity: a tree that has learnt a wrong label puts the row beside others with that label."""
        # Nearly all rows of a class tie in vote proximity, so the leaves decide whatever the detector.
        leaves = (
            self.proximities.signatures
            if self.proximities.kind == "leaf"
            else self.forest.leaves(self.data.X)
        )
        own = (
            np.where(self.impartial_trees(rows), self.forest.leaves(X), -1),
            self._finder.conditions.bins.transform(X),
        )
        nearest, shares = nearest_rows(leaves, self._finder.binned, *own, self._places[rows], k)
        near_rows, classes = self.data.positions[nearest].tolist(), self.dataset.classes
        return [
            tuple(
                Neighbour(row, self.dataset.row_name(row), classes[label], share)
                for row, label, share in zip(*of_one_row, strict=True)
                if share > 0
            )
            for of_one_row in zip(near_rows, self.data.labels[nearest].tolist(), shares.tolist(), strict=True)
        ]

    @cached_property
    def _places(self) -> Array:
        """Each input row's position among the labelled ones, or −1."""
        places = np.full(len(self.dataset.labels), -1)
        places[self.data.positions] = np.arange(len(self.data))
        return places

    @cached_property
    def _finder(self) -> RuleFinder:
        conditions = Conditions.of(self.dataset.features, self.data.X, self.forest.bins_)
        binned = conditions.bins.transform(self.data.X)
        return RuleFinder(self.forest.trees_, conditions, binned, self.data.labels, self.dataset.classes)


def with_reasons(findings: Findings, explainer: Explainer) -> Findings:
    """Give every flagged row its reason."""
    rows = findings.where("flagged")
    reasons = explainer.explain(findings, rows)
    texts, rivals = findings.rows["reason"].to_numpy(dtype=object, copy=True), findings.rivals.copy()
    texts[rows] = [reason.text for reason in reasons]
    among = np.array([reason.among for reason in reasons], dtype=np.int64)
    rivals[rows] = np.where(among == explainer.dataset.labels[rows], -1, among)
    return replace(findings, rows=findings.rows.assign(reason=pd.array(texts, dtype="str")), rivals=rivals)


def _is_convincing(rule: Rule | None) -> bool:
    return rule is not None and 2 * rule.n_label > rule.n_rows


def _rule_words(rule: Rule | None, such: str, agrees: bool) -> str:
    if rule is None:
        return _NO_RULE
    return (
        f"{rule.text}: {rule.n_label:,} of the {rule.n_rows:,} other {such} rows are {rule.label}"
        f"{', like this one' if agrees else ''}."
    )


def _neighbour_words(neighbours: tuple[Neighbour, ...]) -> str:
    if not neighbours:
        return "No other row shares a leaf of the forest with it."
    return f"{NEAREST}{', '.join(f'{near.name} ({near.label})' for near in neighbours)}."
