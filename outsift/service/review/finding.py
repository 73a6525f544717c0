"""The list of all rows, and its search."""

import threading
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel, Field

from outsift.arrays import Bools
from outsift.errors import InputError
from outsift.loop.review import Review
from outsift.report.wording import KIND_NOUNS
from outsift.service.review.answers import MAX_AT_ONCE, state_of
from outsift.service.review.pages import fill
from outsift.threads import blocks

_PAGE = 50
_CELLS_SHOWN = 6
_CELLS_PER_PASS = 100_000
_BETWEEN = "\x1f"  # ASCII's own separator of fields


class Search(BaseModel):
    text: str = Field("", max_length=500)
    among: Literal["all", "flagged", "open", "answered"] = "all"
    page: int = Field(0, ge=0)


class RowList:
    """Rows with the exact id or number come first, then the most doubtful, and the answered ones last."""

    def __init__(self, review: Review) -> None:
        self._review, self._dataset = review, review.outcome.given.dataset
        self._classes = {str(name): str(i) for i, name in enumerate(review.classes)}
        self._lock, self._joined = threading.Lock(), None

    def page(self, search: Search) -> str:
        if self._joined is None:  # gather the text while the reviewer types
            threading.Thread(target=self._texts, daemon=True).start()
        decisions, found = self._review.decisions, self._found(search)
        page = min(search.page, max(len(found) - 1, 0) // _PAGE)
        shown = found.iloc[page * _PAGE :][:_PAGE]
        cells = self._review.cells(shown["row"].tolist()).to_dict("records") if len(shown) else []
        lines = [
            line
            | {
                "state": state_of(line["row"], decisions),
                "suggested": self._classes.get(line["suggestion"], ""),
                "kind": KIND_NOUNS.get(line["kind"], ""),
                "cells": self._telling(own, search.text.lower()),
            }
            for line, own in zip(shown.to_dict("records"), cells, strict=True)
        ]
        has_ids = self._dataset.ids is not None
        return fill("list.html", lines=lines, n_found=len(found), page=page, size=_PAGE, has_ids=has_ids)

    def everything(self, search: Search) -> list[dict[str, Any]]:
        """What a tab needs to answer for all that was found. An answer that it has not shown is left alone."""
        found = self._found(search)
        found = found[found["decision"] == ""]
        if len(found) > MAX_AT_ONCE:
            raise InputError(
                f"{len(found):,} rows were found, and at most {MAX_AT_ONCE:,} can be answered at once. "
                "Narrow the search."
            )
        return [
            {"row": row, "state": "", "suggested": self._classes.get(suggestion, "")}
            for row, suggestion in zip(found["row"].tolist(), found["suggestion"].tolist(), strict=True)
        ]

    def _found(self, search: Search) -> pd.DataFrame:
        rows, text = self._review.overview(), search.text.strip().lower()
        answered, flagged = ((rows[name] != "").to_numpy() for name in ("decision", "kind"))
        wanted = {"all": np.True_, "flagged": flagged, "open": ~answered, "answered": answered}[search.among]
        exact = self._named(rows, text)
        found = np.flatnonzero(wanted & (exact | self._holding(text)))
        doubt = np.nan_to_num(rows["p_wrong"].to_numpy(), nan=-1)
        # Every row has a likeliest other label. Accepting a page of those would spoil rows that are fine.
        rows["suggestion"] = rows["suggestion"].where(~answered & (flagged | (doubt >= 0.5)), "")
        return rows.iloc[found[np.lexsort((-doubt[found], answered[found], ~exact[found]))]]

    def _named(self, rows: pd.DataFrame, text: str) -> Bools:
        """A row is called "12", or "row 12" or "id 12" as in a reason."""
        named = (rows["id"].str.lower() == text.removeprefix("id ")).to_numpy(dtype=bool) & bool(text)
        if (number := text.removeprefix("row ").replace(",", "")).isdecimal():
            named[int(number) - 1 : int(number)] = True
        return np.asarray(named)

    def _holding(self, text: str) -> Bools:
        """The rows in which every word occurs or, for "column = value", whose cell is just that."""
        name, equals, value = map(str.strip, text.partition("="))
        places = [j for j, column in enumerate(self._dataset.columns) if equals and column.lower() == name]
        rows, words = np.arange(len(self._dataset.labels)), [value] if places else text.split()
        texts = self._texts() if words else None
        for word in words:
            hits = pc.match_substring(texts, word)
            rows, texts = rows[hits.to_numpy()], pc.filter(texts, hits)
        if places:
            cells = pc.list_element(pc.split_pattern(texts, _BETWEEN, max_splits=places[0] + 1), places[0])
            rows = rows[pc.equal(pc.utf8_trim_whitespace(cells), value).to_numpy()]
        return np.bincount(rows, minlength=len(self._dataset.labels)) > 0

    def _texts(self) -> Any:
        """Each row's cells as one text in lower case."""
        with self._lock:
            if self._joined is None:
                step = 1 + _CELLS_PER_PASS // len(self._dataset.columns)
                parts = blocks(len(self._dataset.labels), step)
                self._joined = pa.chunked_array(
                    [_joined(self._review.cells(range(some.start, some.stop))) for some in parts]
                )
            return self._joined

    def _telling(self, cells: dict[str, str], text: str) -> list[tuple[str, str, bool]]:
        """A few cells, each with whether it matches the search. Those that do come first."""
        words, roles = text.split(), self._dataset.columns
        asked = text.partition("=")[0].strip()
        shown = [
            (name, cell, name.lower() == asked or any(word in cell.lower() for word in words))
            for name, cell in cells.items()
            if cell and roles[name].role not in ("target", "id")
        ]
        return sorted(shown, key=lambda own: not own[2])[:_CELLS_SHOWN]


def _joined(cells: pd.DataFrame) -> Any:
    columns = pa.Table.from_pandas(cells, preserve_index=False).columns
    plain = [pc.replace_substring(own.cast(pa.string()), _BETWEEN, " ") for own in columns]
    return pc.utf8_lower(pc.binary_join_element_wise(*plain, _BETWEEN)).combine_chunks()
