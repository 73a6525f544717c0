"""Σ Prox(p, q) × something of q, over the known rows q, for any rows p. It takes time linear in the rows."""

import numpy as np

from outsift.arrays import Floats, Ints
from outsift.kernels import kernel
from outsift.threads import blocks, in_threads

_TREES_PER_CALL = 25


def weighted_sums(known: Ints, masses: Floats, asked: Ints, n_jobs: int | None) -> Floats:
    """(k,) Σ Prox(p, q) × masses[q], in trees. `known` (T, m) and `asked` (T, k) are signatures."""
    m, k = known.shape[1], asked.shape[1]
    return _sums(known, np.arange(m), masses, asked, np.arange(k), np.full(k, m), n_jobs)


def alike_sums(known: Ints, known_at: Floats, asked: Ints, asked_at: Floats, n_jobs: int | None) -> Floats:
    """(k,) Σ Prox(p, q) × exp(−|asked_at[p] − known_at[q]|), in trees. No position may be beyond ±600.

    On either side of p the exponential is a factor of p's times a factor of q's, so one sweep up the
    positions and one down do it.
    """
    q, p = np.argsort(known_at, kind="stable"), np.argsort(asked_at, kind="stable")
    n_below = np.searchsorted(known_at[q], asked_at[p], "right")
    q_down, p_down, n_above = q[::-1].copy(), p[::-1].copy(), len(q) - n_below[::-1]
    below = _sums(known, q, np.exp(known_at[q]), asked, p, n_below, n_jobs)
    above = _sums(known, q_down, np.exp(-known_at[q_down]), asked, p_down, n_above, n_jobs)
    return np.asarray(below * np.exp(-asked_at) + above * np.exp(asked_at))


def _sums(
    known: Ints, q: Ints, masses: Floats, asked: Ints, p: Ints, stops: Ints, n_jobs: int | None
) -> Floats:
    size = int(max(known.max(initial=0), asked.max(initial=0))) + 1
    parts = in_threads(
        lambda trees: _sweep(known[trees], q, masses, asked[trees], p, stops, size),
        blocks(len(known), _TREES_PER_CALL),
        n_jobs,
    )
    sums = np.empty(len(p))
    sums[p] = np.sum(parts, axis=0)
    return sums


@kernel
def _sweep(known: Ints, q: Ints, masses: Floats, asked: Ints, p: Ints, stops: Ints, size: int) -> Floats:
    """For row p[i], add over the trees the `masses` of those of q[: stops[i]] that share its signature.

    `masses` is in step with `q`, `stops` never falls, and every signature is below `size`.
    """
    sums = np.zeros(len(p))
    for t in range(len(known)):
        held, theirs, mine, done = np.zeros(size), known[t], asked[t], 0
        for i in range(len(p)):
            for j in range(np.uint64(done), np.uint64(stops[i])):
                held[np.uint32(theirs[np.uint64(q[j])])] += masses[j]
            done = stops[i]
            sums[i] += held[np.uint32(mine[np.uint64(p[i])])]
    return sums
