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
