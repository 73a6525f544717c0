"""The rows of a test table that are copies or near-copies of training rows.

Rows can also be equal by chance. How often the training rows match one another, by the same rule, tells how many
matches an honest test table would have.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from outsift.arrays import Array, Bools, Floats, Ints
from outsift.checks.drift.shares import Bar, Shares
from outsift.data.columns.probe import at_most
from outsift.data.columns.stamps import could_be_stamp
from outsift.data.dense import bounded
from outsift.data.encoding import FeatureMatrix, Schema
from outsift.data.equal_rows import count_near_twins, expected_repeats, first_equal_row
from outsift.data.near_copies import Neighbourhoods, link_near_copies
from outsift.data.units import numbered
from outsift.threads import blocks, cores

_EXCESS = Bar(0.001, 0)  # more matches than the training rows have among themselves
_SELDOM = 0.01  # a share of the rows, or a number of equal rows to be expected, that explains no match
_MAX_PARTNERS = 10  # training rows listed for one test row
_SENTENCE = 3  # words, from which two people do not write the same by chance
_DIGITS = range(6, -1, -1)
_FLOAT_ERROR = 1e-12
_CANDIDATES = 16
# How many times farther than its original the next training row lies.
_JUMPS = np.array([100, 30, 10, 5, 3, 2])
_FALSE_SHARE = 0.05  # of the near-copies listed
_PROBES = 5000
_CELLS_PER_CALL = 200_000


@dataclass(frozen=True)
class _Both:
    """The training rows, and after them the test rows."""

    X: FeatureMatrix
    n_train: int
    stamps: Bools  # the columns that may be an id or the time of entry

    def matches(self, keys: Ints) -> tuple[Bools, Bools]:
        """Which training rows share their key with another, and which test rows with a training row."""
        in_train = np.bincount(keys[: self.n_train], minlength=keys.max() + 1)[keys]
        return in_train[: self.n_train] > 1, in_train[self.n_train :] > 0

    def pairs(self, keys: Ints, tested: Bools) -> pd.DataFrame:
        train = pd.DataFrame({"key": keys[: self.n_train], "train_row": np.arange(self.n_train)})
        test = pd.DataFrame({"key": keys[self.n_train :], "test_row": np.arange(len(tested))})[tested]
        train = train[train.key.isin(test.key)].groupby("key").head(_MAX_PARTNERS)
        return test.merge(train, on="key").drop(columns="key")


def find_shared_rows(
    train: pd.DataFrame, test: pd.DataFrame, ids: tuple[Array, Array] | None = None
) -> pd.DataFrame:
    """Pairs of positions, `test_row` and `train_row`, from both tables' features under one `ColumnSpec`.

    A column of text may stand among them, and is compared without its case and spacing.
    `exact` pairs are equal in every feature. Those that `may_be_chance` are listed because there are too many of
    their like, though any one of them might be two cases. Equal `ids` settle that for equal rows.
    """
    n_words = sum(
        (
            own.str.count(r"\S+").fillna(0).to_numpy()
            for _, own in test[list(train.select_dtypes("str"))].items()
        ),
        np.zeros(len(test)),
    )
    train, test = train.copy(deep=False), test.copy(deep=False)
    for name in train.select_dtypes("str"):
        folded = pd.concat([train[name], test[name]]).str.casefold().str.replace(r"\s+", " ", regex=True)
        levels = pd.Categorical(folded.str.strip())
        train[name], test[name] = levels[: len(train)], levels[len(train) :]
    schema = Schema.of(train)
    X = schema.wrap(np.concatenate([schema.code(own).values for own in (train, test)]))
    stamps = np.array([could_be_stamp(column) for _, column in train.items()])
    both, equal = _Both(X, len(train), stamps & ~stamps.all()), first_equal_row(X.values)
    found, left = [], np.ones(len(test), dtype=bool)
    for pairs, may_be_chance in _searches(both, equal, ids, n_words, left):
        found.append(pairs.assign(may_be_chance=may_be_chance))
        left[pairs.test_row] = False
    pairs = pd.concat(found).sort_values(["test_row", "train_row"], ignore_index=True)
    pairs.insert(2, "exact", equal[pairs.train_row] == equal[len(train) + pairs.test_row])
    return pairs


def _searches(
    both: _Both, equal: Ints, ids: tuple[Array, Array] | None, n_words: Floats, left: Bools
) -> Iterator[tuple[pd.DataFrame, bool]]:
    """From the strictest rule to the loosest. Each looks at the test rows that are `left` when its turn comes."""
    if ids is not None:
        named = numbered(pd.Series(np.concatenate(ids)).astype("str").fillna("").to_numpy())
        yield both.pairs(numbered(equal * len(named) + named), left), False
    in_train, in_test = both.matches(equal)
    common = np.zeros(len(equal), dtype=bool)
    if in_test.any() and in_train.mean() > _SELDOM:
        common = _are_common(both.X.values, np.concatenate([in_train, in_test]))
    yield both.pairs(equal, left & (~common[both.n_train :] | (n_words >= _SENTENCE))), False
    yield both.pairs(equal, left & (n_words > 0)), True
    kinds = [np.concatenate([in_train, in_test]) & own for own in (True, common, ~common)]
    if any(Shares.marked(*np.split(own, [both.n_train])).rose(_EXCESS).any() for own in kinds):
        yield both.pairs(equal, left), True
    for keys, rounded in _blurred(both):
        yield _blurred_pairs(both, keys, rounded, left & ~in_test, ~in_train)
    if (left & ~in_test).any():
        distinct, back = np.unique(equal, return_inverse=True)
        originals = distinct[distinct < both.n_train]
        # Where the training rows are near-copies of one another, their matches are no measure of chance.
        if link_near_copies(both.X, originals, ~both.stamps).max() + 1 < len(originals):
            yield both.pairs(link_near_copies(both.X, distinct, ~both.stamps)[back], left & ~in_test), False
        yield _nearest_pairs(both, originals, np.flatnonzero(left & ~in_test)), False


def _are_common(values: Floats, matched: Bools) -> Bools:
    """The matched rows that chance could repeat: their values are usual, or others miss them by one column."""
    has_twins = count_near_twins(values, np.arange(len(values))) > 0
    return np.asarray(matched & ((expected_repeats(values) > _SELDOM) | has_twins))


def _blurred(both: _Both) -> Iterator[tuple[Ints, Bools]]:
    """Keys that rows share once stamps are left out or numbers rounded, and the rows that were that round before."""
    for columns in [np.ones_like(both.stamps)] + [~both.stamps] * bool(both.stamps.any()):
        values = both.X.values[:, columns]
        if not columns.all():
            yield first_equal_row(values), np.ones(len(values), dtype=bool)
        numeric = both.X.schema.n_levels[columns] == 0
        numbers = bounded(values[:, numeric])
        roundings = [partial(_to_decimals, digits=digits) for digits in _DIGITS]
        roundings += [partial(_to_significant, digits=digits) for digits in _DIGITS if digits > 1]
        for rounding in roundings:
            values[:, numeric] = coarse = rounding(numbers)
            were_round = np.asarray(~(np.abs(coarse - numbers) > _FLOAT_ERROR * np.abs(numbers)).any(axis=1))
            if were_round.any() and not were_round.all():
                yield first_equal_row(values), were_round


def _to_decimals(values: Floats, digits: int) -> Floats:
    return values.round(digits)


def _to_significant(values: Floats, digits: int) -> Floats:
    size = np.floor(np.log10(np.abs(values), out=np.zeros_like(values), where=np.abs(values) > 1e-100))
    step = 10.0 ** (size + 1 - digits)
    return np.asarray(np.round(values / step) * step)


def _blurred_pairs(
    both: _Both, keys: Ints, rounded: Bools, tested: Bools, single: Bools
) -> tuple[pd.DataFrame, bool]:
    """Matches of which one row may be the other rounded, if they are more than the `single` training rows have."""
    in_train, in_test = both.matches(keys)
    was_round, is_round = rounded[: both.n_train], rounded[both.n_train :]
    if was_round.all():  # it is the training table that was rounded
        is_round = np.ones_like(is_round)
    tested = tested & is_round
    usual = [Shares.marked(in_train[some], in_test[tested]) for some in (single, single & was_round)]
    chance = max(own.before[0] for own in usual)
    if chance and not all(own.rose(_EXCESS).any() for own in usual if own.in_reference[0]):
        tested = np.zeros_like(tested)
    return both.pairs(keys, tested), bool(chance > _SELDOM)


def _nearest_pairs(both: _Both, originals: Ints, tested: Ints) -> pd.DataFrame:
    """Test rows that lie much nearer to one training row than to the next, by a jump that training rows seldom show."""
    chosen, nearest = np.zeros(len(tested), dtype=bool), tested
    if len(originals) > _CANDIDATES + 1 and len(tested):
        probes = at_most(originals, _PROBES)
        nearest, jumps = _nearest(both, originals, np.concatenate([probes, both.n_train + tested]))
        usual, nearest, jumps = jumps[: len(probes)], nearest[len(probes) :], jumps[len(probes) :]
        before, now = ((own[:, None] >= _JUMPS).sum(axis=0) for own in (usual, jumps))
        far = Shares(before, len(usual), now, len(jumps))
        if (sound := far.rose(_EXCESS) & (far.before <= _FALSE_SHARE * far.now)).any():
            true_less_false = far.now - 2 * far.before
            chosen = jumps >= _JUMPS[np.argmax(true_less_false * sound)]
    return pd.DataFrame({"test_row": tested[chosen], "train_row": nearest[chosen]})


def _nearest(both: _Both, originals: Ints, rows: Ints) -> tuple[Ints, Floats]:
    """Each row's nearest among `originals`, itself aside, and how many times farther the second lies."""
    space = Neighbourhoods.of(both.X, np.concatenate([originals, rows]), ~both.stamps)
    tree = KDTree(space.points[: len(originals)])
    candidates = originals[tree.query(space.points[len(originals) :], _CANDIDATES, workers=cores())[1]]
    values, nominal = bounded(both.X.values[:, ~both.stamps]), both.X.schema.n_levels[~both.stamps] > 0
    spread = pd.DataFrame(values[at_most(originals, _PROBES)]).std().fillna(0).to_numpy()
    distances = np.empty(candidates.shape)
    for some in blocks(len(rows), max(_CELLS_PER_CALL // values.shape[1], 1)):
        own, others = values[rows[some], None], values[candidates[some]]
        steps = np.where(nominal, own != others, (own - others) / np.where(spread > 0, spread, 1))
        steps = np.where(np.isnan(own) | np.isnan(others), np.isnan(own) != np.isnan(others), steps)
        distances[some] = np.linalg.norm(steps, axis=2)
    distances[candidates == rows[:, None]] = np.inf
    first, second = np.sort(distances, axis=1)[:, :2].T
    return candidates[np.arange(len(rows)), distances.argmin(axis=1)], second / (first + 1e-9)
