"""A column of categories or classes whose levels are new, renamed, or in other shares."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from rapidfuzz import fuzz, process, utils

from outsift.checks.drift.base import Drift
from outsift.checks.drift.shares import Bar, Shares, percent
from outsift.data.names import listing

_NAMED = 5
_PAIRED = 200  # the commonest levels of each side that are tried as pairs
_ALIKE = 0.75  # the likeness of two names from which they speak for a pair by themselves
_SAME_SHARE = Bar(0.001, 0.4)  # levels whose shares differ by more are not one level under two names
_MISSED = Bar(0.05, 0)  # a level is gone, and not merely too rare to be expected


def level_names(column: pd.Series) -> pd.Series:
    """The filled cells as text, in which it does not show whether a reader took them for numbers or truths."""
    codes, distinct = pd.factorize(column)
    text = pd.Series([str(level).strip() for level in distinct], dtype="str")
    text = text.str.replace(r"^(-?\d+)\.0$", r"\1", regex=True)
    text = text.mask(text.str.lower().isin(["true", "false"]), text.str.lower())
    names = text.take(codes[codes >= 0])
    return names[names != ""]


def compare_levels(name: str, reference: pd.Series, batch: pd.Series, bar: Bar) -> Iterator[Drift]:
    """Both are `level_names`. Shares are compared among the known levels, each under its old name."""
    counts = pd.DataFrame({"before": reference.value_counts(), "now": batch.value_counts()})
    counts = counts.fillna(0).astype(np.int64).sort_values(["now", "before"], ascending=False, kind="stable")
    sizes, bar = (len(reference), len(batch)), bar.split(2)
    if _has_new(counts, sizes, bar):
        if pairs := _renamed(counts, sizes):
            yield _renaming(name, pairs, counts.now[list(pairs)].sum() / len(batch))
            counts = counts.rename(index=pairs).groupby(level=0, sort=False).sum()
        if not pairs or _has_new(counts, sizes, bar):
            yield _novelty(name, counts.now[counts.before == 0], len(batch))
        counts = counts[counts.before > 0]
    shares = _shares(counts, (len(reference), counts.now.sum()))
    if (differing := np.flatnonzero(shares.differ(bar))).size:
        most = differing[np.argsort(-shares.gap[differing], kind="stable")[:_NAMED]]
        parts = "; ".join(f"{counts.index[at]!r} is in {shares.in_words(at)}" for at in most)
        yield Drift(
            "shift", name, f"The shares of {name} have changed: {parts}.", float(shares.gap.sum() / 2)
        )


def _shares(counts: pd.DataFrame, sizes: tuple[int, int]) -> Shares:
    return Shares(counts.before.to_numpy(), sizes[0], counts.now.to_numpy(), sizes[1])


def _has_new(counts: pd.DataFrame, sizes: tuple[int, int], bar: Bar) -> bool:
    """Whether one new level has too many rows for the reference to have missed it, or all of them together have.

    A new row has an unseen level about as often as a row of the reference is alone in its level (Good and Turing).
    """
    new, bar = counts[counts.before == 0], bar.split(2)
    together = Shares.of((counts.before == 1).sum(), sizes[0], new.now.sum(), sizes[1])
    each = replace(bar, chance=bar.chance * len(new) / len(counts), effect=0)  # any level might have been new
    return bool(together.rose(bar).any() or _shares(new, sizes).rose(each).any())


def _renamed(counts: pd.DataFrame, sizes: tuple[int, int]) -> dict[str, str]:
    """From new names to old ones. A pair has about the same share, and like names or an old one that is missed."""
    from scipy.optimize import linear_sum_assignment

    new, old = counts.now[counts.before == 0][:_PAIRED], counts.before[counts.now == 0][:_PAIRED]
    if old.empty:
        return {}
    alike = process.cdist(new.index, old.index, scorer=fuzz.WRatio, processor=utils.default_process) / 100
    effects = Shares(old.to_numpy()[None, :], sizes[0], new.to_numpy()[:, None], sizes[1]).effect
    pairs = {}
    for i, j in zip(*linear_sum_assignment(np.abs(effects) - alike * (alike >= _ALIKE)), strict=True):
        is_missed = Shares.of(0, sizes[1], old.iloc[j], sizes[0]).rose(_MISSED).any()
        differs = Shares.of(old.iloc[j], sizes[0], new.iloc[i], sizes[1]).differ(_SAME_SHARE).any()
        if (is_missed or alike[i, j] >= _ALIKE) and not differs:
            pairs[new.index[i]] = old.index[j]
    return pairs


def _renaming(name: str, pairs: dict[str, str], share: float) -> Drift:
    named = ", ".join(f"{old!r} to {new!r}" for new, old in list(pairs.items())[:_NAMED])
    more = f" and {len(pairs) - _NAMED:,} more" * (len(pairs) > _NAMED)
    sentence = f"{name} seems to have renamed {named}{more}, in {percent(share)} of the rows."
    return Drift("renamed_levels", name, sentence, float(share))


def _novelty(name: str, new: pd.Series, n_batch: int) -> Drift:
    share = float(new.sum() / n_batch)
    sentence = (
        f"{name} has values that the reference lacks, in {percent(share)} of the rows: "
        f"{listing(list(new.index), _NAMED)}."
    )
    return Drift("new_levels", name, sentence, share)
