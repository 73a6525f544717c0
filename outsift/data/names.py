"""Column names: making them unique, and checking those that the user typed."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Sequence

from outsift.config.table import ColumnOptions
from outsift.errors import InputError
from outsift.naming import setting

_TARGET_WORDS = {"label", "class", "target", "outcome", "y", "diagnosis", "result", "status", "category"}
_SHOWN = 12


def tidy(name: object) -> str:
    """A name as a person would type it."""
    return unicodedata.normalize("NFC", " ".join(str(name).split()))


def folded(name: object) -> str:
    """What all ways to type a name have in common."""
    return tidy(name).casefold()


def words(name: str) -> list[str]:
    """`patientID_2` is patient, id, 2."""
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def unique_names(header: Iterable[object]) -> list[str]:
    """An empty name becomes `column_3`, and a second `age` becomes `age_2`."""
    given = [str(name) or f"column_{j}" for j, name in enumerate(header, 1)]
    taken = set(given)
    copies: dict[str, int] = {}
    names = []
    for name in given:
        unique = name
        while name in copies and unique in taken:
            copies[name] += 1
            unique = f"{name}_{copies[name]}"
        copies.setdefault(name, 1)
        taken.add(unique)
        names.append(unique)
    return names


def listing(names: Sequence[object], shown: int = _SHOWN) -> str:
    """The first few names, quoted."""
    more = f" and {len(names) - shown:,} more" if len(names) > shown else ""
    return ", ".join(repr(name) for name in names[:shown]) + more


def resolve(options: ColumnOptions, names: Sequence[str]) -> dict[str, str]:
    """Map each column that the options name to its option. Refuse unknown and contradictory names."""
    known = {tidy(name): name for name in names} | {name: name for name in names}
    chosen: dict[str, str] = {}
    for option, typed in options.named():
        name = known.get(typed) or known.get(tidy(typed))
        if name is None and len(alike := [own for own in names if folded(own) == folded(typed)]) == 1:
            name = alike[0]
        if name is None:
            raise InputError(
                f"There is no column {typed!r} (given as {setting(option)}). {_nearest(typed, names)}"
            )
        if chosen.setdefault(name, option) != option:
            raise InputError(
                f"The column {name!r} is given as both {setting(chosen[name])} and {setting(option)}. "
                "Choose one of them."
            )
    return chosen


def check_unambiguous(options: ColumnOptions, header: Iterable[object]) -> None:
    """Refuse to take the first of several columns that share the target's name, or the id's, group's or time's."""
    names = list(map(tidy, header))
    for option, typed in options.named():
        form = tidy if tidy(typed) in names else folded
        places = [str(j) for j, name in enumerate(names, 1) if form(name) == form(typed)]
        if len(places) > 1 and option not in {"ignore", "use"}:
            raise InputError(
                f"Columns {' and '.join(places)} are {'both' if len(places) == 2 else 'all'} named {typed!r} "
                f"(given as {setting(option)}). Rename those that you do not mean."
            )


def likely_targets(levels: dict[str, int]) -> list[str]:
    """Columns with a few distinct values: those named like a target first, then from the right."""
    few = [name for name, count in reversed(levels.items()) if 2 <= count <= 30]
    return sorted(few, key=lambda name: _TARGET_WORDS.isdisjoint(words(name)))


def _nearest(typed: str, names: Sequence[str]) -> str:
    if "," in typed and all(part.strip() in names for part in typed.split(",")):
        return "Name each column on its own."
    if f"'{typed}'" in names:
        return f"The names stand between apostrophes: give {setting('quote', 'single')}."
    known = {name.casefold(): name for name in names}
    close = difflib.get_close_matches(typed.casefold(), known, n=3)
    close += [name for name in known if typed.casefold() in name and name not in close]
    if close:
        return f"Did you mean {' or '.join(repr(known[name]) for name in close[:3])}?"
    return f"The columns are {listing(names)}."
