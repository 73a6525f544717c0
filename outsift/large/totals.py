"""The counts of summary.json, added up over the parts."""

from collections import Counter
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter

from outsift.arrays import Array
from outsift.findings.flags import KINDS, Findings
from outsift.report.summary import ClassCounts, Summary

_FILE = "totals.json"
_COUNTS = (
    "n_rows", "n_scored", "n_flagged", "n_alarming", "n_removed", "n_relabelled", "n_decided", "n_undecided",
    "n_confirmed", "n_edited",
)  # fmt: skip


@dataclass(frozen=True)
class Totals:
    """`tallies` have a counter for each field of `Summary` that is one, for each class, and for the plain counts."""

    tallies: dict[str, dict[str, int]] = field(default_factory=dict)
    # Of a numeric target: as given, as cleaned, and the cleaned values' number.
    sums: tuple[float, ...] = (0, 0, 0)

    @classmethod
    def of(cls, summary: Summary, labels: Array, findings: Findings) -> "Totals":
        tallies = {"counts": {name: getattr(summary, name) for name in _COUNTS}}
        tallies |= {name: getattr(summary, name) for name in ("kinds", "kinds_left", "suspect_cells")}
        tallies |= {f"class {name}": asdict(own) for name, own in summary.classes.items()}
        if not summary.means:
            return cls(tallies)
        cleaned = findings.cleaned(labels)
        n_cleaned = int(np.count_nonzero(~np.isnan(cleaned)))
        return cls(tallies, (float(np.nansum(labels)), float(np.nansum(cleaned)), n_cleaned))

    def with_held(self, n_held: int) -> "Totals":
        return self + Totals({"counts": {"n_held": n_held}})

    def __add__(self, other: "Totals") -> "Totals":
        tallies = {name: Counter(own) for name, own in self.tallies.items()}
        for name, own in other.tallies.items():
            tallies.setdefault(name, Counter()).update(own)
        sums = tuple(map(sum, zip(self.sums, other.sums, strict=True)))
        return Totals({name: dict(own) for name, own in tallies.items()}, sums)

    def save(self, folder: Path) -> None:
        (folder / _FILE).write_bytes(TypeAdapter(Totals).dump_json(self))

    @classmethod
    def load(cls, folder: Path) -> "Totals":
        return TypeAdapter(cls).validate_json((folder / _FILE).read_bytes())

    def laid_over(self, summary: Summary) -> Summary:
        """The sample's summary, with the whole table's counts."""
        own, (given, cleaned, n_cleaned) = self.tallies, self.sums
        return replace(
            summary,
            **own["counts"],  # type: ignore[arg-type]
            kinds={kind: own["kinds"][kind] for kind in KINDS},
            kinds_left={kind: own["kinds_left"][kind] for kind in KINDS},
            suspect_cells=dict(Counter(own["suspect_cells"]).most_common()),
            classes={
                name.removeprefix("class "): ClassCounts(**counts)
                for name, counts in own.items()
                if name.startswith("class ")
            },
            means=(given / own["counts"]["n_scored"], cleaned / n_cleaned) if summary.means else None,
        )
