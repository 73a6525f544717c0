"""RF-OEX straight from its formulas, on the dense proximity matrix."""

import numpy as np


def dense_proximity(signatures):
    return sum(tree[:, None] == tree[None, :] for tree in signatures) / len(signatures)


def dense_factors(signatures, labels):
    prox, n = dense_proximity(signatures), len(labels)
    same_class = labels[:, None] == labels[None, :]
    raw = n / (prox * same_class).sum(axis=1)
    c = raw.max() / 4
    factors = np.zeros((n, 3))
    for p in range(n):
        own = raw[same_class[p]]
        deviation = np.abs(own - own.mean()).mean()
        edge = np.sort(prox[p])[-len(own)]
        above, tied = prox[p] > edge, prox[p] == edge
        in_top = above + tied * (len(own) - above.sum()) / tied.sum()
        factors[p, 0] = (raw[p] - own.mean()) / deviation if deviation > 1e-12 * own.mean() else 0
        factors[p, 1] = c * in_top[~same_class[p]].sum() / len(own)
        factors[p, 2] = c * (1 - in_top @ prox[p] / len(own))
    return factors


def dense_soft_factors(signatures, alike, rows):
    """The factors of `rows` where `alike` (all rows × all rows) stands for "is in the same class"."""
    prox, n = dense_proximity(signatures)[rows], signatures.shape[1]
    raw = n / (prox * alike[rows]).sum(axis=1)
    c = raw.max() / 4
    OF1 = (raw - raw.mean()) / np.abs(raw - raw.mean()).mean()
    OF2 = c * (prox * (1 - alike[rows])).sum(axis=1) / prox.sum(axis=1)
    OF3 = c * (1 - prox.mean(axis=1))
    return np.column_stack([OF1, OF2, OF3])
