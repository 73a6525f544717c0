"""The decimal mark and the date order of a table, which are settled once for all its columns."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from outsift.data.cells.notation import Notation
from outsift.data.cells.survey import Survey, few

_MONEY = re.compile(r"[$€£¥₹]|^[A-Z]{3}$")
_MONEY_WITH_POINTS = {"$", "£", "¥", "₹", "USD", "GBP"}


@dataclass(frozen=True)
class Conventions:
    """Each is "" where nothing tells."""

    decimal: str = ""
    date_order: str = ""

    @classmethod
    def stated(cls, options: object) -> "Conventions":
        """From settings, which need not have them."""
        given = (getattr(options, key, "auto") for key in ("decimal", "date_order"))
        return cls(*("" if value == "auto" else value for value in given))

    @classmethod
    def shown(cls, columns: Collection[Survey], separator: str = "") -> "Conventions":
        """What the cells show, or else the standard. `separator` stands between the cells of a text file."""
        numbers, dates = ([own for own in columns if own.kind == kind] for kind in ("number", "date"))
        # Countries with decimal commas separate cells with semicolons, and only there is any 1.234 likely to be 1234.
        point = separator != ";" and all(_suits_points(own, separator) for own in _open(numbers))
        decimal = _vote(numbers, "point" if point else "")
        if any(own.thousands not in {"", decimal} for own in _open(numbers)):
            decimal = ""
        # No country puts the month first between dots.
        day = {own.example.lstrip("0123456789")[0] for own in _open(dates)} == {"."}
        return cls(decimal, _vote(dates, "day-first" if day else ""))

    def __or__(self, other: "Conventions") -> "Conventions":
        return Conventions(self.decimal or other.decimal, self.date_order or other.date_order)

    def of(self, kind: str) -> str:
        return {"number": self.decimal, "date": self.date_order, "duration": "hours"}[kind]

    def notation(self, column: Survey) -> Notation:
        """A column departs from the table's convention only where its own cells rule that out."""
        convention = column.leader if column.is_firm else self.of(column.kind) or column.leader
        return Notation(column.kind, "" if column.is_mixed else convention, column.unit)


def _open(columns: list[Survey]) -> list[Survey]:
    return [own for own in columns if own.two_way and not own.is_firm]


def _suits_points(column: Survey, separator: str) -> bool:
    """Whether 1.234 is likely to have three decimals, which money seldom has, or 1,234 to have none."""
    if "." in column.example:
        return not _MONEY.search(column.unit)
    return separator == "," or column.thousands == "point" or column.unit in _MONEY_WITH_POINTS


def _vote(columns: list[Survey], standard: str) -> str:
    """Columns that contradict each other settle nothing, and a few cells do not overturn the standard."""
    votes: Counter[str] = Counter()
    for own in columns:
        votes[own.leader] += own.lead
    winner, most = max(votes.items(), key=lambda item: item[1], default=("", 0))
    needed = few(sum(own.two_way for own in _open(columns))) if standard else 0
    return winner if most > needed and votes.total() - most <= few(most) else standard
