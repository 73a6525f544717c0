"""Why a label is suspect, in words and figures that a person can check against the table."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from outsift.arrays import Ints
from outsift.data.encoding import FeatureMatrix
from outsift.explain.base import N_NEIGHBOURS, Explainer, Reason, neighbour_words
from outsift.explain.rules import Rule, RuleFinder
from outsift.explain.unusual import what_is_unusual
from outsift.explain.words import WordFinder
from outsift.findings.flags import Findings
from outsift.learners.forest_core import RandomForestCore
from outsift.threads import meanwhile

_NO_RULE = "No column tells the classes apart."
_ALIKE = 10
_DOUBT = 1 / 3  # with this share of the votes against a row's label, a rule for another class is tried


@dataclass(frozen=True)
class ClassExplainer(Explainer):
    """Explains a label by a rule from the forest's paths."""

    forest: RandomForestCore

    def explain(self, findings: Findings, rows: Ints, n_neighbours: int = N_NEIGHBOURS) -> list[Reason]:
        """A reason for each of `rows`, which are positions in the input."""
        if not len(rows):
            return []
        X, labels = self.coded(rows), self.dataset.labels[rows]
        with meanwhile(lambda: self.neighbours(X, rows, n_neighbours)) as nearest:
            among, rules = self._rules(X, rows, findings.rivals[rows])
            neighbours = nearest()
        found = findings.rows.iloc[rows]
        kinds = found["kind"].fillna("").to_numpy()
        fitting = np.array([not _is_convincing(rule) for rule in rules]) | (among == labels)
        ranked = np.flatnonzero((kinds == "outlier") & fitting & (X.schema.n_plain > 0))
        plain = replace(self.data, X=self.data.X.first(X.schema.n_plain)) if X.schema.origins else self.data
        rarities = what_is_unusual(self.dataset, plain, self.conditions, rows[ranked])
        besides = self._other_evidence(X, rows, among, rules)
        unusual = dict(zip(ranked.tolist(), rarities, strict=True))
        such = "such" if len(self.dataset.labelled) == len(self.dataset.labels) else "such labelled"
        reasons = []
        for i, (rule, said) in enumerate(zip(rules, found["reason"].fillna("").tolist(), strict=True)):
            agrees = among[i] == labels[i]
            evidence = [_rule_words(rule, such, agrees) if rule else "", besides[i]]
            by_rule = ("" if self.weak else " ".join(filter(None, evidence))) or _NO_RULE
            # What the row is flagged for comes first.
            leads = not fitting[i] and kinds[i] not in ("conflict", "slice", "odd_value")
            parts = [by_rule, said] if leads else [unusual.get(i, ""), said, by_rule]
            text = " ".join(filter(None, [*parts, neighbour_words(neighbours[i])]))
            reasons.append(Reason(text, neighbours[i], rule.columns if rule else (), int(among[i]), rule))
        return reasons

    def _rules(self, X: FeatureMatrix, rows: Ints, rivals: Ints) -> tuple[Ints, list[Rule | None]]:
        """Use the detector's rival class. Without one, use the forest's if a rule bears it out, else the row's own."""
        labels = self.dataset.labels[rows]
        votes = self.forest.classes_[self.forest.votes(X)]
        impartial, n_classes = self.impartial_trees(rows), len(self.dataset.classes)
        against = impartial & (votes != labels)
        cells = (np.arange(len(rows)) * n_classes + votes)[against]
        likeliest = np.bincount(cells, minlength=len(rows) * n_classes).reshape(len(rows), -1).argmax(axis=1)
        doubted = against.sum(axis=0) >= _DOUBT * impartial.sum(axis=0)
        among = np.where(rivals >= 0, rivals, np.where(doubted, likeliest, labels))
        rules = self._best_rules(X, rows, among)
        weak = np.array([not _is_convincing(rule) for rule in rules])
        again = np.flatnonzero(weak & (rivals < 0) & (among != labels) & (labels >= 0))
        among[again] = labels[again]
        for i, rule in zip(again, self._best_rules(X.take(again), rows[again], among[again]), strict=True):
            rules[i] = rule
        return among, rules

    def _best_rules(self, X: FeatureMatrix, rows: Ints, among: Ints) -> list[Rule | None]:
        """By the plain features, or by the words of any text."""
        places = self.places[rows]
        found = [self._finder.find(X, places, among)]
        found += [finder.find(rows, places, among) for finder in self._word_finders if len(rows)]
        return [
            max(filter(None, own), key=lambda rule: rule.worth, default=None)
            for own in zip(*found, strict=True)
        ]

    def _other_evidence(
        self, X: FeatureMatrix, rows: Ints, among: Ints, rules: list[Rule | None]
    ) -> list[str]:
        """What the user's model says against the label. Else, since no rule can quote a vector, what like rows say."""
        names, labels = self.dataset.classes, self.dataset.labels[rows]
        sentences = [""] * len(rows)
        if X.predicted is not None:
            for i, (shares, own, other) in enumerate(zip(X.predicted, labels, among, strict=True)):
                if own >= 0 and shares[other] > shares[own]:
                    both = (f"{names[c]} {shares[c]:.0%}" for c in (other, own))
                    sentences[i] = f"Your model gives {' and '.join(both)}."
        lacking = np.flatnonzero(
            [not (said or _is_convincing(rule)) for said, rule in zip(sentences, rules, strict=True)]
        )
        if X.vectors and len(lacking):
            for i, alike in zip(
                lacking.tolist(), self.neighbours(X.take(lacking), rows[lacking], _ALIKE), strict=True
            ):
                if count := sum(self.dataset.labels[near.row] == among[i] for near in alike):
                    sentences[i] = f"Of the {len(alike)} rows most like it, {count} are {names[among[i]]}."
        return sentences

    @cached_property
    def _word_finders(self) -> list[WordFinder]:
        return [WordFinder(name, cells, self.data) for name, cells in self.dataset.texts.items()]

    @cached_property
    def _finder(self) -> RuleFinder:
        return RuleFinder(
            self.forest.trees_, self.conditions, self.binned, self.data.labels, self.dataset.classes
        )


def _is_convincing(rule: Rule | None) -> bool:
    return rule is not None and 2 * rule.n_label > rule.n_rows


def _rule_words(rule: Rule, such: str, agrees: bool) -> str:
    return (
        f"{rule.text}: {rule.n_label:,} of the {rule.n_rows:,} other {such} rows are {rule.label}"
        f"{', like this one' if agrees else ''}."
    )
