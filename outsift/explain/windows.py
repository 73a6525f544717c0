"""Searching for a few windows on a row's columns, inside which the rows expect about what that row does."""

from typing import NamedTuple

import numpy as np

from outsift.arrays import Array, Bools, Floats, Ints
from outsift.kernels import inner_kernel, kernel
from outsift.learners.binning import GAP
from outsift.threads import blocks, in_threads

BANDS = 24  # per column of numbers
MIN_ROWS = 10
_MAX_COLUMNS = 3  # in one comparison
_DOUBT = 15.0  # ordinary rows that count as inside every window, so that a narrow one must be a good one
_WORTH_IT = 0.85  # a further condition must leave at most this share of the distance
_AIMS = (
    500  # rows whose aims round to the same one of these share the first, and longest, pass over the sample
)
_ROWS_PER_CALL = 256


class _Sample(NamedTuple):
    columns: Array  # (d, m) bands
    ranks: Floats  # (m,) of the expected values, from 0 to 1
    nominal: Bools
    distances: Floats  # (m,) scratch space


def best_windows(columns: Array, ranks: Floats, nominal: Bools, own: Array, aims: Floats) -> Ints:
    """For each row of bands in `own`, the windows that bring the `ranks` of the rows in them nearest to its aim.

    The result is (rows, windows, 3): a column, and its lowest and highest band; or −1 where no more is worth it.
    """
    aims, width = np.round(aims * _AIMS) / _AIMS, int(max(columns.max(initial=BANDS), own.max(initial=0))) + 2
    order, windows = np.argsort(aims), np.full((len(own), _MAX_COLUMNS, 3), -1)

    def search(some: slice) -> None:
        rows, sample = order[some], _Sample(columns, ranks, nominal, np.empty(len(ranks)))
        found = windows[rows]
        _search(sample, own[rows], aims[rows], np.empty((2, len(columns), width, 2)), found)
        windows[rows] = found

    in_threads(search, blocks(len(own), _ROWS_PER_CALL))
    return windows


@kernel
def _search(sample: _Sample, own: Array, aims: Floats, tables: Floats, windows: Ints) -> None:
    """Fill `windows`, one after another. tables[0] is of the whole sample, and tables[1] of the rows still inside."""
    n = len(sample.ranks)
    members, overall = np.zeros(n, np.uint32), 0.0
    for i in range(len(own)):
        for row in range(n):
            members[row] = row
        if i == 0 or aims[i] != aims[i - 1]:
            overall = _tabulate(sample, members, aims[i], tables[0])
        size = n
        for place in range(windows.shape[1]):
            mean = _tabulate(sample, members[:size], aims[i], tables[1]) if place else overall
            window = windows[i, place]
            _best_window(tables[min(place, 1)], mean, sample.nominal, own[i], windows[i, :place, 0], window)
            if window[0] < 0:
                break
            before, size, column = size, 0, sample.columns[window[0]]
            for row in members[:before]:
                members[size] = row
                size += (window[1] <= column[row]) & (column[row] <= window[2])


@inner_kernel
def _tabulate(sample: _Sample, members: Ints, aim: float, table: Floats) -> float:
    """Set table[j, b] to the summed distance from the aim, and the number, of the members below band b of column j.

    Returns their mean distance.
    """
    total = 0.0
    for place in range(len(members)):
        sample.distances[place] = abs(sample.ranks[members[place]] - aim)
        total += sample.distances[place]
    for j in range(len(table)):
        column, sums = sample.columns[j], table[j]
        for b in range(len(sums)):
            sums[b, 0], sums[b, 1] = 0, 0
        for place in range(len(members)):
            above = np.uint32(column[members[place]] + 1)
            sums[above, 0] += sample.distances[place]
            sums[above, 1] += 1
        for b in range(1, len(sums)):
            sums[b, 0] += sums[b - 1, 0]
            sums[b, 1] += sums[b - 1, 1]
    return total / len(members)


@inner_kernel
def _best_window(table: Floats, mean: float, nominal: Bools, own: Array, used: Ints, window: Ints) -> None:
    """Set `window` to a column and its lowest and highest band, if any is worth it."""
    best = _WORTH_IT * mean
    for j in range(len(table)):
        band, sums = np.int64(own[j]), table[j]
        is_open = not (nominal[j] and band == GAP)  # which stands for the rarest levels too
        for earlier in used:
            is_open &= earlier != j
        first, last = (band, band) if nominal[j] or band == GAP else (1, BANDS)
        for low in range(first, band + 1 if is_open else 0):
            for high in range(band, last + 1):
                count = sums[high + 1, 1] - sums[low, 1]
                distance = (sums[high + 1, 0] - sums[low, 0] + _DOUBT * mean) / (count + _DOUBT)
                if count > MIN_ROWS and distance < best:
                    best, window[0], window[1], window[2] = distance, j, low, high
