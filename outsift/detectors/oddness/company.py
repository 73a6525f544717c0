"""How far a point is from the nearest few of a sample of the rows."""

from dataclasses import dataclass

import numpy as np

from outsift.arrays import Array, Floats
from outsift.detectors.oddness.rows import Rows
from outsift.threads import blocks

PEERS = 1000
_SHARE = 0.03  # a group of this share of the rows is its own company
_FEWEST = 3
_BLOCK = 128  # rows whose distances to all peers stay in the processor's cache


@dataclass(frozen=True)
class Company:
    """A point's company is its `size` nearest `peers`. No point has a gap."""

    peers: Floats
    factors: Floats  # (coordinates + 1, peers): −2 times each peer, over its squared length
    hashes: Array
    size: int

    @classmethod
    def of(cls, points: Floats, hashes: Array, share: float = _SHARE) -> "Company":
        """`points` are two or more rows in random order."""
        peers = points[:PEERS].copy()
        size = min(max(round(share * len(peers)), _FEWEST), len(peers) - 1)
        factors = np.ascontiguousarray(np.vstack([-2 * peers.T, np.sum(peers**2, axis=1)]))
        return cls(peers, factors, hashes[:PEERS], size)

    def distance(self, points: Floats, rows: Rows) -> Floats:
        """(n,) the mean distance to the company, of which a peer is not itself a part."""
        nearest = np.empty((len(points), self.size + 1))
        for some in blocks(len(points), _BLOCK):
            order = self._order(points[some])
            order.partition(self.size, axis=1)
            nearest[some] = order[:, : self.size + 1]
        nearest = np.sqrt(np.maximum(nearest + np.sum(points**2, axis=1, keepdims=True), 0))
        spare = np.where(rows.among(self.hashes), nearest.min(axis=1), nearest[:, -1])
        return np.asarray(np.maximum(nearest.sum(axis=1) - spare, 0) / self.size)

    def centres(self, points: Floats) -> Floats:
        """(n, coordinates): the mean of each point's nearest peers."""
        nearest = np.argpartition(self._order(points), self.size, axis=1)[:, : self.size + 1]
        return np.asarray(sum(self.peers[column] for column in nearest.T) / nearest.shape[1])

    def _order(self, points: Floats) -> Floats:
        """(n, peers): the squared distances, less each point's own squared length."""
        return np.asarray(np.column_stack([points, np.ones(len(points))]) @ self.factors)
