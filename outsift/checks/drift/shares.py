"""Whether some kind of row is commoner on one side than chance explains."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from outsift.arrays import Array, Bools, Floats

SMALL_EFFECT = 0.2  # Cohen's h: from 50 % to 60 %, from 10 % to 17 %, or from none to 1 %


@dataclass(frozen=True)
class Bar:
    """What a difference must clear. Without `effect`, a huge batch would get a note for any trifle."""

    chance: float  # of a false note
    effect: float = SMALL_EFFECT

    def split(self, n_tests: int) -> "Bar":
        """For each of several tests, which together keep to this chance."""
        return Bar(self.chance / max(n_tests, 1), self.effect)


@dataclass(frozen=True)
class Shares:
    """For each of some kinds of row, how many the reference and the batch have, and out of how many."""

    in_reference: Array
    n_reference: int
    in_batch: Array
    n_batch: int

    @classmethod
    def of(cls, in_reference: Any, n_reference: int, in_batch: Any, n_batch: int) -> "Shares":
        return cls(np.atleast_1d(in_reference), n_reference, np.atleast_1d(in_batch), n_batch)

    @classmethod
    def marked(cls, reference: Bools, batch: Bools) -> "Shares":
        return cls.of(reference.sum(), len(reference), batch.sum(), len(batch))

    @property
    def before(self) -> Floats:
        return self.in_reference / max(self.n_reference, 1)

    @property
    def now(self) -> Floats:
        return self.in_batch / max(self.n_batch, 1)

    @property
    def gap(self) -> Floats:
        return np.abs(self.now - self.before)

    @property
    def effect(self) -> Floats:
        """Cohen's h, which is positive where the batch has more."""
        return np.asarray(2 * (np.arcsin(np.sqrt(self.now)) - np.arcsin(np.sqrt(self.before))))

    def rose(self, bar: Bar) -> Bools:
        """Fisher's exact test of each kind. It holds for any random split, whatever the sizes and the ties."""
        risen = (self.effect >= bar.effect) & (self.effect > 0)
        if not risen.any():
            return risen
        from scipy.stats import hypergeom

        own, total = self.in_batch[risen], self.n_reference + self.n_batch
        chances = hypergeom.sf(own - 1, total, own + self.in_reference[risen], self.n_batch)
        risen[risen] = chances < bar.split(len(risen)).chance
        return risen

    def differ(self, bar: Bar) -> Bools:
        """In either direction."""
        swapped = Shares(self.in_batch, self.n_batch, self.in_reference, self.n_reference)
        return self.rose(bar.split(2)) | swapped.rose(bar.split(2))

    def in_words(self, kind: int = 0) -> str:
        return f"{percent(self.now[kind])} of the rows, against {percent(self.before[kind])} in the reference"


def percent(share: float) -> str:
    return f"{share:.1%}" if 0 < share < 0.1 or 0.99 < share < 1 else f"{share:.0%}"
