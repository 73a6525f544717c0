"""Columns that name rows, or the people and things that several rows belong to."""

import re
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from outsift.data.columns.counting import are_whole, count_distinct
from outsift.data.columns.features import Feature
from outsift.data.columns.labels import Labels
from outsift.data.columns.leaks import decides_with_exceptions, implied_by
from outsift.data.columns.probe import at_most
from outsift.data.columns.stamps import comes_in_runs
from outsift.data.names import words
from outsift.data.text.cells import are_words, is_free_text

MIN_ROWS = 20
UNIQUE_SHARE = 0.9
_SAMPLE = 20_000
_CODE = re.compile(r"(?=\D*\d)\S+")
_KEYS = {"id", "uid", "uuid", "guid", "identifier"}
_NUMBERING = {"no", "nr", "num", "number", "code", "key", "ref", "name"}
_ROW_WORDS = {"row", "rownum", "index", "idx", "record", "sample", "case", "serial", "order", "invoice"}
_ENTITIES = {
    *("patient", "subject", "participant", "person", "respondent", "student", "employee", "member", "mrn"),
    *("user", "customer", "client", "account", "household", "family", "donor", "device", "session", "group"),
}


@dataclass(frozen=True)
class Identifier:
    """Of several columns of one kind, the one with the highest `rank` takes the role."""

    kind: Literal["id", "group", "text"]
    why: str
    rank: tuple[int, ...] = ()
    is_words: bool = False  # whether its cells may be worth reading as text


def identify(
    name: str, feature: Feature, values: pd.Series, numeric: pd.DataFrame, labels: Labels | None
) -> Identifier | None:
    """Whether a column is an id, a repeating id or free text. `numeric` holds some of the table's measurements."""
    if values.dtype.kind in "mM" or (values.dtype.kind == "f" and not are_whole(values.to_numpy())):
        return None
    filled = values.dropna() if values.hasnans else values
    is_number = values.dtype.kind in "iuf"
    distinct = count_distinct(np.asarray(filled if is_number else filled.array.codes))
    is_key, is_entity, is_numbering = _read_name(name)
    if feature.is_measure and not is_key:
        unread = feature.is_text and distinct > max(len(filled) / 2, MIN_ROWS)
        return Identifier("text", "amounts that cannot be read as one number") if unread else None
    if not is_number and distinct > len(filled) / 2 and is_free_text(filled):
        return Identifier("text", "free text that predicts nothing", is_words=True)
    if distinct >= UNIQUE_SHARE * len(filled) and (distinct == len(filled) or not is_entity):
        why = _why_id(filled, is_key or is_numbering)
        rank = (distinct == len(values), not is_row_number(values), is_key)
        return (
            Identifier("id", why, rank, feature.is_text and not is_key and are_words(filled)) if why else None
        )
    # A few values named like ids, such as a shop's or a region's, are categories.
    many = distinct >= max(MIN_ROWS, len(filled) / 100)
    is_code = feature.is_text and (many or is_entity) and _have_digits(filled)
    named = is_key or is_numbering or is_code or (is_number and many)
    if (
        (is_entity and named and distinct >= (5 if is_key else MIN_ROWS))
        or (is_key and (many or distinct > len(filled) / 3))
        or (is_code and many and _rows_are_alike(values, numeric))
    ):
        # A product's code can be the best evidence of its class. A person's would vouch for all their visits.
        if labels and not is_entity and decides_with_exceptions(values, labels):
            return None
        return Identifier("group", f"an id that repeats: {distinct:,} groups", (is_entity, is_key, -distinct))
    return None


def are_codes(feature: Feature, labels: Labels | None) -> bool:
    """Whether whole numbers, such as postal codes, decide the label one by one, with no regard to their size."""
    if labels is None or feature.values is None or feature.values.dtype.kind not in "iuf":
        return False
    if not are_whole(numbers := feature.values.to_numpy()):
        return False
    rows = at_most(np.flatnonzero((labels.codes >= 0) & ~np.isnan(numbers)), _SAMPLE)
    numbers, some = numbers[rows], Labels(labels.codes[rows], labels.classes)
    if not MIN_ROWS <= count_distinct(numbers) <= len(rows) / 4 or not decides_with_exceptions(numbers, some):
        return False
    classes = pd.Series(implied_by(pd.Series(numbers), some)).groupby(numbers).first()
    return not comes_in_runs(classes[classes >= 0].to_numpy())


def as_codes(feature: Feature) -> Feature:
    """The same numbers as categories."""
    assert feature.values is not None
    levels = tuple(map(int, np.sort(feature.values.dropna().unique())))
    codes = pd.Index(levels).get_indexer(feature.values)
    return replace(feature, values=pd.Series(pd.Categorical.from_codes(codes, levels)), type=levels)


def is_row_number(values: pd.Series) -> bool:
    """0, 1, 2 or 1, 2, 3 in the rows' order."""
    if values.dtype.kind not in "iuf":
        return False
    return bool(values.iloc[0] in {0, 1} and (np.diff(values.to_numpy()) == 1).all())


def _read_name(name: str) -> tuple[bool, bool, bool]:
    """Whether the name says id; names a person or the like and no more; or says that rows are numbered."""
    parts = words(name)
    if parts and parts[-1].endswith("id") and parts[-1][:-2] in _ENTITIES | _ROW_WORDS:
        parts[-1:] = [parts[-1][:-2], "id"]
    if not parts:
        return False, False, True
    is_key = parts[-1] in _KEYS or (parts[0] in _KEYS and len(parts) == 2 and not parts[1].isdecimal())
    subject = [part for part in parts if part not in _KEYS | _NUMBERING]
    is_entity = len(subject) == 1 and subject[0] in _ENTITIES and (is_key or parts[0] == subject[0])
    is_numbering = (
        set(parts) <= _ROW_WORDS | _NUMBERING
        or (is_entity and len(parts) > 1)
        or parts[0] == "unnamed"
        or name == "__index_level_0__"
    )
    return is_key, is_entity, is_numbering


def _why_id(filled: pd.Series, named: bool) -> str:
    if named:
        return "named like an id, and differs from row to row"
    if filled.dtype.kind not in "iuf":
        return "differs from row to row" if len(filled) >= MIN_ROWS / 2 else ""
    if len(filled) < MIN_ROWS:
        return "a row number" if len(filled) > 3 and is_row_number(filled) else ""
    numbers = filled.to_numpy()
    steps, span = np.diff(numbers), float(numbers.max()) - float(numbers.min())
    # Measurements that are packed this densely would repeat far more often.
    dense = span < 1.2 * len(numbers) or (span < 2 * len(numbers) and len(numbers) >= 100)
    if dense or ((steps > 0).all() and (span < 5 * len(numbers) or (steps == steps[0]).all())):
        return "a row number"
    return ""


def _have_digits(filled: pd.Series) -> bool:
    """Whether each of the first cells is one word with a digit in it."""
    return all(_CODE.fullmatch(str(cell)) for cell in filled.array[:500].unique())


def _rows_are_alike(values: pd.Series, numeric: pd.DataFrame) -> bool:
    """Whether, in the typical measurement, rows of one code differ less than half as much as rows at large."""
    if numeric.empty:
        return False
    ranks = numeric.rank()
    within = ranks.groupby(values.cat.codes.to_numpy()).var().mean()
    return bool((within / ranks.var()).median() < 0.5)
