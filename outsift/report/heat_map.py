"""The proximity matrix as a picture."""

from collections.abc import Sequence

import numpy as np
from matplotlib.colors import PowerNorm

from outsift.arrays import Floats, Ints
from outsift.detectors.rfoex.proximity import Proximities
from outsift.evaluation.folds import stratified_sample
from outsift.report.charts import new_figure, png
from outsift.report.palette import MUTED

_MAX_ROWS = 500
_MAX_NAMES = 30


def proximity_heat_map(
    proximities: Proximities, labels: Ints, classes: Sequence[object], score: Floats
) -> bytes:
    """A PNG with the rows ordered by class and, within a class, from the most typical to the oddest."""
    rows = stratified_sample(labels, None, min(_MAX_ROWS, len(labels)), seed=0)
    rows = rows[np.lexsort((score[rows], labels[rows]))]
    present, starts, sizes = np.unique(labels[rows], return_index=True, return_counts=True)
    figure, axes = new_figure(7.5, 6.5)
    # The square root keeps the faint proximities of deep trees visible.
    image = axes.imshow(proximities.matrix(rows, rows), cmap="magma_r", norm=PowerNorm(0.5, 0, 1))
    axes.hlines(starts[1:] - 0.5, -0.5, len(rows) - 0.5, color=MUTED, linewidth=0.6)
    axes.vlines(starts[1:] - 0.5, -0.5, len(rows) - 0.5, color=MUTED, linewidth=0.6)
    named = sizes * 2 * _MAX_NAMES >= len(rows)
    names = [str(classes[label])[:20] for label in present[named]]
    middles = (starts + sizes / 2 - 0.5)[named]
    axes.set_xticks(middles, names, rotation=45, ha="right", rotation_mode="anchor")
    axes.set_yticks(middles, names)
    shown = f"all {len(rows):,}" if len(rows) == len(labels) else f"{len(rows):,} of {len(labels):,}"
    axes.set_title(f"Proximity of {shown} rows, by class, the oddest last")
    figure.colorbar(image, label=f"share of trees with the same {proximities.kind}", shrink=0.8)
    return png(figure)
