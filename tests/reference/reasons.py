"""Checking a reason as its reader would: by filtering the table with the printed words."""

import operator
import re

import numpy as np
import pandas as pd

_RULE = re.compile(
    r"(?:^|(?<=\. ))((?:(?!\. ).)+?): ([\d,]+) of the ([\d,]+) other such (?:labelled )?rows are (\w+)"
)
_RARITY = re.compile(
    r"(?<=[:;] )(\w+) is ([^();]+) \(([\d,]+) of the ([\d,]+) other (\w+) rows are (as high|as low|that too)\)"
)
_NEIGHBOUR = re.compile(r"(row|id) (\w+) \((\w+)\)")
_TESTS = {"≥": operator.ge, "<": operator.lt, "=": operator.eq, "≠": operator.ne}


def recount(frame, target, row, reason, id_column=None):
    """Assert every figure in `reason`, and return how many statements there were. Names must be single words."""
    others = frame[target].notna().to_numpy() & (np.arange(len(frame)) != row)
    rules, rarities = _RULE.findall(reason), _RARITY.findall(reason)
    assert len(rules) == 1, reason
    for text, n_label, n_rows, label in rules:
        meets = np.all([_meets(frame, condition) for condition in text.split(" and ")], axis=0)
        assert meets[row], reason
        assert (meets & others).sum() == _number(n_rows), reason
        assert (meets & others & (frame[target] == label)).sum() == _number(n_label), reason
    for name, value, n_alike, n_class, label, how in rarities:
        assert frame[target].iloc[row] == label, reason
        cells, own = frame[name][others & (frame[target] == label)], frame[name].iloc[row]
        assert pd.isna(own) if value == "blank" else own == _typed(frame[name], value), reason
        compare = {"as high": operator.ge, "as low": operator.le, "that too": operator.eq}[how]
        alike = cells.isna() if value == "blank" else compare(cells, own)
        assert (alike.sum(), len(cells)) == (_number(n_alike), _number(n_class)), reason
    neighbours = _NEIGHBOUR.findall(reason.partition("Nearest: ")[2])
    for form, name, label in neighbours:
        assert (form == "id") == (id_column is not None), reason
        near = frame[id_column].tolist().index(name) if id_column else frame.index.get_loc(int(name))
        assert near != row and frame[target].iloc[near] == label, reason
    return len(rules) + len(rarities) + len(neighbours)


def _meets(frame, condition):
    if between := re.fullmatch(r"(.+) ≤ (\w+) < (.+)", condition):
        low, name, high = between.groups()
        return _meets(frame, f"{name} ≥ {low}") & _meets(frame, f"{name} < {high}")
    name, test, value = condition.split(" ", 2)
    if test == "is":
        return frame[name].isna().to_numpy() == (value == "blank")
    return _TESTS[test](frame[name], _typed(frame[name], value)).to_numpy()


def _typed(column, text):
    return {"M": pd.Timestamp, "m": _span, "f": float, "i": float}.get(column.dtype.kind, str)(text)


def _span(text):
    return -pd.Timedelta(text[1:]) if text.startswith("-") else pd.Timedelta(text)


def _number(text):
    return int(text.replace(",", ""))
