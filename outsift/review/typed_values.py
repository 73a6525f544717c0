"""From what a reviewer types to a cell in the table's own conventions, or to the reason why there can be none."""

import datetime as dt
import re
import warnings
from collections.abc import Mapping
from dataclasses import replace
from decimal import Decimal
from functools import cache
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.tseries.api import guess_datetime_format

from outsift.data.cells import numerals
from outsift.data.cells.notation import Notation, Text
from outsift.data.columns.features import read_features
from outsift.data.names import listing
from outsift.data.prepared import PreparedTable
from outsift.data.sources.formats.new_cells import Changes, NewCell, by_column, commonest, model_rows
from outsift.data.sources.formats.typed_cells import check_series
from outsift.data.sources.table import Table
from outsift.errors import InputError
from outsift.review.labels import class_named

_PLAIN = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?")
_DIGITS = re.compile(r"-?\d([\d.,' ]*\d)?")
_ZONED = re.compile(r":\d\d[\d.]* ?(Z|[A-Z]{3}|[+-]\d\d(:?\d\d)?)$")
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff]")
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_GROUPED = re.compile(r"\d[.,' ]\d{3}\b")
_BOUND = re.compile(r"[<>≤≥~≈]|\+$")  # read as its limit, though it says something else
_DATES = 20  # that show the form of their column


class Edit(NamedTuple):
    """What a reviewer has said that a cell should hold."""

    text: str
    is_change: bool  # false where it holds that already


class TypedValues:
    """Text is read as the column's cells are. A number that cannot be read so may have the other decimal mark."""

    def __init__(self, table: Table, dataset: PreparedTable) -> None:
        self._table, self._dataset = table, dataset
        self._notation, self._examples = cache(self._notation_of), cache(self._examples_of)
        self._checked = cache(self._check)
        self._class_named = cache(lambda text: class_named(text, dataset.classes))

    def column(self, name: str) -> str:
        """The column that a person means, or an `InputError`."""
        if name in self._dataset.columns:
            return name
        if (place := class_named(name, names := list(self._dataset.columns))) < 0:
            raise InputError(f"There is no column {name!r}. Choose one of {listing(names)}.")
        return names[place]

    def cell(self, column: str, given: Any) -> NewCell:
        """`given` is text, a Python value, or None for an empty cell. Or an `InputError`."""
        column = self.column(column)
        try:
            return self._checked(column, self.text(column, given))
        except ValueError as error:
            raise InputError(f"The column {column!r} cannot hold {given!r}: {error}.") from None

    def edits(self, cells: Changes) -> Mapping[tuple[int, str], Edit]:
        """Each new cell, with whether it differs from the table's."""
        edits = {}
        for name, own in by_column(cells).items():
            rows, column = np.array(sorted(own)), self._table.frame[name]
            texts = self._table.original.cells(rows, [name])[name].tolist()
            is_typed = column.dtype.kind in "iufmM"
            for row, text, value in zip(rows.tolist(), texts, column.iloc[rows].tolist(), strict=True):
                same = text == own[row].text or (is_typed and not pd.isna(value) and value == own[row].value)
                edits[row, name] = Edit(own[row].text, not same)
        return edits

    def label(self, given: Any) -> Any:
        """The value of the target that a person means, or an `InputError`."""
        target, kind = self._dataset.target, self._dataset.kind
        if not target:
            raise InputError("The table has no target, so no row can be relabelled. Choose keep or remove.")
        if kind.task == "numbers":
            if not (cell := self.cell(target, given)).is_number:
                raise InputError(
                    f"The new value of {target!r} is {given!r}. Give a number, or remove the row."
                )
            return float(cell.value)
        if given is None or (code := self._class_named(str(given))) < 0:
            raise InputError(
                f"The new label is {given!r}, which is not a class of {target!r}. Choose one of {listing(kind.names)}."
            )
        return code

    def label_text(self, value: Any) -> str:
        """The reverse of `label`, and "" for a blank."""
        kind = self._dataset.kind
        return self.text(self._dataset.target, value) if kind.task == "numbers" else kind.text(value)

    def range_text(self, low: float, high: float) -> str:
        """Of the target."""
        ends = dict.fromkeys(self.label_text(end) for end in (low, high))
        return " to ".join(ends) if all(ends) else ""

    def text(self, column: str, given: Any) -> str:
        """A Python value as the column would have it."""
        if pd.api.types.is_scalar(given) and pd.isna(given):
            return ""
        if isinstance(given, dt.date | np.datetime64):
            return str(pd.Timestamp(given)).removesuffix(" 00:00:00")
        if isinstance(given, bool) or not isinstance(given, Real | Decimal):
            return str(given)
        plain = (
            np.format_float_positional(given + 0, trim="-")
            if isinstance(given, float | np.floating)
            else str(given)
        )
        notation = self._notation(column)
        return plain.replace(".", ",") if notation and notation.convention == "comma" else plain

    def _check(self, column: str, text: str) -> NewCell:
        if _CONTROL.search(text):
            raise ValueError("it has a character that cannot be printed")
        if notation := self._notation(column):
            cell = self._measured(column, text.strip(), notation)
        else:
            cell = NewCell(text, _whole_if_it_is(float(text)) if _PLAIN.fullmatch(text) else None)
        self._table.original.check(column, cell)
        check_series(self._table.frame[column], cell, widens=True)  # for `Audit.cleaned`
        return cell

    def _measured(self, column: str, text: str, notation: Notation) -> NewCell:
        cells, examples = Text(column, pa.array([text])), self._examples(column)
        if not cells.counts.any():  # nothing, or a word for it
            return NewCell()
        if notation.kind == "number":
            cell = self._number(column, text, notation)
        elif (value := _read(text, notation)) is None:
            cell = None
        elif notation.kind == "duration":
            cell = NewCell(text, pd.Timedelta(value))
        elif _ZONED.search(text):
            cell = NewCell(text, pd.Timestamp(value, tz="UTC"))
        else:
            cell = NewCell(_dated_like(examples, text, notation), pd.Timestamp(value))
        if cell is None:
            raise ValueError(
                f"it holds {notation.kind}s" + "".join(f", such as {own}" for own in examples[:1])
            )
        return cell

    def _number(self, column: str, text: str, notation: Notation) -> NewCell | None:
        examples, is_bare = self._examples(column), numerals.parse(pa.array([text])).is_bare[0]
        if not is_bare and self._table.frame[column].dtype.kind in "iuf":
            return None
        if (value := _read(text, notation)) is None:
            if not is_bare or (value := _read(text, replace(notation, convention=""))) is None:
                return None
            text = self.text(column, value)
        elif is_bare and _GROUPED.search(text) and not any(map(_GROUPED.search, examples)):
            text = self.text(column, value)
        return NewCell(_dressed_like(examples, text, notation), _whole_if_it_is(value))

    def _notation_of(self, column: str) -> Notation | None:
        """None for a column of words."""
        conventions, frame = self._dataset.spec.conventions, self._table.frame
        kind = (
            self._dataset.spec.types.get(column)
            or read_features(frame, [column], conventions)[0][column].type
        )
        if not isinstance(kind, Notation):
            if column != self._dataset.target:
                return None
            kind = Notation("number", conventions.decimal)
        if kind.kind != "number":
            return kind
        # A file that stores numbers as such shows them with a point, whatever its columns of text have.
        filled = frame[column].dropna()
        pairs = zip(self._examples(column), filled.iloc[model_rows(len(filled))].tolist(), strict=True)
        has_points = any(isinstance(value, float) and text == str(value) for text, value in pairs)
        return replace(kind, convention="point" if has_points else kind.convention or "point")

    def _examples_of(self, column: str) -> list[str]:
        filled = np.flatnonzero(self._table.frame[column].notna())
        rows = filled[model_rows(len(filled))]
        return self._table.original.cells(rows, [column])[column].str.strip().tolist() if len(rows) else []


