"""review.xlsx: the flagged rows for a person to decide on. `review.review_sheet` reads it back."""

import io
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import xlsxwriter

from outsift.data.prepared import PreparedTable
from outsift.findings.flags import Findings
from outsift.inputs import RunInput
from outsift.naming import setting
from outsift.report.listing import listing, telling_columns
from outsift.report.sheet_lines import WIDTHS, Line, our_columns, row_number, sheet_lines
from outsift.report.wording import count, kind_meanings
from outsift.review.review_sheet import (
    ACCEPT,
    ACTIONS,
    CELL_COLUMN,
    DECISION,
    EMPTY,
    ID,
    KEY,
    LABEL,
    NEW_LABEL,
    NEW_VALUE,
    ORIGIN,
    ORIGIN_SHEET,
    Origin,
)
from outsift.review.row_index import RowIndex

MAX_ROWS = 2000
MAX_COLUMNS = 100
_CELL_LIMIT = 32_000  # Excel holds 32,767 characters
_BRIEF_LIMIT = 4_000
_PLAIN_NUMBER = re.compile(
    r"(?=.{1,11}$)(?!-0$)-?(0|[1-9][0-9]*)(\.[0-9]*[1-9])?"
)  # shown just as it is written
_TO_FILL = (DECISION, NEW_LABEL, CELL_COLUMN, NEW_VALUE)
_HOW_TO = (
    "Choose a decision for each row that you have checked, and leave the others empty.",
    f"keep: the row is right. remove: leave it out of the cleaned table. {ACCEPT}: take what that line suggests.",
)
_ON_CELLS = (
    f"To change a cell, name its column in {CELL_COLUMN} and type into {NEW_VALUE}; {EMPTY} empties it.",
    "For one more cell of a row, copy its line. What you type into the table's own columns is not read.",
    f"You may sort, filter, move columns and add your own. Leave the column {KEY} as it is.",
)


def review_sheet(loaded: RunInput, findings: Findings) -> bytes:
    """The workbook, with the most suspect rows where there are more than MAX_ROWS."""
    table, dataset, origin = loaded.table, loaded.dataset, loaded.reviewed.origin
    columns = telling_columns(dataset, MAX_COLUMNS)
    if dataset.target.casefold() == LABEL:
        columns = [name for name in columns if name != dataset.target]
    listed = listing(table, dataset, findings, MAX_ROWS, columns)
    rows, ours = [row.row for row in listed], our_columns(dataset, findings)
    keys = {
        row: str(replace(key, row_number=row_number(loaded, row)))
        for row, key in zip(rows, RowIndex(table, origin.basis).keys(rows), strict=True)
    }
    lines, content = sheet_lines(loaded, findings, listed), io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        sheet = book.add_worksheet("Review")
        _write_lines(book, sheet, lines, ours, columns, keys, _brief(origin))
        _add_choices(sheet, len(lines), ours, dataset)
        if dataset.ids is None:
            sheet.set_column(ours.index(ID), ours.index(ID), options={"hidden": True})
        _write_help(book.add_worksheet("How to"), loaded, len(listed), len(findings.undecided))
        _write_origin(book.add_worksheet(ORIGIN_SHEET), origin, dataset.classes, list(dataset.columns))
    return content.getvalue()


def _brief(origin: Origin) -> str:
    """The origin as every row holds it, or "" for a table so wide that it would swell the list."""
    text = replace(origin, earlier=None if origin.earlier else ()).to_json()
    return text if len(text) <= _BRIEF_LIMIT else ""


