"""For a row and a class, the short rule that puts the row among that class."""

from dataclasses import dataclass

import numpy as np

from outsift.arrays import Array, Bools, Ints
from outsift.data.columns.probe import at_most
from outsift.data.encoding import FeatureMatrix
from outsift.explain.conditions import PER_FEATURE, Conditions, rows_meeting
from outsift.explain.rule_kernels import MAX_LENGTH, count_covered, least_precision, pool_branches, shorten
from outsift.learners.binning import N_BINS
from outsift.learners.forest_growth import Trees
from outsift.threads import blocks, in_threads

_POOL = 96  # conditions to choose from, per row
_ALL_PAIRS_UP_TO = 20_000  # rows. Trying every pair takes ten times as long as the rest of a row's search.
_SAMPLE = 2048  # rows of the class, and as many others, on which a rule is chosen
_ROWS_PER_SEARCH = 1024
_ROWS_PER_COUNT = 4096


@dataclass(frozen=True, slots=True)
class Rule:
    """Conditions that a row meets. Of the `n_rows` other labelled rows that meet them, `n_label` have `label`."""

    text: str
    columns: tuple[str, ...]
    label: object
    n_rows: int
    n_label: int

    @property
    def worth(self) -> float:
        """The least share of such rows that chance leaves for the label."""
        return float(least_precision(self.n_label, self.n_rows - self.n_label))


@dataclass(frozen=True)
class RuleFinder:
    """Chooses each rule on a sample, and then counts it on every labelled row."""

    trees: Trees
    conditions: Conditions
    binned: Array  # (n, d): the labelled rows, by `conditions.bins`
    labels: Ints
    classes: tuple[object, ...]

    def find(self, X: FeatureMatrix, places: Ints, wanted: Ints) -> list[Rule | None]:
        """A rule for each row of `X` and its `wanted` class; None if no tree has a split.

        `places` says where each row is among the labelled ones, or −1.
        """
        if not X.schema.n_plain:
            return [None] * len(X)
        binned = self.conditions.bins.transform(X)
        rare_levels = X.schema.n_levels >= N_BINS
        chosen = np.full((len(X), MAX_LENGTH), -1)
        samples = {label: self._sides(label) for label in np.unique(wanted)}

        def search(rows: Ints) -> None:
            chosen[rows] = self._search(binned[rows], places[rows], *samples[wanted[rows[0]]], rare_levels)

        by_class = [np.flatnonzero(wanted == label) for label in samples]
        in_threads(search, [own[some] for own in by_class for some in blocks(len(own), _ROWS_PER_SEARCH)])
        found = np.flatnonzero(chosen[:, 0] >= 0)
        rules: list[Rule | None] = [None] * len(X)
        if len(found):
            filled = np.where(chosen < 0, chosen[:, :1], chosen)
            distinct, which = np.unique(np.column_stack([filled, wanted])[found], axis=0, return_inverse=True)
            itself = np.column_stack([places >= 0, (places >= 0) & (self.labels[places] == wanted)])
            counts = (self._count(distinct)[which] - itself[found]).tolist()
            worded = [self._worded(rule) for rule in distinct.tolist()]
            for row, rule, (n_rows, n_label) in zip(found.tolist(), which.tolist(), counts, strict=True):
                text, columns, label = worded[rule]
                rules[row] = Rule(text, columns, label, n_rows, n_label)
        return rules

    def _sides(self, label: int) -> tuple[Ints, Ints]:
        """Samples of the class's rows and of the others."""
        inside = self.labels == label
        own, others = (_in_words(at_most(np.flatnonzero(side), _SAMPLE)) for side in (inside, ~inside))
        return own, others

    def _search(self, binned: Array, places: Ints, inside: Ints, outside: Ints, rare_levels: Bools) -> Ints:
        pools = np.full((len(binned), _POOL), -1)
        pool_branches(
            self.trees,
            binned,
            self.conditions.bins.nominal[: self.conditions.features.shape[1]],
            rare_levels,
            pools,
        )
        conditions = np.unique(pools[pools >= 0])
        sample = np.concatenate([inside, outside])
        itself = np.column_stack([np.isin(places, side[side >= 0]) for side in (inside, outside)])
        rules = np.full((len(binned), MAX_LENGTH), -1)
        shorten(
            rows_meeting(conditions, np.ascontiguousarray(self.binned[sample].T)),
            _packed(sample >= 0),
            len(inside) // 64,
            np.where(pools < 0, -1, np.searchsorted(conditions, pools)),
            itself.astype(np.int64),
            _POOL if len(self.labels) <= _ALL_PAIRS_UP_TO else _POOL // 4,
            rules,
        )
        return np.asarray(np.append(conditions, -1)[rules])

    def _count(self, rules: Ints) -> Ints:
        """`rules` holds MAX_LENGTH conditions and a class per row."""
        conditions, condition_of = np.unique(rules[:, :-1], return_inverse=True)
        labels, label_of = np.unique(rules[:, -1], return_inverse=True)
        indexed = np.column_stack([condition_of, label_of])

        def count(parts: list[slice]) -> Ints:
            total = np.zeros((len(rules), 2), dtype=np.int64)
            for part in parts:
                rows = _in_words(np.arange(part.start, part.stop))
                bits = rows_meeting(conditions, np.ascontiguousarray(self.binned[rows].T))
                in_class = _packed(self.labels[rows] == labels[:, None])
                total += count_covered(bits, in_class, _packed(rows >= 0), indexed)
            return total

        parts = blocks(len(self.labels), _ROWS_PER_COUNT)
        return np.asarray(sum(in_threads(count, [parts[some] for some in blocks(len(parts), 8)])))

    def _worded(self, rule: list[int]) -> tuple[str, tuple[str, ...], object]:
        conditions = dict.fromkeys(rule[:-1])
        columns = dict.fromkeys([self.conditions.names[own // PER_FEATURE] for own in conditions])
        return self.conditions.words(conditions), tuple(columns), self.classes[rule[-1]]


def _in_words(rows: Ints) -> Ints:
    """Padded with −1 to fill whole words of 64 bits."""
    return np.append(rows, np.full(-len(rows) % 64, -1))


def _packed(flags: Bools) -> Array:
    return np.packbits(flags, axis=-1).view(np.uint64)
