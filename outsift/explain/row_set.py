"""Some of a table's rows as one bit each, which can be counted and picked from without being listed."""

import numpy as np

from outsift.arrays import Array, Bools


def as_bits(marked: Bools) -> Array:
    """uint64, with a spare word at the end. Row i is bit i % 64 of word i // 64."""
    padded = np.append(marked, np.zeros(128 - len(marked) % 64, dtype=bool))
    return np.packbits(padded, bitorder="little").view("<u8")


class RowSet:
    def __init__(self, bits: Array) -> None:
        self._bits, self._ends = bits, np.bitwise_count(bits).cumsum(dtype=np.int64)

    def __len__(self) -> int:
        return int(self._ends[-1])

    def __contains__(self, row: int) -> bool:
        return row >= 0 and bool(int(self._bits[row // 64]) >> row % 64 & 1)

    def before(self, row: int) -> int:
        """How many of them come before this row."""
        return int(self._ends[row // 64]) - (int(self._bits[row // 64]) >> row % 64).bit_count()

    def nth(self, n: int) -> int:
        """The row that has `n` of them before it."""
        word = int(self._ends.searchsorted(n, "right"))
        bits = int(self._bits[word])
        for _ in range(n - self.before(64 * word)):
            bits &= bits - 1
        return 64 * word + (bits & -bits).bit_length() - 1
