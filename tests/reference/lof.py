"""The local outlier factor straight from its definition, ties included."""

import numpy as np
from scipy.spatial.distance import cdist


def dense_lof(points, k):
    distance = cdist(points, points)
    np.fill_diagonal(distance, np.inf)
    k_distance = np.sort(distance, axis=1)[:, k - 1]
    neighbours = [np.flatnonzero(row <= limit) for row, limit in zip(distance, k_distance, strict=True)]
    density = np.array(
        [1 / np.maximum(k_distance[js], distance[i, js]).mean() for i, js in enumerate(neighbours)]
    )
    return np.array([density[js].mean() for js in neighbours]) / density
