"""Which columns are worth reading as text."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from outsift.arrays import Floats, Ints
from outsift.data.cells.notation import Text
from outsift.data.columns.probe import at_most, deal_folds, out_of_fold
from outsift.data.columns.task import TargetColumn
from outsift.data.dense import DenseEncoder
from outsift.data.encoding import FeatureMatrix
from outsift.data.prepared import Column
from outsift.data.text.cells import are_words, read_texts
from outsift.data.text.derived import Encoded, distinct_texts
from outsift.data.text.encoders import MAX_COMPONENTS, TextEncoder

_MIN_COMPONENTS = 4
_MANY_LEVELS = 30
_RARE_LEVEL, _RARE_SHARE = 5, 0.05  # a category is dirty if this share of the rows have levels of fewer rows
_PROBED = 3000  # distinct texts
_PROBE_FOLDS = 5
_MAX_PROBE_TARGETS = 32
_BEYOND_CHANCE = 4.0  # about three deviations: held-out errors are shared, which widens them by √2
_LEAST_SHARE = 0.005  # of the variance
_FULL_SHARE = 0.4  # from which a text gets all components, though there are other columns
# Errors, as shares of those made by always guessing the commonest class: a leak's, and the other columns' beside it.
_FLAWLESS, _FALLIBLE = 0.005, (0.04, 0.6)


@dataclass(frozen=True)
class _Probe:
    """What texts say of their targets, when no row with the same text was learnt from."""

    rows: Ints
    guesses: Ints  # the likeliest of the targets
    share: float  # of the variance that they explain; 0 if chance could do as much


def is_dirty(values: pd.Series) -> bool:
    """Whether many rows have a level that is too rare to learn by itself."""
    if not isinstance(values.dtype, pd.CategoricalDtype):
        return False
    if len(levels := values.dtype.categories) < _MANY_LEVELS or levels.inferred_type != "string":
        return False
    sizes = np.bincount(values.array.codes[values.array.codes >= 0])
    is_rare = sizes[sizes < _RARE_LEVEL].sum() >= _RARE_SHARE * sizes.sum()
    return bool(is_rare and are_words(values.dropna()))


def read_text_columns(
    frame: pd.DataFrame,
    names: Collection[str],
    wanted: Collection[str],
    features: pd.DataFrame,
    target: TargetColumn,
) -> tuple[dict[str, Encoded], dict[str, Column]]:
    """Of the columns `names`, those that are read as text, and the roles that change.

    A text must predict the target, or without one the other `features`, unless it is `wanted` or they are none.
    The less it predicts, the fewer components it gets, so that it cannot drown those features.
    """
    encoded, columns = {}, {}
    for name in names:
        text, others = read_texts(frame[name]), features.drop(columns=name, errors="ignore")
        encoder, share = TextEncoder.fit(text), _FULL_SHARE
        if features.shape[1] or len(names) > 1:
            probe = _probe(text, encoder, others, target)
            if not probe.share and name not in wanted and features.shape[1]:
                continue
            if name not in wanted and name not in features and _is_leak(probe, others, target):
                columns[name] = Column("leak", "its words give the label of every row")
                continue
            share = probe.share if features.shape[1] or target.name else _FULL_SHARE
        vectors = encoder.vectors(distinct_texts(text))
        most = int(np.interp(share, (0, _FULL_SHARE), (_MIN_COMPONENTS, MAX_COMPONENTS)))
        encoded[name] = Encoded.of_text(
            text, vectors, encoder.with_components(vectors, most, not target.name)
        )
        columns[name] = Column("text", _described(text, name in features))
    return encoded, columns


def _probe(text: Text, encoder: TextEncoder, others: pd.DataFrame, target: TargetColumn) -> _Probe:
    from outsift.data.text.ridge import out_of_fold_ridge

    usable = np.flatnonzero(target.kind.known(target.values) & np.asarray(text.cells.is_valid()))
    usable = np.random.default_rng(0).permutation(usable)  # so that the rows' order decides nothing
    rows = usable[np.unique(text.codes[usable], return_index=True)[1]]
    rows = rows[at_most(np.arange(len(rows)), _PROBED)]
    if len(rows) < _PROBE_FOLDS or not (target.name or others.shape[1]):
        return _Probe(rows, rows, 0.0)
    wanted = _as_numbers(target, others, rows)
    kept = np.argsort(-wanted.var(axis=0), kind="stable")[:_MAX_PROBE_TARGETS]
    centre = wanted[:, kept].mean(axis=0)
    wanted = wanted[:, kept] - centre
    vectors = encoder.vectors(text.cells.take(rows).to_pylist())
    found = out_of_fold_ridge(vectors, wanted, np.arange(len(rows)) % _PROBE_FOLDS)[0]
    products = (found * wanted).sum(axis=1)
    share = products.sum() ** 2 / (np.square(found).sum() * np.square(wanted).sum() + 1e-12)
    is_real = products.sum() > _BEYOND_CHANCE * np.linalg.norm(products) and share > _LEAST_SHARE
    return _Probe(rows, kept[(found + centre).argmax(axis=1)], float(share * is_real))


def _as_numbers(target: TargetColumn, others: pd.DataFrame, rows: Ints) -> Floats:
    """Indicators of the classes, or else ranks."""
    if target.labels is not None:
        return np.equal.outer(target.values[rows], np.arange(len(target.kind.names))).astype(np.float32)
    if target.name:
        return np.asarray(pd.DataFrame(target.values[rows]).rank(pct=True))
    X = FeatureMatrix.of(others.iloc[rows, :_MAX_PROBE_TARGETS])
    return np.asarray(pd.DataFrame(DenseEncoder.fit(X).transform(X)).rank(pct=True))


def _is_leak(probe: _Probe, others: pd.DataFrame, target: TargetColumn) -> bool:
    """Whether a text repeats the label, wrong or right, where the other columns could have found the wrong ones."""
    if target.labels is None or not others.shape[1] or not probe.share:
        return False
    labels = target.values[probe.rows]
    guessing = len(labels) - np.bincount(labels).max()
    if np.count_nonzero(probe.guesses != labels) > _FLAWLESS * guessing:
        return False
    by_others = out_of_fold(others.iloc[probe.rows], labels, deal_folds(probe.rows, None)).argmax(axis=1)
    return bool(_FALLIBLE[0] < np.count_nonzero(by_others != labels) / guessing < _FALLIBLE[1])


def _described(text: Text, is_category: bool) -> str:
    gaps = f", {text.cells.null_count:,} empty" if text.cells.null_count else ""
    count = len(text.written) - text.written.null_count
    return f"{count:,} {'categories, and the words in them' if is_category else 'different texts'}{gaps}"
