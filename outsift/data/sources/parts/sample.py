"""Some rows of all parts, drawn with one part in memory at a time.

Each unit, which is a group or else a row, draws a lot, and those with the lowest lots are the sample. A group's lot
is a hash of its name, so its rows stay together across parts. A row that loses among the rows so far would lose
among all, so it can be let go at once.
"""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from outsift.arrays import Array, Bools, Ints
from outsift.data.limits import MAX_CLASSES, check_shape
from outsift.data.sources.frames import FrameRows
from outsift.data.sources.parts.reading import Parts
from outsift.data.sources.parts.stacking import stack
from outsift.data.sources.table import Table
from outsift.errors import InputError

_PER_CLASS = 100  # rows that every class keeps, if it has them
_FOR_CLASSES = 0.25  # of the sample, the most that those rows may take
_MIN_GROUPS = 20  # a group with more than its share among so many is thinned


@dataclass(frozen=True)
class Sample:
    """`table` has the rows in the order of the parts, and the name and the digest of the whole."""

    table: Table
    positions: Ints  # of its rows in the whole table
    sizes: tuple[int, ...]  # the rows of each part

    @property
    def n_rows(self) -> int:
        """Of the whole table."""
        return sum(self.sizes)


def whole_table(parts: Parts) -> Table:
    """All parts as one table, within the limits of any other. It is written back as Parquet."""
    held = _Held(parts)
    for table in map(parts.read, parts.parts):
        held.add(table)
        check_shape(sum(held.sizes), table.frame.shape[1] if table else 0)
    return held.table()


def draw_sample(parts: Parts, size: int, seed: int = 0, classes: str = "", group: str = "") -> Sample:
    """At most `size` rows. `classes` and `group` name columns exactly, where the table has such."""
    draw = _Draw(size, seed, classes, group)
    held, lots = draw.sweep(parts)
    if group and len(rescued := lots.unit[draw.for_classes(lots)].drop(draw.leaders(lots), errors="ignore")):
        # The rest of the groups that a rare class has brought in was let go along the way.
        draw = _Draw(size, seed, classes, group, tuple(rescued.unique()))
        held, lots = draw.sweep(parts)
    if sum(held.sizes) > len(lots) or len(lots) > size:
        lots = held.keep(lots, draw.winners(lots))
    return Sample(held.table(), lots.index.to_numpy(), tuple(held.sizes))


@dataclass
class _Held:
    """The rows that are in memory, and what is known of the parts read so far."""

    parts: Parts
    frames: list[pd.DataFrame] = field(default_factory=list)
    sizes: list[int] = field(default_factory=list)
    notes: dict[str, None] = field(default_factory=dict)
    default_target: str = ""

    def add(self, table: Table | None) -> None:
        self.sizes.append(len(table.frame) if table else 0)
        if table:
            self.frames.append(table.frame)
            self.notes |= dict.fromkeys(table.notes)
            self.default_target = table.default_target

    def keep(self, lots: pd.DataFrame, positions: pd.Index) -> pd.DataFrame:
        """Let the other rows go, and return the lots of these."""
        kept = lots.index.isin(positions)
        masks = np.split(kept, np.cumsum([len(own) for own in self.frames])[:-1])
        self.frames = [
            own if mask.all() else own[mask]
            for own, mask in zip(self.frames, masks, strict=True)
            if mask.any()
        ]
        return lots[kept]

    def table(self) -> Table:
        if not self.frames:
            raise InputError(f"No part of {self.parts.name} has rows of data. Export it again with its rows.")
        frame, notes = stack(self.frames), (*self.parts.notes, *self.notes)
        return Table(self.parts.name, frame, self.parts.digest, FrameRows(frame), self.default_target, notes)


@dataclass(frozen=True)
class _Draw:
    """`lots` are indexed by position, and have each row's `unit`, its `own` lot and a hash of its `label`."""

    size: int
    seed: int
    classes: str
    group: str
    rescued: tuple[np.uint64, ...] = ()  # groups that go first

    def sweep(self, parts: Parts) -> tuple[_Held, pd.DataFrame]:
        held, lots = _Held(parts), [self._lots(pd.DataFrame(), 0)]
        for part in parts.parts:
            start = sum(held.sizes)
            held.add(parts.read(part))
            if held.sizes[-1]:
                lots.append(self._lots(held.frames[-1], start))
            if sum(map(len, lots)) > 2 * self.size:
                own = pd.concat(lots)
                lots = [held.keep(own, self.leaders(own).union(own.index[self.for_classes(own)]))]
        return held, pd.concat(lots)

    def leaders(self, lots: pd.DataFrame) -> pd.Index:
        """The positions with the lowest lots, the lowest first."""
        late = ~np.isin(lots.unit, np.array(self.rescued, np.uint64))
        ranked = lots.iloc[np.lexsort((lots.own, lots.unit, late)) if self.group else np.argsort(lots.own)]
        if self.group:
            ranked = ranked[ranked.groupby("unit").cumcount() < max(self.size // _MIN_GROUPS, 1)]
        return ranked.index[: self.size]

    def for_classes(self, lots: pd.DataFrame) -> Bools:
        """The first few rows of each class."""
        if not self.classes or not 0 < (n_classes := lots.label.nunique()) <= MAX_CLASSES:
            return np.zeros(len(lots), dtype=bool)
        quota = int(np.clip(_FOR_CLASSES * self.size / n_classes, 1, _PER_CLASS))
        ranked = lots.iloc[np.lexsort((lots.own, lots.unit)) if self.group else np.argsort(lots.own)]
        return np.asarray(lots.index.isin(ranked.groupby("label").head(quota).index))

    def winners(self, lots: pd.DataFrame) -> pd.Index:
        """The rows for the classes, and then as many whole units as there is room for."""
        first = lots.index[self.for_classes(lots)][: self.size]
        others = self.leaders(lots).difference(first, sort=False)
        if len(others) >= (room := self.size - len(first)) > 0 and self.group:
            units = lots.unit[others[:room]]
            return first.append(units.index[units != units.iloc[-1]])
        return first.append(others[:room])

    def _lots(self, frame: pd.DataFrame, start: int) -> pd.DataFrame:
        positions = np.arange(start, start + len(frame))
        own = self._hashed(positions)
        unit, label = (
            self._of_cells(frame[name], blank) if name and len(frame) else blank
            for name, blank in ((self.group, own), (self.classes, np.zeros_like(own)))
        )
        return pd.DataFrame({"unit": unit, "own": own, "label": label}, positions)

    def _of_cells(self, column: pd.Series, blank: Array) -> Array:
        codes, distinct = pd.factorize(column)
        names = pd.util.hash_array(
            np.array([*pd.Series(distinct).astype("str").str.strip(), ""], dtype=object)
        )
        return np.where(codes < 0, blank, self._hashed(names)[codes])

    def _hashed(self, numbers: Array) -> Array:
        salt = np.random.SeedSequence(self.seed).generate_state(1, np.uint64)
        return np.asarray(pd.util.hash_array(numbers.astype(np.uint64) + salt))
