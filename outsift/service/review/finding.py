"""The list of all rows, and its search."""

import threading
from collections.abc import Collection
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel, Field

from outsift.arrays import Bools
from outsift.errors import InputError
from outsift.loop.review import Review
from outsift.report.wording import kind_nouns
from outsift.review.decisions import RowDecisions
from outsift.service.review.answers import MAX_AT_ONCE, Answers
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

    def __init__(self, review: Review, answers: Answers) -> None:
        self._review, self._answers, self._dataset = review, answers, review.outcome.given.dataset
        self._lock, self._joined = threading.Lock(), None

    def page(self, search: Search) -> str:
        if self._joined is None:  # gather the text while the reviewer types
            threading.Thread(target=self._texts, daemon=True).start()
        review, dataset = self._review, self._dataset
        decisions, found = review.decisions, self._found(search)
        page = min(search.page, max(len(found) - 1, 0) // _PAGE)
        shown = found.iloc[page * _PAGE :][:_PAGE]
        cells = review.cells(shown["row"].tolist()).to_dict("records") if len(shown) else []
        suggested = review.suggestions(shown["row"][shown["is_offered"]].tolist())
        lines = [
            line
            | tick
            | {
                "label": line["label"] if dataset.classes else own.get(dataset.target, ""),
                "new_label": review.typed.label_text(decisions.relabels.get(line["row"], dataset.kind.blank)),
                "suggested": suggested.get(line["row"], {}),
                "kind": kind_nouns(dataset.kind.noun).get(line["kind"], ""),
                "cells": self._telling(own, search.text.lower(), suggested.get(line["row"], {})),
            }
            for line, tick, own in zip(
                shown.to_dict("records"), self._ticks(shown, decisions), cells, strict=True
            )
        ]
        return fill("list.html", lines=lines, n_found=len(found), page=page, size=_PAGE, dataset=dataset)

    def everything(self, search: Search) -> list[dict[str, Any]]:
        """What a tab needs to answer for all that was found. An answer that it has not shown is left alone."""
        decisions, found = self._review.decisions, self._found(search)
        found = (
            found[[row not in decisions.actions for row in found["row"].tolist()]] if len(found) else found
        )
        if len(found) > MAX_AT_ONCE:
            raise InputError(
                f"{len(found):,} rows were found, and at most {MAX_AT_ONCE:,} can be answered at once. "
                "Narrow the search."
            )
        return self._ticks(found, decisions)

    def _ticks(self, rows: pd.DataFrame, decisions: RowDecisions) -> list[dict[str, Any]]:
        offers = self._answers.offers(rows["row"][rows["is_offered"]].tolist(), decisions)
        return [
            {"row": row, "state": self._answers.state((row, ""), decisions), "offer": offers.get(row, "")}
            for row in rows["row"].tolist()
        ]

    def _found(self, search: Search) -> pd.DataFrame:
        rows, text = self._review.overview(), search.text.strip().lower()
        decided, flagged = ((rows[name] != "").to_numpy() for name in ("decision", "kind"))
        answered = decided | (rows["n_edits"] > 0).to_numpy()
        wanted = {"all": np.True_, "flagged": flagged, "open": ~answered, "answered": answered}[search.among]
        exact = self._named(rows, text)
        found = np.flatnonzero(wanted & (exact | self._holding(text)))
        doubt = np.nan_to_num(rows["p_wrong"].to_numpy(), nan=-1)
        # Every row has a likeliest other label. Accepting a page of those would spoil rows that are fine.
        rows["is_offered"] = ~decided & (flagged | (doubt >= 0.5))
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

    def _telling(
        self, cells: dict[str, str], text: str, suspect: Collection[str]
    ) -> list[tuple[str, str, bool]]:
        """A few cells, each with whether it matches the search. Those that do come first, then the suspect."""
        words, roles = text.split(), self._dataset.columns
        asked = text.partition("=")[0].strip()
        shown = [
            (name, cell, name.lower() == asked or any(word in cell.lower() for word in words))
            for name, cell in cells.items()
            if cell and roles[name].role not in ("target", "id", "embedding")
        ]
        return sorted(shown, key=lambda own: (not own[2], own[0] not in suspect))[:_CELLS_SHOWN]


def _joined(cells: pd.DataFrame) -> Any:
    columns = pa.Table.from_pandas(cells, preserve_index=False).columns
    plain = [pc.replace_substring(own.cast(pa.string()), _BETWEEN, " ") for own in columns]
    return pc.utf8_lower(pc.binary_join_element_wise(*plain, _BETWEEN)).combine_chunks()
