"""Reading a review sheet as people leave it: sorted, filtered, rearranged and saved by another program."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast, get_args

import numpy as np
from pydantic import TypeAdapter
from python_calamine import CalamineError, CalamineWorkbook

from outsift.config.table import ReadOptions
from outsift.data.sources import load_table
from outsift.errors import InputError
from outsift.explain.conditions import value_words
from outsift.review.keys import Basis, Key
from outsift.review.ledger import Action, Decision, DecisionBatch

ACTIONS = get_args(Action)
ROW_NUMBER, ID, LABEL, DECISION, NEW_LABEL, KEY = (
    "row_number",
    "id",
    "label",
    "decision",
    "new_label",
    "outsift_key",
)
ORIGIN_SHEET = "outsift"  # hidden: its first column holds the `Origin` as JSON, and its second the classes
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
class Sheet:
    """`origin` is None where it was lost in saving. `lines` has the sheet's row for each decision."""

    origin: Origin | None
    keys: tuple[Key, ...]  # of every row listed, decided or not
    decisions: tuple[Decision, ...]
    lines: tuple[int, ...]


def read_sheet(path: Path) -> Sheet:
    """Read the decisions, or raise an `InputError` that names the first line that makes no sense."""
    grids = _grids(path)
    first, header, grid = _find_list(grids, path)
    keys, decided = [], dict[Key, tuple[Decision, int]]()
    for line, values in enumerate(grid[first:], first + 1):
        cells = {name: value_words(values[j]).strip() for name, j in header.items()}
        try:
            if cells[KEY] or cells[DECISION] or cells.get(NEW_LABEL):
                keys.append(key := _key(cells))
                if decision := _decision(key, cells):
                    earlier, other = decided.setdefault(key, (decision, line))
                    if earlier != decision:
                        raise ValueError(
                            f"row {other} decides otherwise on the same row. Delete one of the two"
                        )
        except ValueError as error:
            raise InputError(f"{path}, row {line}: {error}.") from None
    decisions, lines = zip(*decided.values(), strict=True) if decided else ((), ())
    origins = ["".join(str(values[0]) for values in grids.get(ORIGIN_SHEET, []))]
    origins += {str(values[header[ORIGIN]]) for values in grid[first:] if ORIGIN in header}
    return Sheet(_origin(origins), tuple(keys), decisions, lines)


def _grids(path: Path) -> dict[str, list[list[Any]]]:
    if path.suffix.lower() in (".csv", ".tsv", ".txt"):
        # Only the text is used, so no cell that could be read in two ways may stop it.
        table = load_table(str(path), ReadOptions(decimal="point", date_order="day-first"))
        cells = table.original.cells(np.arange(len(table.frame)))
        return {"": [list(cells.columns), *cells.to_numpy().tolist()]}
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
                ours = (ROW_NUMBER, ID, LABEL, DECISION, NEW_LABEL, ORIGIN, KEY)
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


def _decision(key: Key, cells: dict[str, str]) -> Decision | None:
    new_label = cells.get(NEW_LABEL, "")
    action = cells[DECISION].casefold() or ("relabel" if new_label else "")
    if not action:
        return None
    if action not in ACTIONS:
        raise ValueError(
            f"the decision is {cells[DECISION]!r}. Choose keep, remove or relabel, or leave it empty"
        )
    if action == "relabel" and not new_label:
        raise ValueError(f"the decision is relabel, but {NEW_LABEL} is empty. Choose the label there")
    if action != "relabel" and new_label not in ("", cells.get(LABEL)):
        raise ValueError(
            f"the decision is {action}, but {NEW_LABEL} is {new_label!r}. Choose relabel, or empty that cell"
        )
    return Decision(
        key, cast(Action, action), new_label * (action == "relabel"), cells.get(ID, ""), cells.get(LABEL, "")
    )


def _origin(texts: list[str]) -> Origin | None:
    for text in texts:
        with suppress(ValueError):
            return TypeAdapter(Origin).validate_python(json.loads(text))
    return None
