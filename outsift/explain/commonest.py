"""Picking the most often met of many candidates, inside a kernel."""

from outsift.arrays import Ints
from outsift.kernels import inner_kernel


@inner_kernel
def take_commonest(met: Ints, counts: Ints, best: Ints) -> None:
    """Put into `best` the entries of `met` with the highest `counts` above 0, in that order, and clear `counts`."""
    size = 0
    for entry in met:
        if counts[entry] > (counts[best[-1]] if size == len(best) else 0):
            place = min(size, len(best) - 1)
            while place > 0 and counts[best[place - 1]] < counts[entry]:
                best[place] = best[place - 1]
                place -= 1
            best[place] = entry
            size = min(size + 1, len(best))
    for entry in met:
        counts[entry] = 0
