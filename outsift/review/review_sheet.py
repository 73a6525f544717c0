"""Reading a review sheet as people leave it: sorted, filtered, rearranged and saved by another program."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, cast, get_args

import numpy as np
from pydantic import TypeAdapter

from outsift.config.table import ReadOptions
from outsift.data.sources import load_table
from outsift.errors import InputError
from outsift.explain.conditions import value_words
from outsift.review.keys import Basis, Key
from outsift.review.ledger import Action, Decision, DecisionBatch

ACTIONS = get_args(Action)
ACCEPT = "accept"  # the line's suggestion, be it for the label or for a cell
ROW_NUMBER, ID, DECISION, KEY = "row_number", "id", "decision", "outsift_key"
LABEL, SUGGESTED_LABEL, NEW_LABEL = "label", "suggested_label", "new_label"
CELL_COLUMN, SUGGESTED_VALUE, NEW_VALUE = "cell_column", "suggested_value", "new_value"
EMPTY = "(empty)"  # as a value, since a blank there means that nothing was typed
ORIGIN_SHEET = "outsift"  # hidden: its first column holds the `Origin` as JSON, and the others the choices
ORIGIN = "outsift_origin"  # a hidden column with the same, for a list of rows that is saved on its own


@dataclass(frozen=True)
class Origin:
    """What a sheet says of the table that it was made for."""

    basis: Basis
    ledger: str  # the name of that table's decisions file
    folder: str  # and its `folder_digest`
    # The decisions so far, if the table has no such file. None where there are some, but no room for them.
    earlier: tuple[DecisionBatch, ...] | None = ()

    def to_json(self) -> str:
        return json.dumps(TypeAdapter(Origin).dump_python(self, mode="json"))


@dataclass(frozen=True)
class Entry:
    """One answer, as it was typed. With a `column`, it is an edit, and `decision` only names its row."""

    decision: Decision
    column: str = ""
    value: Any = None  # the new label or cell: text, or the number or date that a spreadsheet has made of it
    line: int = field(default=0, compare=False)


@dataclass(frozen=True)
class Sheet:
    """`origin` is None where it was lost in saving."""

    origin: Origin | None
    keys: tuple[Key, ...]  # of every row listed, decided or not
    entries: tuple[Entry, ...]


def read_sheet(path: Path) -> Sheet:
    """Read the decisions, or raise an `InputError` that names the first line that makes no sense."""
    grids = _grids(path)
    first, header, grid = _find_list(grids, path)
    keys, entries = [], dict[tuple[Key, str], Entry]()
    for line, values in enumerate(grid[first:], first + 1):
        cells = {
            name: values[j].strip() if isinstance(values[j], str) else values[j] for name, j in header.items()
        }
        texts = {name: value_words(value) for name, value in cells.items()}
        try:
            if any(texts.get(name) for name in (KEY, DECISION, NEW_LABEL, NEW_VALUE)):
                keys.append(key := _key(texts))
                for entry in _entries(key, cells, texts, line):
                    if (earlier := entries.setdefault((key, entry.column), entry)) != entry:
                        raise ValueError(
                            f"row {earlier.line} decides otherwise on the same {'cell' if entry.column else 'row'}. "
                            "Delete one of the two"
                        )
        except ValueError as error:
            raise InputError(f"{path}, row {line}: {error}.") from None
    origins = ["".join(str(values[0]) for values in grids.get(ORIGIN_SHEET, []))]
    origins += {str(values[header[ORIGIN]]) for values in grid[first:] if ORIGIN in header}
    return Sheet(_origin(origins), tuple(keys), tuple(entries.values()))


def _grids(path: Path) -> dict[str, list[list[Any]]]:
    if path.suffix.lower() in (".csv", ".tsv", ".txt"):
        # Only the text is used, so no cell that could be read in two ways may stop it.
        table = load_table(str(path), ReadOptions(decimal="point", date_order="day-first"))
        cells = table.original.cells(np.arange(len(table.frame)))
        return {"": [list(cells.columns), *cells.to_numpy().tolist()]}
    from python_calamine import CalamineError, CalamineWorkbook  # most runs are given no sheet

    try:
        with CalamineWorkbook.from_path(path) as book:
            return {
                name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
                for name in book.sheet_names
            }
    except (CalamineError, OSError) as error:
        raise InputError(
            f"The review sheet {path} cannot be read ({error}). Save it as .xlsx, without a password."
        ) from None


def _find_list(grids: dict[str, list[list[Any]]], path: Path) -> tuple[int, dict[str, int], list[list[Any]]]:
    """The index of the first row under the header, where each of our columns stands, and the sheet that has them."""
    lists = {}
    for title, grid in grids.items():
        for i, values in enumerate(grid[:20]):
            names = [str(value).strip().casefold() for value in values]
            if KEY in names and DECISION in names:
                ours = [ROW_NUMBER, ID, LABEL, SUGGESTED_LABEL, DECISION, NEW_LABEL, ORIGIN, KEY]
                # In a sheet from before cells could be changed, these names would be the table's.
                ours += [CELL_COLUMN, SUGGESTED_VALUE, NEW_VALUE] * (CELL_COLUMN in names)
                lists[title] = i + 1, {name: names.index(name) for name in ours if name in names}, grid
                break
    if len(lists) > 1:
        raise InputError(f"{path} lists rows on several sheets: {', '.join(lists)}. Delete all but one.")
    if not lists:
        raise InputError(
            f"{path} has no columns named {DECISION} and {KEY}. Give the review.xlsx of an earlier run, filled in."
        )
    return lists.popitem()[1]


def _key(cells: dict[str, str]) -> Key:
    try:
        key = Key.parse(cells[KEY])
    except ValueError:
        raise ValueError(
            f"{KEY} is {cells[KEY]!r}, which names no row. Decide only on listed rows, and leave that column alone"
        ) from None
    if cells.get(ROW_NUMBER, "").isdecimal() and int(cells[ROW_NUMBER]) != key.row_number:
        raise ValueError(
            f"{ROW_NUMBER} is {cells[ROW_NUMBER]}, but {KEY} is that of row {key.row_number}, as if only some columns "
            "had been sorted. Undo that, and sort whole rows"
        )
    return key


def _entries(key: Key, cells: dict[str, Any], texts: dict[str, str], line: int) -> Iterator[Entry]:
    """A line may both decide on its row and change one cell."""
    action, column = texts[DECISION].casefold(), texts.get(CELL_COLUMN, "")
    label_in, value_in = NEW_LABEL, NEW_VALUE
    if action == ACCEPT:
        is_for_cell = _suggests_for_cell(texts)
        action, label_in, value_in = (
            ("", NEW_LABEL, SUGGESTED_VALUE) if is_for_cell else ("", SUGGESTED_LABEL, NEW_VALUE)
        )
    row = Decision(key, "keep", "", texts.get(ID, ""), texts.get(LABEL, ""))
    if texts.get(value_in):
        if not column:
            raise ValueError(
                f"{value_in} is {texts[value_in]!r}, but {CELL_COLUMN} is empty. Name the column there"
            )
        yield Entry(row, column, "" if texts[value_in] == EMPTY else cells[value_in], line)
    if decided := _action(action, texts.get(label_in, ""), row.label):
        yield Entry(
            replace(row, decision=decided), "", cells[label_in] if decided == "relabel" else None, line
        )


def _suggests_for_cell(texts: dict[str, str]) -> bool:
    """Or else for the label. A line has only one suggestion."""
    for suggested, typed in ((SUGGESTED_VALUE, NEW_VALUE), (SUGGESTED_LABEL, NEW_LABEL)):
        if texts.get(suggested):
            if texts.get(typed, "") not in ("", texts[suggested]):
                raise ValueError(
                    f"the decision is {ACCEPT}, but {typed} is {texts[typed]!r}. Empty one of the two"
                )
            return suggested == SUGGESTED_VALUE
    raise ValueError(
        f"the decision is {ACCEPT}, but this line suggests nothing. Type a value, or choose another"
    )


def _action(action: str, new_label: str, label: str) -> Action | None:
    if not (action := action or ("relabel" if new_label else "")):
        return None
    if action not in ACTIONS:
        raise ValueError(
            f"the decision is {action!r}. Choose keep, remove, relabel or {ACCEPT}, or leave it empty"
        )
    if action == "relabel" and not new_label:
        raise ValueError(f"the decision is relabel, but {NEW_LABEL} is empty. Choose the label there")
    if action != "relabel" and new_label not in ("", label):
        raise ValueError(
            f"the decision is {action}, but {NEW_LABEL} is {new_label!r}. Choose relabel, or empty that cell"
        )
    return cast(Action, action)


def _origin(texts: list[str]) -> Origin | None:
    for text in texts:
        with suppress(ValueError):
            return TypeAdapter(Origin).validate_python(json.loads(text))
    return None