def _write_lines(
    book: Any,
    sheet: Any,
    lines: list[Line],
    ours: list[str],
    columns: list[str],
    keys: dict[int, str],
    origin: str,
) -> None:
    plain, wrapped = book.add_format({"valign": "top"}), book.add_format({"valign": "top", "text_wrap": True})
    # The format "@" stops a spreadsheet from turning a typed 007 into 7.
    to_fill = book.add_format(
        {"valign": "top", "bg_color": "#FFF8E1", "border": 1, "border_color": "#D0D5DD", "num_format": "@"}
    )
    bold = book.add_format({"bold": True, "bg_color": "#EAECF0"})
    theirs = (
        f"{name} (table)" if name.strip().casefold() in (*WIDTHS, ORIGIN, KEY) else name for name in columns
    )
    header = [*ours, *theirs, ORIGIN, KEY]
    styles = [to_fill if name in _TO_FILL else wrapped if name == "reason" else plain for name in header]
    for j, name in enumerate(header):
        _write(sheet, 0, j, name, bold)
        sheet.set_column(
            j, j, WIDTHS.get(name, min(max(len(name) + 4, 10), 30)), options={"hidden": name == ORIGIN}
        )
    for i, (row, own) in enumerate(lines, 1):
        cells = (float(cell) if _PLAIN_NUMBER.fullmatch(cell) else cell for cell in row.cells.values())
        for j, value in enumerate([*(own.get(name, "") for name in ours), *cells, origin, keys[row.row]]):
            _write(sheet, i, j, value, styles[j])
        sheet.set_row(i, 15 * min(1 + len(own["reason"]) // WIDTHS["reason"], 12) + 3)
    sheet.freeze_panes(1, 2)
    sheet.autofilter(0, 0, len(lines), len(header) - 1)
    sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})


def _write(sheet: Any, i: int, j: int, value: str | float, style: Any = None) -> None:
    """Never through `sheet.write`, which makes formulas and links of text."""
    if not isinstance(value, str):
        sheet.write_number(i, j, value, style)
    elif not value:
        sheet.write_blank(i, j, None, style)
    else:
        sheet.write_string(i, j, value[:_CELL_LIMIT], style)


def _add_choices(sheet: Any, n_lines: int, ours: list[str], dataset: PreparedTable) -> None:
    choices: dict[str, Any] = {
        DECISION: [*(action for action in ACTIONS if dataset.target or action != "relabel"), ACCEPT],
        CELL_COLUMN: f"={ORIGIN_SHEET}!$C$1:$C${len(dataset.columns)}",
    }
    if dataset.classes:
        choices[NEW_LABEL] = f"={ORIGIN_SHEET}!$B$1:$B${len(dataset.classes)}"
    for name, source in choices.items() if n_lines else ():
        sheet.data_validation(
            1, ours.index(name), n_lines, ours.index(name), {"validate": "list", "source": source}
        )


def _write_help(sheet: Any, loaded: RunInput, n_listed: int, n_open: int) -> None:
    lines = [f"{loaded.table.name}: {count(n_open, 'flagged row')} to decide on."]
    if n_listed < n_open:
        lines += [
            f"The {n_listed:,} most suspect are listed. The next run lists the next; rows.parquet has them all."
        ]
    if len(loaded.dataset.columns) > MAX_COLUMNS:
        lines += [f"{MAX_COLUMNS} of the table's {len(loaded.dataset.columns):,} columns are shown."]
    noun, has_target = loaded.dataset.kind.noun, bool(loaded.dataset.target)
    meanings = kind_meanings(noun).items()
    lines += [
        "",
        *_HOW_TO,
        *[f"relabel: give it the {noun} in {NEW_LABEL}."] * has_target,
        *_ON_CELLS,
        f"Save the file, and run outsift again with its name as {setting('decisions')}.",
        "The decisions are remembered, and the next sheet lists only the rows that have none.",
        "",
        *(
            f"{kind}: {meaning}"
            for kind, meaning in meanings
            if has_target or kind in ("outlier", "odd_value")
        ),
        *[
            f"p_wrong: the probability that the {noun} is wrong, if it can be at all. A recorded outcome cannot."
        ]
        * has_target,
        "row_number: counted from 1, without the header.",
    ]
    sheet.set_column(0, 0, 120)
    for i, line in enumerate(lines):
        _write(sheet, i, 0, line)


def _write_origin(sheet: Any, origin: Origin, *choices: Sequence[Any]) -> None:
    text = origin.to_json()
    pieces = [text[start : start + _CELL_LIMIT] for start in range(0, len(text), _CELL_LIMIT)]
    for j, column in enumerate([pieces, *choices]):
        for i, value in enumerate(column):
            _write(sheet, i, j, str(value))
    sheet.hide()