def _read(text: str, notation: Notation) -> Any:
    """None unless the text has exactly one value, and that is finite."""
    try:
        value = notation.read(Text("", pa.array([text])))[0][0].as_py()
    except InputError:
        return None
    return None if isinstance(value, float) and not np.isfinite(value) else value


def _whole_if_it_is(number: float) -> float:
    return int(number) if number == int(number) and abs(number) < 2**53 else number


def _dressed_like(examples: list[str], text: str, notation: Notation) -> str:
    """A bare number with what most cells have around theirs, as in $12 and 12 kg, if that leaves its value."""
    examples = [own for own in examples if not _BOUND.search(own)]
    form = commonest(_DIGITS.sub("\0", own, count=1) for own in examples) or ""
    mark = "," if notation.convention == "comma" else "."
    places = {len("".join(re.findall(rf"[{mark}](\d+)", own))) for own in examples}
    whole, _, decimals = text.partition(mark)
    is_fixed = form != "\0" and len(places) == 1 and any(places)  # as with cents
    dressed = form.replace("\0", whole + mark + decimals.ljust(min(places), "0") if is_fixed else text)
    return dressed if _DIGITS.fullmatch(text) and _read(dressed, notation) == _read(text, notation) else text


def _dated_like(examples: list[str], text: str, notation: Notation) -> str:
    """In the form that most cells have, if that leaves the time as it is."""
    time, day_first = _read(text, notation), notation.convention == "day-first"
    with warnings.catch_warnings(action="ignore"):  # of a cell that can only be read in the other order
        forms = [
            guess_datetime_format(own, day_first and not _ISO_DAY.match(own)) for own in examples[:_DATES]
        ]
    usual = time.strftime(commonest(forms) or "")
    return usual if usual and _read(usual, notation) == time else text
