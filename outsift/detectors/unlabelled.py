"""What LOF and Isolation Forest share: they need no labels, but can run inside each class."""

from typing import Any

import numpy as np

from outsift.arrays import Floats, Ints
from outsift.data.dense import DenseEncoder, Scaling
from outsift.detectors.base import Detector


class UnlabelledDetector(Detector):
    """With `per_class`, each row is compared only with the rows of its own class."""

    per_class: bool

    def uses_labels(self) -> bool:
        return self.per_class

    def _split(self, X: Any, y: Any, scaling: Scaling) -> tuple[Floats, list[Ints]]:
        """The rows as plain numbers, and the sets of rows to score apart."""
        coded = self._code_training(X)
        self.encoder_ = DenseEncoder.fit(coded, scaling)
        labels = self._code_labels(y, len(coded)) if self.per_class else np.zeros(len(coded), dtype=int)
        return self.encoder_.transform(coded), [
            np.flatnonzero(labels == label) for label in np.unique(labels)
        ]
