"""review.xlsx: the flagged rows for a person to decide on. `review.review_sheet` reads it back."""

import io
import re
from dataclasses import replace
from typing import Any

import xlsxwriter

from outsift.findings.flags import Findings
from outsift.inputs import RunInput
from outsift.naming import setting
from outsift.report.listing import Listed, listing, telling_columns
from outsift.report.wording import KIND_MEANINGS, count
from outsift.review.review_sheet import (
    ACTIONS,
    DECISION,
    ID,
    KEY,
    LABEL,
    NEW_LABEL,
    ORIGIN,
    ORIGIN_SHEET,
    ROW_NUMBER,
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
_WIDTHS = {
    ROW_NUMBER: 14, ID: 12, LABEL: 14, "suggested_label": 18, DECISION: 12, NEW_LABEL: 14, "reason": 80,
    "kind": 13, "p_wrong": 11, "if_undecided": 15,
}  # fmt: skip
_HOW_TO = (
    "Choose a decision for each row that you have checked, and leave the others empty.",
    "keep: the row is right. remove: leave it out of the cleaned table. relabel: give it the label in new_label.",
    f"You may sort, filter, move columns and add your own. Leave the column {KEY} as it is.",
)


def review_sheet(loaded: RunInput, findings: Findings) -> bytes:
    """The workbook, with the most suspect rows where there are more than MAX_ROWS."""
    table, dataset, origin = loaded.table, loaded.dataset, loaded.reviewed.origin
    columns = telling_columns(dataset, MAX_COLUMNS)
    if dataset.target.casefold() == LABEL:
        columns = [name for name in columns if name != dataset.target]
    listed = listing(table, dataset, findings, MAX_ROWS, columns)
    keys = RowIndex(table, origin.basis).keys([row.row for row in listed])
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        sheet = book.add_worksheet("Review")
        _write_rows(book, sheet, listed, columns, list(map(str, keys)), _brief(origin))
        _add_choices(sheet, len(listed), len(dataset.classes))
        if dataset.ids is None:
            sheet.set_column(1, 1, options={"hidden": True})
        _write_help(book.add_worksheet("How to"), loaded, len(listed), len(findings.undecided))
        _write_origin(book.add_worksheet(ORIGIN_SHEET), origin, dataset.classes)
    return content.getvalue()


def _brief(origin: Origin) -> str:
    """The origin as every row holds it, or "" for a table so wide that it would swell the list."""
    text = replace(origin, earlier=None if origin.earlier else ()).to_json()
    return text if len(text) <= _BRIEF_LIMIT else ""


def _write_rows(
    book: Any, sheet: Any, listed: list[Listed], columns: list[str], keys: list[str], origin: str
) -> None:
    plain, wrapped = book.add_format({"valign": "top"}), book.add_format({"valign": "top", "text_wrap": True})
    # The format "@" stops a spreadsheet from turning a typed 007 into 7.
    to_fill = book.add_format(
        {"valign": "top", "bg_color": "#FFF8E1", "border": 1, "border_color": "#D0D5DD", "num_format": "@"}
    )
    bold = book.add_format({"bold": True, "bg_color": "#EAECF0"})
    header = [
        *_WIDTHS,
        *(
            f"{name} (table)" if name.strip().casefold() in (*_WIDTHS, ORIGIN, KEY) else name
            for name in columns
        ),
        ORIGIN,
        KEY,
    ]
    styles = [{DECISION: to_fill, NEW_LABEL: to_fill, "reason": wrapped}.get(name, plain) for name in header]
    for j, name in enumerate(header):
        _write(sheet, 0, j, name, bold)
        sheet.set_column(
            j, j, _WIDTHS.get(name, min(max(len(name) + 4, 10), 30)), options={"hidden": name == ORIGIN}
        )
    for i, (row, key) in enumerate(zip(listed, keys, strict=True), 1):
        values = [
            row.row + 1, row.id, row.label, row.suggested, "", "", row.reason, row.kind,
            "" if row.p_wrong is None else round(row.p_wrong, 3), "removed" if row.removed else "kept",
            *(float(cell) if _PLAIN_NUMBER.fullmatch(cell) else cell for cell in row.cells.values()), origin, key,
        ]  # fmt: skip
        for j, value in enumerate(values):
            _write(sheet, i, j, value, styles[j])
        sheet.set_row(i, 15 * min(1 + len(row.reason) // _WIDTHS["reason"], 12) + 3)
    sheet.freeze_panes(1, 2)
    sheet.autofilter(0, 0, len(listed), len(header) - 1)
    sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})


def _write(sheet: Any, i: int, j: int, value: str | float, style: Any = None) -> None:
    """Never through `sheet.write`, which makes formulas and links of text."""
    if not isinstance(value, str):
        sheet.write_number(i, j, value, style)
    elif not value:
        sheet.write_blank(i, j, None, style)
    else:
        # XlsxWriter takes text between <r> and </r> for its own XML, and does not escape it.
        sheet.write_string(i, j, value[:_CELL_LIMIT] + " " * value[:_CELL_LIMIT].endswith("</r>"), style)


def _add_choices(sheet: Any, n_rows: int, n_classes: int) -> None:
    choices: dict[str, Any] = {DECISION: list(ACTIONS)}
    if n_classes:
        choices[NEW_LABEL] = f"={ORIGIN_SHEET}!$B$1:$B${n_classes}"
    for name, source in choices.items() if n_rows else ():
        column = list(_WIDTHS).index(name)
        sheet.data_validation(1, column, n_rows, column, {"validate": "list", "source": source})


def _write_help(sheet: Any, loaded: RunInput, n_listed: int, n_open: int) -> None:
    lines = [f"{loaded.table.name}: {count(n_open, 'flagged row')} to decide on."]
    if n_listed < n_open:
        lines += [
            f"The {n_listed:,} most suspect are listed. The next run lists the next; rows.parquet has them all."
        ]
    if len(loaded.dataset.columns) > MAX_COLUMNS:
        lines += [f"{MAX_COLUMNS} of the table's {len(loaded.dataset.columns):,} columns are shown."]
    lines += [
        "",
        *_HOW_TO,
        f"Save the file, and run outsift again with its name as {setting('decisions')}.",
        "The decisions are remembered, and the next sheet lists only the rows that have none.",
    ]
    lines += ["", *(f"{kind}: {meaning}" for kind, meaning in KIND_MEANINGS.items())]
    lines += [
        "p_wrong: the probability that the label is wrong, if labels can be wrong at all. A recorded outcome cannot.",
        "row_number: counted from 1, without the header.",
    ]
    sheet.set_column(0, 0, 120)
    for i, line in enumerate(lines):
        _write(sheet, i, 0, line)


def _write_origin(sheet: Any, origin: Origin, classes: tuple[Any, ...]) -> None:
    text = origin.to_json()
    for i, start in enumerate(range(0, len(text), _CELL_LIMIT)):
        _write(sheet, i, 0, text[start : start + _CELL_LIMIT])
    for i, name in enumerate(classes):
        _write(sheet, i, 1, str(name))
    sheet.hide()
